"""Wrapping the main screen's lines again for a new size, as Ghostty does.

1. Rows that a long line ran over are joined, and broken at the new width. So is the scrollback.
2. The cursor stays on its character, and keeps as many rows below it as the new size allows.
3. Empty rows at the bottom give way before any text scrolls off.
"""

from collections.abc import Iterator
from typing import NamedTuple

from mockrun.vt.line import Line, StoredCell
from mockrun.vt.sgr import PLAIN

_BLANK = StoredCell(" ", PLAIN, is_entered=False)


class Buffer(NamedTuple):
    """The scrollback and the screen, which is its last `rows` lines."""

    lines: list[Line]
    columns: int
    rows: int
    row: int  # of the cursor, as an index into `lines`
    column: int  # it equals `columns` while a wrap is pending

    @property
    def top(self) -> int:
        return len(self.lines) - self.rows


def resized(buffer: Buffer, columns: int, rows: int) -> Buffer:
    if columns > buffer.columns:
        return _with_rows(_with_columns(buffer, columns, _rows_below_cursor(buffer)), rows)
    rows_below = rows - 1 - (buffer.row - buffer.top)
    buffer = _with_rows(buffer, rows)
    return buffer if columns == buffer.columns else _with_columns(buffer, columns, rows_below)


def _with_rows(buffer: Buffer, rows: int) -> Buffer:
    lines = buffer.lines
    for _ in range(buffer.rows - rows):
        if len(lines) - 1 == buffer.row or lines[-1].stored():
            break
        lines.pop()
    # Lines come back from the scrollback only to a cursor that is at the bottom.
    wanted = rows if buffer.row == len(lines) - 1 else len(lines) + rows - buffer.rows
    lines += [Line(buffer.columns, PLAIN) for _ in range(wanted - len(lines))]
    return _with_cursor_in_view(buffer._replace(rows=rows))


def _with_columns(buffer: Buffer, columns: int, rows_below: int) -> Buffer:
    lines: list[Line] = []
    row = column = 0
    for cells, cursor in _joined(buffer):
        start = 0
        # The cursor needs a cell of its own, also just after the text.
        has_extra = cursor == len(cells)
        for part, wraps in _broken(cells + [_BLANK] * has_extra, columns):
            if cursor is not None and cursor >= start:
                row, column = len(lines), cursor - start
            lines.append(Line.of(part[: len(cells) - start], columns, wraps))
            start += len(part)
    while len(lines) - 1 > row and not lines[-1].stored():
        lines.pop()
    lines += [Line(columns, PLAIN) for _ in range(buffer.rows - len(lines))]
    new = _with_cursor_in_view(Buffer(lines, columns, buffer.rows, row, min(column, columns)))
    more_wraps = max(0, _wraps_above_cursor(new) - _wraps_above_cursor(buffer))
    missing = rows_below - more_wraps - _rows_below_cursor(new)
    lines += [Line(columns, PLAIN) for _ in range(missing)]
    return new


def _joined(buffer: Buffer) -> Iterator[tuple[list[StoredCell], int | None]]:
    """Each whole line, and the place of the cursor if it is in that line."""
    cells: list[StoredCell] = []
    cursor = None
    for index, line in enumerate(buffer.lines):
        if index == buffer.row:
            cursor = len(cells) + buffer.column
        cells += line.stored()
        if not line.wraps or index == len(buffer.lines) - 1:
            yield cells, cursor
            cells, cursor = [], None


def _broken(cells: list[StoredCell], columns: int) -> Iterator[tuple[list[StoredCell], bool]]:
    """Each row, and whether the line goes on after it. A wide character is never split."""
    start = 0
    while len(cells) - start > columns:
        end = start + columns - (not cells[start + columns].text)
        yield cells[start:end], True
        start = end
    yield cells[start:], False


def _with_cursor_in_view(buffer: Buffer) -> Buffer:
    return buffer if buffer.row >= buffer.top else buffer._replace(row=buffer.top, column=0)


def _rows_below_cursor(buffer: Buffer) -> int:
    return len(buffer.lines) - 1 - buffer.row


def _wraps_above_cursor(buffer: Buffer) -> int:
    return sum(line.wraps for line in buffer.lines[max(0, buffer.top - 1) : buffer.row])
