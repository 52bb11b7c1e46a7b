"""Interprets a program's output as xterm does. Unknown and malformed sequences are skipped."""

import binascii
import re
from functools import cached_property

from mockrun import waits
from mockrun.model.frame import Frame
from mockrun.text.tokenizer import LONGEST_CONTROL, LONGEST_STRING, SEQUENCE, split_complete
from mockrun.vt import modes, queries
from mockrun.vt.drawing import ERASE_SCROLLBACK, draw, parse_action, parse_csi
from mockrun.vt.entered import EnteredLines
from mockrun.vt.fast_forward import end_of_stretch, fast_forward, find_cut
from mockrun.vt.grid import Grid
from mockrun.vt.mode_switches import ModeSwitches
from mockrun.vt.scrollback import Flood, Scrollback
from mockrun.vt.sgr import number

LONGEST_LINK = 4096
_SHORTEST_FLOOD = 512  # bytes; in less, looking for something to skip costs more than it saves
_BLOCK = 4096  # bytes that are drawn before the next look for a flood
_DEEPEST_TITLE_STACK = 10
# The tokenizer's stand-in for an overlong sequence starts with this.
_OVERLONG = b"///"
_NEWLINE_OR_SEQUENCE = re.compile(rb"(?P<newline>\n)|" + SEQUENCE.pattern)
_BELL = b"\x07"
_FULL_RESET = b"\x1bc"
_KEYPAD = {b"\x1b=": b"?h", b"\x1b>": b"?l"}  # older spellings of a mode
_CONTROL_BYTES = bytes(range(0x1B)) + b"\x1c\x1d\x1e\x1f\x7f"
_OTHER_BYTES = bytes(range(0x20, 0x7F))


class Picture:
    """What a person sees at one moment. Its scrollback is put together only on request."""

    def __init__(self, frame: Frame, scrollback: Scrollback) -> None:
        self.frame = frame
        self._scrollback = scrollback
        self._added = scrollback.added

    @property
    def scrolled_off(self) -> int:
        return self._scrollback.count(self._added)

    @cached_property
    def with_scrollback(self) -> Frame:
        rows = self._scrollback.rows(self._added)
        row, column = self.frame.cursor
        return self.frame._replace(
            rows=rows + self.frame.rows, cursor=(len(rows) + row, column), scrollback=len(rows)
        )


class Screen:
    def __init__(self, columns: int, rows: int, modern: bool, theme: str) -> None:
        self.title: str | None = None
        self.clipboard: str | None = None
        self.bells = 0
        self._modern = modern
        self._theme = theme
        self._now = 0.0
        self._replies: list[str] = []
        self.grid = Grid(columns, rows)
        self.entered = EnteredLines(self.grid, lambda: self._scrollback.last_lines())
        self._reset()

    def _reset(self) -> None:
        self.grid.reset()
        self.switches = ModeSwitches(self.grid, self._modern)
        # What a person still sees while a synchronized update holds the drawing back.
        self.held: Picture | None = None
        self.held_until = 0.0
        self._titles: list[str | None] = []
        self.palette = queries.Palette(self._theme)
        self._erase_scrollback()

    def _erase_scrollback(self) -> None:
        self._scrollback = Scrollback()
        self.grid.on_scroll_off = self._scrollback.add_line

    def picture(self) -> Picture:
        if self.grid.on_alternate:
            return Picture(self.grid.frame(), Scrollback())
        return Picture(self.grid.frame(), self._scrollback)

    def set_time(self, now: float) -> None:
        """A synchronized update that the program never ends is ended here."""
        self._now = now
        if self.held and now >= self.held_until:
            self._end_update()

    def resize(self, columns: int, rows: int) -> None:
        if (columns, rows) == (self.grid.columns, self.grid.rows):
            return
        if self._modern:
            above = self.grid.reflow(columns, rows, self._scrollback.lines(self._scrollback.added))
            self._erase_scrollback()
            for line in above:
                self._scrollback.add_line(line)
        else:
            self.grid.resize(columns, rows)
        self._end_update()

    def _end_update(self) -> None:
        self.held = None
        self.switches.synchronized = False

    def interpret(self, data: bytes) -> bytes:
        """Take output that `split_complete` has passed, and return the replies."""
        done = 0
        for token in _NEWLINE_OR_SEQUENCE.finditer(data) if self.entered.is_waiting else ():
            if token["newline"]:
                self._draw(data[done : token.start()])
                done = token.start()
                self.entered.before_newline()
                if not self.entered.is_waiting:
                    break
        self._draw(data[done:])
        self.entered.after_output()
        replies = "".join(self._replies)
        self._replies.clear()
        return replies.encode()

    def _draw(self, data: bytes) -> None:
        position = 0
        while position < len(data):
            end = end_of_stretch(data, position)
            if end - position >= _SHORTEST_FLOOD:
                self._draw_stretch(data[position:end])
            else:
                end = _end_of_block(data, position)
                draw(self.grid, data[position:end], self._other)
            position = end

    def _draw_stretch(self, stretch: bytes) -> None:
        grid = self.grid
        cut = find_cut(grid, stretch)
        if not cut:
            draw(grid, stretch, self._other)
            return
        if _BELL in stretch:
            self.bells += stretch.count(_BELL)
        if grid.scrolls_off:
            self._scrollback.add_flood(Flood(grid, stretch))
        grid.on_scroll_off = None
        draw(grid, fast_forward(grid, stretch, cut))
        grid.on_scroll_off = self._scrollback.add_line

    def _other(self, token: bytes) -> None:
        """A control or sequence that `draw` has passed on."""
        sequence = SEQUENCE.match(token)
        if not sequence:
            self.bells += token.count(_BELL)
        elif sequence["osc_end"]:
            if len(sequence["osc"]) <= LONGEST_STRING:
                self._osc(sequence["osc"], sequence["osc_end"].decode())
        elif sequence["string_end"]:
            if len(sequence["string"]) <= LONGEST_STRING:
                self._replies.append(queries.report_setting(self.grid, sequence["string"]))
        elif sequence["osc"] is None and sequence["string"] is None:
            self._control_sequence(token, sequence["csi"] or sequence["escape"] or b"")

    def _control_sequence(self, token: bytes, body: bytes) -> None:
        if len(body) > LONGEST_CONTROL or body.startswith(_OVERLONG):
            return
        if controls := body.translate(None, _OTHER_BYTES):
            # Controls inside a sequence act first, and do not end it.
            draw(self.grid, controls, self._other)
            token = token.translate(None, _CONTROL_BYTES)
        if action := parse_action(token):
            action(self.grid)
        elif token == _FULL_RESET:
            self._reset()
        elif token in _KEYPAD:
            self.switches.handle(_KEYPAD[token], (modes.APPLICATION_KEYPAD,))
        else:
            self._csi(*parse_csi(token))

    def _csi(self, command: bytes, parameters: tuple[int, ...]) -> None:
        first, second, *_ = *parameters, 0
        match command:
            case b"J" | b"?J" if first == ERASE_SCROLLBACK and not self.grid.on_alternate:
                self._erase_scrollback()
            case b"t" if first == 22 and second != 1:
                self._titles = [*self._titles, self.title][-_DEEPEST_TITLE_STACK:]
            case b"t" if first == 23 and second != 1 and self._titles:
                self.title = self._titles.pop()
            case b"?n" if first == queries.WHICH_THEME and self._modern:
                self._replies.append(queries.report_theme(self._theme))
            case b"c" | b">c" | b"=c" | b">q" | b"n" | b"?n" | b"t":
                self._replies.append(queries.report(self.grid, command, first))
            case _:
                self._replies.append(self.switches.handle(command, parameters))
                self._follow_synchronized_mode()

    def _follow_synchronized_mode(self) -> None:
        if not self.switches.synchronized:
            self.held = None
        elif not self.held:
            self.held = self.picture()
            self.held_until = self._now + waits.SYNCHRONIZED_UPDATE

    def _osc(self, body: bytes, terminator: str) -> None:
        digits, _, argument = body.translate(None, _CONTROL_BYTES).partition(b";")
        if not digits.isdigit():
            return
        command = number(digits)
        if command in (0, 2):
            self.title = argument.decode(errors="replace")
        elif command == 8:
            _, _, address = argument.partition(b";")
            link = address[:LONGEST_LINK].decode(errors="replace")
            self.grid.style = self.grid.style._replace(link=link or None)
        elif command == 52:
            self._use_clipboard(argument, terminator)
        else:
            answers = self.palette.handle(command, argument.split(b";"))
            self._replies += [f"\x1b]{answer}{terminator}" for answer in answers]

    def _use_clipboard(self, argument: bytes, terminator: str) -> None:
        selection, separator, payload = argument.partition(b";")
        if payload == b"?":
            # An empty answer, so that the program does not wait for one.
            name = selection.decode() if selection.isalnum() else "c"
            self._replies.append(f"\x1b]52;{name};{terminator}")
        elif separator:
            unpadded = payload.rstrip(b"=")
            try:
                text = binascii.a2b_base64(unpadded + b"=" * (-len(unpadded) % 4), strict_mode=True)
            except binascii.Error:
                return
            self.clipboard = text.decode(errors="replace")


def _end_of_block(data: bytes, start: int) -> int:
    """A place about one block further on that is not inside a sequence or a character."""
    if start + _BLOCK >= len(data):
        return len(data)
    block, _ = split_complete(data[start : start + _BLOCK])
    if not block and (long_sequence := SEQUENCE.match(data, start)):
        return long_sequence.end()
    return start + len(block)
