"""When the next piece may be typed, so that the kernel echoes it whole.

Two things cut an echo: an input buffer that fills up in the middle of it, and each write that the program makes
meanwhile. One that works through many waiting lines makes so many that the pieces cannot be told from its output.
"""

import time

from mockrun.terminal.device import Device

_UNCOUNTED = 32  # each unread Ctrl-D takes a place in the kernel's buffer, but is not reported
PATIENCE = 0.1  # then the program is taken not to be reading, and the rest is typed ahead
_SOONEST, _LATEST = 0.001, 0.02


class Pace:
    def __init__(self, device: Device) -> None:
        self.look_again_at = 0.0  # no descriptor tells when a program has read
        self._device = device
        self._last_size: int | None = None
        self._unread = 0
        self._patient_until = self._typed_at = 0.0

    def begin(self) -> None:
        """New input, whose first piece waits for nothing but room."""
        self._last_size, self._patient_until, self.look_again_at = (
            None,
            time.monotonic() + PATIENCE,
            0.0,
        )

    def allows(self, size: int, left: int, room: int) -> bool:
        """`left` is all that has yet to be typed. `room` is what the kernel takes once the program has read."""
        now, unread = time.monotonic(), self._device.unread_input()
        is_behind = self._last_size is not None and unread > self._last_size
        if left > room and (
            unread < self._unread or not is_behind
        ):  # so much has to wait for the program anyway
            self._patient_until = now + PATIENCE
        self._unread = unread
        is_full = unread > 0 and unread + size + (_UNCOUNTED if size > 1 else 0) > room
        if is_full or (is_behind and size > 1 and now < self._patient_until):
            self.look_again_at = now + min(max((now - self._typed_at) / 2, _SOONEST), _LATEST)
            return False
        self._last_size, self._typed_at = size, now
        return True
