"""A screen that does no work until someone looks at it, or the program asks it something."""

import re
from typing import TYPE_CHECKING

from mockrun.model.frame import Frame
from mockrun.text.tokenizer import LONGEST_CONTROL, LONGEST_STRING, split_complete
from mockrun.vt.echo import LineModes
from mockrun.vt.modes import InputModes

if TYPE_CHECKING:
    from mockrun.vt.screen import Picture, Screen

LONGEST_QUEUE = 1 << 20
_LONGEST_FOLLOWED_INPUT = 1 << 16
_INPUT_OVERHEAD = 300  # the memory that a queued input and its answer take, beside their bytes

# Finds the sequences that cannot wait: each one that the screen answers, a few that it does not,
# and the start of a synchronized update, whose time counts.
_URGENT = re.compile(
    rb"\x1b(?:\[(?:[\x00-\x1a\x1c-?\x7f]*+[cnpqtu]|\?[0-9;]*2026)|\][^\x07\x1b?]*+\?|P[$+]q)"
)
_STRING_ENDINGS = (b"\x1b", b"\x07", b"\x18", b"\x1a")


class Display:
    """Times are seconds on any steady clock. A `modern` one joins clusters, and wraps again."""

    def __init__(self, columns: int, rows: int, modern: bool = False, theme: str = "dark") -> None:
        self._theme = theme
        self.modern = modern
        self._size = (columns, rows)
        self._screen: Screen | None = None
        self._queue: list[bytes] = []
        self._inputs: list[tuple[int, bytes, LineModes]] = []  # each with its place in the queue
        self._queued_bytes = 0
        self._queue_has_sequences = False
        self._queue_has_bell = False
        self._unfinished = bytearray()
        self._picture: Picture | None = None

    def feed(self, data: bytes, now: float = 0.0) -> bytes:
        """Take output that may be split anywhere, and return the replies to send to the program."""
        if self._unfinished:
            if self._only_lengthens_a_string(data):
                self._unfinished += data
                return b""
            data = bytes(self._unfinished) + data
        data, unfinished = split_complete(data)
        self._unfinished[:] = unfinished
        if not data:
            return b""
        self._queue.append(data)
        self._queued_bytes += len(data)
        if b"\x07" in data:
            self._queue_has_bell = True
        if b"\x1b" in data:
            self._queue_has_sequences = True
            if _URGENT.search(data):
                self._built_screen().set_time(now)
                return self._interpret_queue()
        if self._queued_bytes >= LONGEST_QUEUE:
            return self._interpret_queue()
        return b""

    def note_input(self, data: bytes, modes: LineModes) -> None:
        """So that the cells which only show an entered line can be marked."""
        data = data[:_LONGEST_FOLLOWED_INPUT]
        self._inputs.append((len(self._queue), data, modes))
        self._queued_bytes += len(data) + _INPUT_OVERHEAD
        if self._queued_bytes >= LONGEST_QUEUE:
            self._interpret_queue()  # no reply is due: a query is never left in the queue

    def resize(self, columns: int, rows: int) -> None:
        if self._screen or self._queue:
            self.current_screen().resize(columns, rows)
        self._size = (columns, rows)
        self._picture = None

    def frame(self, unfinished: bool = False, now: float = 0.0, scrollback: bool = False) -> Frame:
        """The same object until something changes.

        During a synchronized update it is the last whole frame, unless `unfinished` is asked for.
        With `scrollback`, the lines that scrolled off come first.
        """
        picture = self.picture(unfinished, now)
        return picture.with_scrollback if scrollback else picture.frame

    def picture(self, unfinished: bool, now: float) -> "Picture":
        screen = self.current_screen()
        screen.set_time(now)
        if screen.held and not unfinished:
            return screen.held
        self._picture = self._picture or screen.picture()
        return self._picture

    @property
    def held_until(self) -> float | None:
        """When the synchronized update ends by itself, if the program is in one."""
        if self._screen and self._screen.held:
            return self._screen.held_until
        return None

    @property
    def modes(self) -> InputModes:
        if screen := self._screen_after_sequences():
            return screen.switches.input_modes
        return InputModes()

    @property
    def title(self) -> str | None:
        screen = self._screen_after_sequences()
        return screen.title if screen else None

    @property
    def clipboard(self) -> str | None:
        """The text that the program last copied with OSC 52."""
        screen = self._screen_after_sequences()
        return screen.clipboard if screen else None

    @property
    def bells(self) -> int:
        """How often the bell has rung."""
        if self._queue_has_bell:
            self._interpret_queue()
        return self._screen.bells if self._screen else 0

    @property
    def on_alternate_screen(self) -> bool:
        screen = self._screen_after_sequences()
        return screen is not None and screen.grid.on_alternate

    def _only_lengthens_a_string(self, data: bytes) -> bool:
        """Scanning a long string again after every read would take quadratic time."""
        return (
            2 * LONGEST_CONTROL < len(self._unfinished) < LONGEST_STRING - len(data)
            and not self._unfinished.endswith(b"\x1b")
            and not any(ending in data for ending in _STRING_ENDINGS)
        )

    def current_screen(self) -> "Screen":
        self._interpret_queue()
        return self._built_screen()

    def _screen_after_sequences(self) -> "Screen | None":
        if self._queue_has_sequences:
            self._interpret_queue()
        return self._screen

    def _interpret_queue(self) -> bytes:
        if not (self._queue or self._inputs):
            return b""
        queue, self._queue = self._queue, []
        inputs, self._inputs = self._inputs, []
        self._queued_bytes = 0
        self._queue_has_sequences = False
        self._queue_has_bell = False
        self._picture = None
        screen = self._built_screen()
        replies = b""
        done = 0
        for place, data, modes in inputs:
            replies += screen.interpret(b"".join(queue[done:place]))
            screen.entered.type(data, modes)
            done = place
        return replies + screen.interpret(b"".join(queue[done:]))

    def _built_screen(self) -> "Screen":
        if self._screen is None:
            # Scenarios that only match bytes do not pay for importing the emulator.
            from mockrun.vt.screen import Screen

            self._screen = Screen(*self._size, self.modern, self._theme)
        return self._screen
