"""When the next piece may be typed, so that the kernel echoes it whole.

Two things cut an echo: an input buffer that fills up in the middle of it, and each write that the
program makes meanwhile. A program that works through many waiting lines writes so often that the
pieces of the echo cannot be told from its output.
"""

import time

from mockrun import waits
from mockrun.terminal.device import Device

_UNCOUNTED = 32  # each unread Ctrl-D takes a place in the kernel's buffer, but is not reported


class TypingPace:
    def __init__(self, device: Device) -> None:
        self.look_again_at = 0.0  # no descriptor tells when a program has read
        self._device = device
        self._last_size: int | None = None
        self._unread = 0
        self._patient_until = 0.0
        self._typed_at = 0.0

    def begin(self) -> None:
        """New input, whose first piece waits for nothing but room."""
        self._last_size = None
        self._patient_until = time.monotonic() + waits.READING
        self.look_again_at = 0.0

    def allows(self, size: int, left: int, room: int) -> bool:
        """`left` has yet to be typed. `room` is what the kernel takes once the program has read."""
        now = time.monotonic()
        unread = self._device.unread_input()
        is_behind = self._last_size is not None and unread > self._last_size
        # More than fits has to wait for the program anyway.
        if left > room and (unread < self._unread or not is_behind):
            self._patient_until = now + waits.READING
        self._unread = unread
        is_full = unread > 0 and unread + size + (_UNCOUNTED if size > 1 else 0) > room
        if is_full or (is_behind and size > 1 and now < self._patient_until):
            self.look_again_at = now + min(
                max((now - self._typed_at) / 2, waits.READING_POLL_FIRST),
                waits.READING_POLL_SLOWEST,
            )
            return False
        self._last_size = size
        self._typed_at = now
        return True
