"""Draws output on a grid: text, and the controls and sequences that change nothing but the grid.

A full-screen program repeats a few thousand sequences all the time. So each one is parsed once,
into a function that is remembered.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from mockrun.text.tokenizer import SEQUENCE
from mockrun.vt.characters import ASCII, CHARSETS
from mockrun.vt.grid import Grid
from mockrun.vt.printing import print_text, repeat
from mockrun.vt.sgr import apply_sgr, number

GridAction = Callable[[Grid], None]

ERASE_SCROLLBACK = 3  # the parameter of ED
_LONGEST_REMEMBERED = 128
_MOST_REMEMBERED = 1 << 14

_AFTER_ESCAPE = re.sub(rb"\?P<\w+>", b"?:", SEQUENCE.pattern).removeprefix(rb"\x1b")
_IDLE_CONTROL = rb"[\x00-\x07\x10-\x1a\x1c-\x1f\x7f]"
_TOKEN = re.compile(
    rb"([\x00-\x1f\x7f](?:"  # a pattern that starts with a set is searched fastest
    rb"(?<=\x1b)\[[0-9;]*+[@-~]"  # a shorter way through the usual sequences
    rb"|(?<=\x1b)%b"  # any other sequence
    rb"|(?<=\r)\n"
    rb"|(?<=%b)%b*+"  # a run of controls that do not change the grid
    rb"|))" % (_AFTER_ESCAPE, _IDLE_CONTROL, _IDLE_CONTROL)
)
_CSI = re.compile(rb"\x1b\[([<-?]?)([0-9;:]*)([ -/]*[@-~])")
_SET_CHARSET = re.compile(rb"\x1b([(-+])([0-~])")
_SGR = re.compile(rb"\x1b\[([0-9;:]*)m")


def _return_and_feed(grid: Grid) -> None:
    grid.carriage_return()
    grid.line_feed()


_WITHOUT_PARAMETERS: dict[bytes, GridAction] = {
    b"\b": Grid.left,
    b"\t": Grid.tab,
    b"\n": Grid.line_feed,
    b"\v": Grid.line_feed,
    b"\f": Grid.line_feed,
    b"\r": Grid.carriage_return,
    b"\r\n": _return_and_feed,
    b"\x0e": lambda grid: grid.use_charset(1),
    b"\x0f": lambda grid: grid.use_charset(0),
    b"\x1b7": Grid.save_cursor,
    b"\x1b8": Grid.restore_cursor,
    b"\x1bD": Grid.index,
    b"\x1bE": Grid.next_line,
    b"\x1bH": Grid.set_tab_stop,
    b"\x1bM": Grid.reverse_index,
    b"\x1bn": lambda grid: grid.use_charset(2),
    b"\x1bo": lambda grid: grid.use_charset(3),
    b"\x1b#8": Grid.fill_for_alignment,
}
# Control sequences whose one parameter is at least 1.
_COUNTED: dict[bytes, Callable[[Grid, int], None]] = {
    b"@": Grid.insert_characters,
    b"A": Grid.up,
    b"B": Grid.down,
    b"C": Grid.right,
    b"D": Grid.left,
    b"E": Grid.down_to_start,
    b"F": Grid.up_to_start,
    b"G": lambda grid, column: grid.set_column(column - 1),
    b"I": Grid.tab,
    b"L": Grid.insert_lines,
    b"M": Grid.delete_lines,
    b"P": Grid.delete_characters,
    b"S": Grid.scroll_up,
    b"T": Grid.scroll_down,
    b"X": Grid.erase_characters,
    b"Z": Grid.back_tab,
    b"`": lambda grid, column: grid.set_column(column - 1),
    b"a": Grid.right,
    b"b": repeat,
    b"d": lambda grid, row: grid.move_to(row - 1, grid.column),
    b"e": Grid.down,
}


def draw(grid: Grid, data: bytes, on_other: Callable[[bytes], None] | None = None) -> None:
    """`on_other` gets each control and sequence that is not the grid's business."""
    pieces = iter(_TOKEN.split(data))
    if text := next(pieces):
        print_text(grid, text.decode("utf-8", "replace"))
    for token, text in zip(pieces, pieces, strict=True):
        if action := _ACTIONS[token]:
            action(grid)
        elif on_other:
            on_other(token)
        if text:
            print_text(grid, text.decode("utf-8", "replace"))


@lru_cache(maxsize=256)
def parse_csi(sequence: bytes) -> tuple[bytes, tuple[int, ...]]:
    """The command, such as `?h`, and at least one parameter. A malformed one has no command."""
    parts = _CSI.fullmatch(sequence)
    if not parts or b":" in sequence:
        return b"", (0,)
    prefix, parameters, ending = parts.groups()
    return prefix + ending, tuple(map(number, parameters.split(b";")))


def parse_action(token: bytes) -> GridAction | None:
    """What a control or sequence does to the grid, or None if it is not the grid's business."""
    if sgr := _SGR.fullmatch(token):
        return _style_action(sgr[1])
    if chosen := _SET_CHARSET.fullmatch(token):
        slot = b"()*+".index(chosen[1])
        charset = CHARSETS.get(chosen[2], ASCII)
        return lambda grid: grid.set_charset(slot, charset)
    return _WITHOUT_PARAMETERS.get(token) or _csi_action(*parse_csi(token))


def _style_action(parameters: bytes) -> GridAction:
    def set_style(grid: Grid) -> None:
        grid.style = apply_sgr(grid.style, parameters)

    return set_style


def _csi_action(command: bytes, parameters: tuple[int, ...]) -> GridAction | None:
    first, second, *_ = *parameters, 0
    row = max(0, first - 1)
    match command:
        case b"H" | b"f":
            column = max(0, second - 1)
            return lambda grid: grid.move_to(row, column)
        case b"J" | b"?J" if first != ERASE_SCROLLBACK:
            return lambda grid: grid.erase_in_display(first)
        case b"K" | b"?K":
            return lambda grid: grid.erase_in_line(first)
        case b"g":
            return lambda grid: grid.clear_tab_stops(first)
        case b"r":
            return lambda grid: grid.set_region(row, (second or grid.rows) - 1)
        case b"s":
            return Grid.save_cursor
        case b"u":
            return Grid.restore_cursor
    if counted := _COUNTED.get(command):
        return lambda grid: counted(grid, first or 1)
    return None


class _Actions(dict[bytes, GridAction | None]):
    def __missing__(self, token: bytes) -> GridAction | None:
        if len(token) > _LONGEST_REMEMBERED:
            return None  # left to `on_other`, which knows the limits on length
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        self[token] = parse_action(token)
        return self[token]


_ACTIONS = _Actions()
