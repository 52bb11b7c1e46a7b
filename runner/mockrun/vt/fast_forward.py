"""Skips the part of a flood that would scroll off anyway, and leaves exactly the same screen.

A *stretch* is output whose only sequences set the style or erase in the cursor's row, so the cursor
never moves up. Once it has gone down twice the screen's height, it has reached the bottom and
pushed every earlier row out. Of what came before, only the column, the style and the character set
matter.
"""

import re

from mockrun.vt.grid import Grid
from mockrun.vt.sgr import apply_sgr

_LONGEST_PARAMETERS = 64
_PARAMETERS = rb"[0-9;:]{0,%d}+" % _LONGEST_PARAMETERS

_OTHER_SEQUENCE = re.compile(rb"\x1b(?!\[(?:" + _PARAMETERS + rb"m|0?K))")
_SGR = re.compile(rb"\x1b\[(" + _PARAMETERS + rb")m")
_RESETS = (b"\x1b[0m", b"\x1b[m", b"\x1b[00m")
_TEXT_AND_LINE_FEED = bytes(range(0x20, 0x7F)) + b"\n"
_SHIFT_OUT = b"\x0e"
_SHIFT_IN = b"\x0f"


def end_of_stretch(data: bytes, start: int) -> int:
    # `find` passes over plain text many times faster than a regex.
    escape = data.find(b"\x1b", start)
    if escape >= 0 and (other := _OTHER_SEQUENCE.search(data, escape)):
        return other.start()
    return len(data)


def find_cut(grid: Grid, stretch: bytes, scrollback: int = 0) -> int:
    """How much of the stretch cannot show on the screen, or in this many lines of scrollback."""
    if not grid.in_region:
        return 0
    rows = 2 * grid.rows + scrollback
    return _cut_by_lines(stretch, rows) or _cut_by_wrapping(grid, stretch, rows)


def fast_forward(grid: Grid, stretch: bytes, cut: int) -> bytes:
    """Skip up to the cut, or nearly. Returns the rest of the stretch, which has to be drawn."""
    line_start = stretch.rfind(b"\r", 0, cut) + 1
    if line_start:
        grid.carriage_return()
    if not _advance_column(grid, stretch[line_start:cut]):
        cut = line_start
    _apply_styles(grid, stretch, cut)
    shift_out = stretch.rfind(_SHIFT_OUT, 0, cut)
    shift_in = stretch.rfind(_SHIFT_IN, 0, cut)
    if shift_out != shift_in:
        grid.use_charset(int(shift_out > shift_in))
    return stretch[cut:]


def fewest_rows_down(grid: Grid, stretch: bytes, enough: int) -> int:
    """The stretch moves down at least this many rows. More than `enough` need not be found."""
    rows = stretch.count(b"\n")
    if rows < enough and grid.autowrap and (text := _plain_text(stretch.replace(b"\r\n", b"\n"))):
        return max(rows, len(text) // grid.columns - 1)
    return rows


def _cut_by_lines(stretch: bytes, rows: int) -> int:
    """A place with enough line feeds after it, or 0."""
    cut = len(stretch)
    for _ in range(rows):
        cut = stretch.rfind(b"\n", 0, cut)
        if cut < 0:
            return 0
    return cut


def _cut_by_wrapping(grid: Grid, stretch: bytes, rows: int) -> int:
    """A place with enough text after it, or 0."""
    needed = size = (rows + 1) * grid.columns
    while grid.autowrap and size < len(stretch):
        cut = len(stretch) - size
        nearby_sequence = stretch.rfind(b"\x1b", max(0, cut - _LONGEST_PARAMETERS - 3), cut)
        if nearby_sequence >= 0:
            cut = nearby_sequence
        text = _plain_text(stretch[cut:].replace(b"\r\n", b"\n"))
        if text is None:
            break
        if len(text) >= needed:
            return cut
        size *= 2
    return 0


def _plain_text(output: bytes) -> bytes | None:
    """The output without its styles, if that leaves only printable ASCII and line feeds."""
    text = _SGR.sub(b"", output) if b"\x1b" in output else output
    if text.translate(None, _TEXT_AND_LINE_FEED):
        return None
    return text


def _advance_column(grid: Grid, output: bytes) -> bool:
    """Move the cursor sideways as this output would, if counting its bytes can tell how far."""
    text = _plain_text(output)
    if text is None or not grid.autowrap or grid.newline_mode:
        return False
    columns = grid.columns
    filled = grid.column + grid.wrap_pending
    *ended, last = map(len, text.split(b"\n")) if b"\n" in text else [len(text)]
    for length in ended:
        # A line feed after a full row leaves the cursor in the last column.
        if filled := filled + length:
            filled = filled % columns or columns - 1
    if filled := filled + last:
        filled = filled % columns or columns
    grid.set_column(filled)
    grid.wrap_pending = filled == columns
    return True


def _apply_styles(grid: Grid, stretch: bytes, end: int) -> None:
    start = stretch.find(b"\x1b", 0, end)
    if start < 0:
        return
    for reset in _RESETS:
        start = max(start, stretch.rfind(reset, start, end))
    # Of equal sequences only the last one counts.
    newest_first = dict.fromkeys(reversed(_SGR.findall(stretch, start, end)))
    for parameters in reversed(newest_first):
        grid.style = apply_sgr(grid.style, parameters)
