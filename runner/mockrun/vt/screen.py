"""Interprets a program's output as xterm does. Unknown, malformed and overlong sequences are skipped."""

import binascii
import re
from collections.abc import Callable
from functools import lru_cache

from mockrun.model.frame import Frame
from mockrun.vt import modes, queries
from mockrun.vt.characters import ASCII, CHARSETS
from mockrun.vt.fast_forward import STRETCH_SEQUENCE, end_of_stretch, fast_forward
from mockrun.vt.grid import Grid
from mockrun.vt.modes import InputModes
from mockrun.vt.sgr import apply_sgr, number
from mockrun.vt.tokenizer import LONGEST_CONTROL, LONGEST_STRING, SEQUENCE

_SHORTEST_FLOOD = 512  # bytes; in less, looking for something to skip costs more than it saves
_DEEPEST_TITLE_STACK = 10
# The tokenizer's stand-in for an overlong sequence starts with this.
_OVERLONG = b"///"

# A control that acts, or a run of those that do not.
_CONTROL = re.compile(r"([\x08-\x0f]|[\x00-\x07\x10-\x1f\x7f]+)")
_CONTROL_BYTES = bytes(range(0x20)) + b"\x7f"
_OTHER_BYTES = bytes(range(0x20, 0x7F))
_CSI_PARTS = re.compile(rb"([<-?]?)([0-9;:]*)([ -/]*)")

_CONTROLS: dict[str, Callable[[Grid], None]] = {
    "\b": Grid.left,
    "\t": Grid.tab,
    "\n": Grid.line_feed,
    "\v": Grid.line_feed,
    "\f": Grid.line_feed,
    "\r": Grid.carriage_return,
    "\x0e": lambda grid: grid.use_charset(1),
    "\x0f": lambda grid: grid.use_charset(0),
}
_ESCAPES: dict[bytes, Callable[[Grid], None]] = {
    b"7": Grid.save_cursor,
    b"8": Grid.restore_cursor,
    b"D": Grid.index,
    b"E": Grid.next_line,
    b"H": Grid.set_tab_stop,
    b"M": Grid.reverse_index,
    b"n": lambda grid: grid.use_charset(2),
    b"o": lambda grid: grid.use_charset(3),
    b"#8": Grid.fill_for_alignment,
}
_CHARSET_SLOTS = {b"(": 0, b")": 1, b"*": 2, b"+": 3}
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
    b"b": Grid.repeat,
    b"d": lambda grid, row: grid.set_row(row - 1),
    b"e": Grid.down,
}
# Control sequences whose one parameter chooses among variants.
_SELECTIVE: dict[bytes, Callable[[Grid, int], None]] = {
    b"J": Grid.erase_in_display,
    b"K": Grid.erase_in_line,
    b"?J": Grid.erase_in_display,
    b"?K": Grid.erase_in_line,
    b"g": Grid.clear_tab_stops,
}


@lru_cache(maxsize=4096)
def _parse_csi(body: bytes, final: bytes) -> tuple[bytes, tuple[int, ...]]:
    """The sequence without its parameters, such as `?h`, and at least one parameter."""
    parts = _CSI_PARTS.fullmatch(body)
    if not parts or (b":" in body and final != b"m"):
        return b"", (0,)
    prefix, parameters, intermediates = parts.groups()
    return prefix + intermediates + final, tuple(
        map(number, parameters.replace(b":", b";").split(b";"))
    )


class Screen:
    def __init__(self, columns: int, rows: int) -> None:
        self.title: str | None = None
        self.clipboard: str | None = None
        self._replies: list[str] = []
        self._reset(columns, rows)

    def _reset(self, columns: int, rows: int) -> None:
        self.grid = Grid(columns, rows)
        self.modes = InputModes()
        # What a person still sees while synchronized output holds the drawing back.
        self.held_frame: Frame | None = None
        self._cursor_visible = True
        self._saved_modes: dict[int, bool] = {}
        self._titles: list[str | None] = []
        self._palette = queries.Palette()

    def resize(self, columns: int, rows: int) -> None:
        if (columns, rows) != (self.grid.columns, self.grid.rows):
            self.grid.resize(columns, rows)
            self.held_frame = None

    def interpret(self, data: bytes) -> bytes:
        """Take output that `split_complete` has passed, and return the replies."""
        position = 0
        while position < len(data):
            end = end_of_stretch(data, position)
            if end > position:
                self._draw(data[position:end])
            sequence = SEQUENCE.match(data, end)
            if not sequence:
                break
            self._sequence(sequence)
            position = sequence.end()
        replies, self._replies = self._replies, []
        return "".join(replies).encode()

    def _draw(self, stretch: bytes) -> None:
        grid = self.grid
        if len(stretch) >= _SHORTEST_FLOOD:
            stretch = fast_forward(grid, stretch)
        parts = iter(STRETCH_SEQUENCE.split(stretch))
        self._text(next(parts))
        for sgr_parameters, text in zip(parts, parts, strict=True):
            if sgr_parameters is None:
                grid.erase_in_line(0)
            else:
                grid.style = apply_sgr(grid.style, sgr_parameters)
            if text:
                self._text(text)

    def _text(self, data: bytes) -> None:
        grid = self.grid
        for piece in _CONTROL.split(data.decode(errors="replace")):
            if piece in _CONTROLS:
                _CONTROLS[piece](grid)
            elif piece >= " " and piece[0] != "\x7f":
                grid.print(piece)

    def _sequence(self, sequence: re.Match[bytes]) -> None:
        if sequence["osc_end"]:
            if len(sequence["osc"]) <= LONGEST_STRING:
                self._osc(sequence["osc"], sequence["osc_end"].decode())
            return
        if sequence["string_end"]:
            if len(sequence["string"]) <= LONGEST_STRING:
                self._replies.append(queries.report_setting(self.grid, sequence["string"]))
            return
        body = sequence["csi"] or sequence["escape"] or b""
        if len(body) > LONGEST_CONTROL or body.startswith(_OVERLONG):
            return
        if controls := body.translate(None, _OTHER_BYTES):
            self._text(controls)
            body = body.translate(None, _CONTROL_BYTES)
        if final := sequence["csi_final"]:
            self._csi(body, final)
        elif final := sequence["escape_final"]:
            self._escape(body, final)

    def _escape(self, intermediates: bytes, final: bytes) -> None:
        if action := _ESCAPES.get(intermediates + final):
            action(self.grid)
        elif intermediates in _CHARSET_SLOTS:
            self.grid.charsets[_CHARSET_SLOTS[intermediates]] = CHARSETS.get(final, ASCII)
        elif intermediates + final == b"c":
            self._reset(self.grid.columns, self.grid.rows)

    def _csi(self, body: bytes, final: bytes) -> None:
        grid = self.grid
        command, parameters = _parse_csi(body, final)
        first, second = parameters[0], parameters[1] if len(parameters) > 1 else 0
        match command:
            case b"H" | b"f":
                grid.move_to((first or 1) - 1, (second or 1) - 1)
            case _ if command in _COUNTED:
                _COUNTED[command](grid, first or 1)
            case _ if command in _SELECTIVE:
                _SELECTIVE[command](grid, first)
            case b"m":
                grid.style = apply_sgr(grid.style, body)
            case b"r":
                grid.set_region((first or 1) - 1, (second or grid.rows) - 1)
            case b"s":
                grid.save_cursor()
            case b"u":
                grid.restore_cursor()
            case b"h" | b"l" | b"?h" | b"?l" | b"?s" | b"?r":
                for mode in parameters:
                    self._change_mode(command, mode)
            case b"$p":
                known = {modes.INSERT: grid.insert_mode, modes.NEWLINE: grid.newline_mode}
                self._replies.append(queries.report_mode("", first, known.get(first)))
            case b"?$p":
                self._replies.append(queries.report_mode("?", first, self._private_mode(first)))
            case b"!p":
                grid.soft_reset()
                self.modes = self.modes._replace(application_cursor=False)
                self._cursor_visible = True
            case b"t" if first == 22 and second != 1:
                self._titles = [*self._titles, self.title][-_DEEPEST_TITLE_STACK:]
            case b"t" if first == 23 and second != 1 and self._titles:
                self.title = self._titles.pop()
            case _:
                self._replies.append(queries.report(grid, command, first))

    def _change_mode(self, command: bytes, mode: int) -> None:
        match command:
            case b"?h" | b"?l":
                self._set_private_mode(mode, command == b"?h")
            case b"?s" if (enabled := self._private_mode(mode)) is not None:
                self._saved_modes[mode] = enabled
            case b"?r" if self._saved_modes.get(mode) not in (None, self._private_mode(mode)):
                self._set_private_mode(mode, self._saved_modes[mode])
            case b"h" | b"l" if mode == modes.INSERT:
                self.grid.insert_mode = command == b"h"
            case b"h" | b"l" if mode == modes.NEWLINE:
                self.grid.newline_mode = command == b"h"

    def _private_mode(self, mode: int) -> bool | None:
        if mode in modes.MOUSE_TRACKING or mode in modes.MOUSE_ENCODINGS:
            return mode in (self.modes.mouse, self.modes.mouse_encoding)
        if mode in modes.ALTERNATE_SCREENS:
            return self.grid.on_alternate
        return {
            modes.APPLICATION_CURSOR: self.modes.application_cursor,
            modes.ORIGIN: self.grid.origin_mode,
            modes.AUTOWRAP: self.grid.autowrap,
            modes.CURSOR_VISIBLE: self._cursor_visible,
            modes.BRACKETED_PASTE: self.modes.bracketed_paste,
            modes.SYNCHRONIZED_OUTPUT: self.held_frame is not None,
        }.get(mode)

    def _set_private_mode(self, mode: int, enabled: bool) -> None:
        grid = self.grid
        match mode:
            case modes.CURSOR_VISIBLE:
                self._cursor_visible = enabled
            case modes.SYNCHRONIZED_OUTPUT:
                self.held_frame = (self.held_frame or grid.frame()) if enabled else None
            case modes.APPLICATION_CURSOR:
                self.modes = self.modes._replace(application_cursor=enabled)
            case modes.BRACKETED_PASTE:
                self.modes = self.modes._replace(bracketed_paste=enabled)
            case modes.ORIGIN:
                grid.origin_mode = enabled
                grid.move_to(0, 0)
            case modes.AUTOWRAP:
                grid.autowrap = enabled
            case modes.SAVE_CURSOR if enabled:
                grid.save_cursor()
            case modes.SAVE_CURSOR:
                grid.restore_cursor()
            case _ if mode in modes.ALTERNATE_SCREENS:
                self._switch_screen(mode, enabled)
            case _ if mode in modes.MOUSE_TRACKING:
                self.modes = self.modes._replace(mouse=mode if enabled else 0)
            case _ if mode in modes.MOUSE_ENCODINGS and (
                enabled or mode == self.modes.mouse_encoding
            ):
                self.modes = self.modes._replace(mouse_encoding=mode if enabled else 0)

    def _switch_screen(self, mode: int, alternate: bool) -> None:
        grid = self.grid
        if mode != modes.ALTERNATE_SCREEN_WITH_CURSOR:
            if mode == modes.ALTERNATE_SCREEN_CLEARED and grid.on_alternate and not alternate:
                grid.erase_in_display(2)
            grid.switch_screen(alternate)
        elif alternate:
            grid.save_cursor()
            if grid.on_alternate:
                grid.erase_in_display(2)
            else:
                grid.switch_screen(True)
                grid.clear()
        else:
            grid.switch_screen(False)
            grid.restore_cursor()

    def _osc(self, body: bytes, terminator: str) -> None:
        digits, _, argument = body.translate(None, _CONTROL_BYTES).partition(b";")
        if not digits.isdigit():
            return
        command = number(digits)
        if command in (0, 2):
            self.title = argument.decode(errors="replace")
        elif command == 52:
            self._use_clipboard(argument, terminator)
        else:
            answers = self._palette.handle(command, argument.split(b";"))
            self._replies += [f"\x1b]{answer}{terminator}" for answer in answers]

    def _use_clipboard(self, argument: bytes, terminator: str) -> None:
        selection, separator, payload = argument.partition(b";")
        if payload == b"?":
            # An empty answer, so that the program does not wait for one.
            self._replies.append(
                f"\x1b]52;{selection.decode() if selection.isalnum() else 'c'};{terminator}"
            )
        elif separator:
            unpadded = payload.rstrip(b"=")
            try:
                text = binascii.a2b_base64(unpadded + b"=" * (-len(unpadded) % 4), strict_mode=True)
            except binascii.Error:
                return
            self.clipboard = text.decode(errors="replace")
