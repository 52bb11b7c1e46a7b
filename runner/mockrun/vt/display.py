"""A screen that does no work until someone looks at it, or the program asks it something."""

import re
from typing import TYPE_CHECKING

from mockrun.model.frame import Frame
from mockrun.vt.modes import InputModes
from mockrun.vt.tokenizer import LONGEST_CONTROL, LONGEST_STRING, split_complete

if TYPE_CHECKING:
    from mockrun.vt.screen import Screen

LONGEST_QUEUE = 1 << 20

# Finds every sequence that the screen answers, and a few that it does not.
_QUERY = re.compile(rb"\x1b(?:\[[\x00-\x1a\x1c-?\x7f]*+[cnpqt]|\][^\x07\x1b?]*+\?|P[$+]q)")
_STRING_ENDINGS = (b"\x1b", b"\x07", b"\x18", b"\x1a")


class Display:
    def __init__(self, columns: int, rows: int) -> None:
        self._size = (columns, rows)
        self._screen: Screen | None = None
        self._queue: list[bytes] = []
        self._queued_bytes = 0
        self._queue_has_sequences = False
        self._unfinished = bytearray()
        self._frame: Frame | None = None

    def feed(self, data: bytes) -> bytes:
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
        if b"\x1b" in data:
            self._queue_has_sequences = True
            if _QUERY.search(data):
                return self._interpret_queue()
        return self._interpret_queue() if self._queued_bytes >= LONGEST_QUEUE else b""

    def resize(self, columns: int, rows: int) -> None:
        if self._screen or self._queue:
            self._interpret_queue()
            self._built_screen().resize(columns, rows)
        self._size = (columns, rows)
        self._frame = None

    def frame(self, unfinished: bool = False) -> Frame:
        """During synchronized output this is the last whole frame, unless `unfinished` is asked for."""
        self._interpret_queue()
        screen = self._built_screen()
        if screen.held_frame and not unfinished:
            return screen.held_frame
        if self._frame is None:
            self._frame = screen.grid.frame()
        return self._frame

    @property
    def modes(self) -> InputModes:
        screen = self._screen_after_sequences()
        return screen.modes if screen else InputModes()

    @property
    def title(self) -> str | None:
        screen = self._screen_after_sequences()
        return screen.title if screen else None

    @property
    def clipboard(self) -> str | None:
        """The text that the program last copied with OSC 52."""
        screen = self._screen_after_sequences()
        return screen.clipboard if screen else None

    def _only_lengthens_a_string(self, data: bytes) -> bool:
        """Scanning a long string again after every read would take quadratic time."""
        return (
            2 * LONGEST_CONTROL < len(self._unfinished) < LONGEST_STRING - len(data)
            and not self._unfinished.endswith(b"\x1b")
            and not any(ending in data for ending in _STRING_ENDINGS)
        )

    def _screen_after_sequences(self) -> "Screen | None":
        if self._queue_has_sequences:
            self._interpret_queue()
        return self._screen

    def _interpret_queue(self) -> bytes:
        if not self._queue:
            return b""
        data = b"".join(self._queue)
        self._queue.clear()
        self._queued_bytes = 0
        self._queue_has_sequences = False
        self._frame = None
        return self._built_screen().interpret(data)

    def _built_screen(self) -> "Screen":
        if self._screen is None:
            # Scenarios that only match bytes do not pay for importing the emulator.
            from mockrun.vt.screen import Screen

            self._screen = Screen(*self._size)
        return self._screen
