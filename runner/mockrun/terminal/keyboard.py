"""Input on its way to a terminal, and the kernel's echo of it on the way back.

While the kernel echoes, input goes one line at a time, and output is held until that line's echo
has been taken out of it. So what a scenario typed is never mistaken for what the program printed.
"""

import math
import re
import time
from collections import deque
from collections.abc import Callable

from mockrun import waits
from mockrun.terminal.device import Device
from mockrun.terminal.output import Output
from mockrun.vt.echo import (
    LineDiscipline,
    LineModes,
    LineTooLong,
    without_echo,
    without_scattered_echo,
)

_PIECE = re.compile(rb"[\x00-\x1a\x1c-\x1f\x7f]|[^\x00-\x1a\x1c-\x1f\x7f]{1,200}[\r\n]?")
_LONGEST_ECHOED_PIECE = 201
_RAW_PIECE = 1 << 14
_MOST_HELD = 1 << 20
_MOST_WAITING_REPLIES = 1000
_UNCOUNTED = 32  # each unread Ctrl-D takes a place in the kernel's buffer, but is not reported


class Keyboard:
    def __init__(self, device: Device, output: Output) -> None:
        self.taken = 0  # bytes that the terminal has accepted
        self.overlong_line = False
        self.echoed = b""  # the latest echo, for hints
        self._device = device
        self._output = output
        self._waiting: deque[memoryview] = deque()
        self._piece = b""  # being written
        self._discipline = device.line_discipline()
        self._echo = b""  # that is awaited
        self._held = b""  # output in which the echo has yet to be found
        self._echo_after_start = b""
        self._stopped = False  # by Ctrl-S: the kernel keeps the echo back
        self._echo_since = 0.0
        self._pace = _Pace(device)

    @property
    def is_idle(self) -> bool:
        return not (self._waiting or self._piece or self._echo)

    @property
    def awaits_echo(self) -> bool:
        return bool(self._echo)

    @property
    def wants_to_write(self) -> bool:
        return bool(
            self._piece
            or (self._waiting and not self._echo and time.monotonic() >= self._pace.look_again_at)
        )

    @property
    def look_again_at(self) -> float:
        if self._echo:
            return time.monotonic() + waits.ECHO_POLL
        if self.is_idle or self.wants_to_write:
            return math.inf
        return self._pace.look_again_at

    def type(self, data: bytes) -> None:
        if self.is_idle:
            self._pace.begin()
        if data:
            self._waiting.append(memoryview(data))

    def reply(self, data: bytes) -> None:
        # A program that asks and never reads must not fill memory.
        if len(self._waiting) < _MOST_WAITING_REPLIES:
            self.type(data)

    def abandon(self) -> None:
        self._waiting.clear()
        self._piece = b""
        self._release(self._held)

    def write(self, read_output: Callable[[], None]) -> None:
        """Send the next piece. `read_output` takes in all the output that has come."""
        modes = self._device.line_modes()
        if not self._piece:
            if modes.echoes:
                read_output()  # what came before is not this piece's echo
            if not self._waiting or not self._next_piece(modes):
                return None
        count = self._device.write(self._piece)
        if count is None:
            return self.abandon()
        sent = self._piece[:count]
        self._piece = self._piece[count:]
        self.taken += count
        self._device.settle_input()
        if self._echo:
            read_output()  # it is usually there by now
        elif not modes.echoes and len(sent) <= _LONGEST_ECHOED_PIECE:
            self._mind_a_late_echo(sent, read_output)
        return None

    def _mind_a_late_echo(self, sent: bytes, read_output: Callable[[], None]) -> None:
        """The program may have turned the echo on just as we wrote.

        Once it has read the input, any copy is its own.
        """
        modes = self._device.line_modes()
        if modes.echoes and self._device.unread_input() >= len(sent):
            self._expect(LineDiscipline().type(sent, modes))
            read_output()
            self._release(self._held)

    def _next_piece(self, modes: LineModes) -> bool:
        line = _PIECE.match(self._waiting[0]) if modes.echoes else None
        room = modes.longest_line - len(self._discipline.line)
        if line and not self._pace.allows(line.end(), len(self._waiting[0]), room):
            return False
        data = self._waiting.popleft()
        size = line.end() if line else _RAW_PIECE
        if len(data) > size:
            self._waiting.appendleft(data[size:])
        self._piece = bytes(data[:size])
        try:
            echo = self._discipline.type(self._piece, modes)
        except LineTooLong:
            self.overlong_line = True
            self.abandon()
            return False
        role = modes.role(self._piece) if modes.echoes else None
        if role == "stop":
            self._stopped = True
        elif role in ("start", "signal") or not modes.echoes:
            self._stopped = False
        if role == "signal":
            self._echo_after_start = b""  # a signal discards what the kernel kept back
        self._echo_after_start += echo
        if not self._stopped:
            self._expect(self._echo_after_start)
            self._echo_after_start = b""
        return True

    def _expect(self, echo: bytes) -> None:
        self._echo = echo
        self._echo_since = time.monotonic()

    def receive(self, data: bytes) -> None:
        """Pass output on, less the echo."""
        if not self._echo:
            return self._output.append(data)
        self._held += data
        rest = without_echo(self._held, self._echo)
        if rest is not None:
            self.echoed = (self.echoed + self._echo)[-4096:]
            start = self._held.find(self._echo)
            if self._echo.endswith(b"\n") and rest[:start] == self._held[:start]:
                self._output.append(rest[:start])
                self._output.begin_line()
                rest = rest[start:]
            self._release(rest)
        return None

    def give_up_on_a_lost_echo(self, read_output: Callable[[], None]) -> None:
        waited = time.monotonic() - self._echo_since
        if (
            not self._echo
            or self._piece
            or (waited < waits.ECHO_POLL and len(self._held) < _MOST_HELD)
        ):
            return
        still_echoes = self._device.line_modes().echoes
        self._device.settle_input()
        read_output()
        if not self._echo:
            return
        if not still_echoes:
            self._release(self._held)
        elif (rest := without_scattered_echo(self._held, self._echo)) is not None:
            self._release(rest)
        elif waited > waits.ECHO or len(self._held) >= _MOST_HELD:
            self._release(self._held)

    def _release(self, output: bytes) -> None:
        self._echo = self._held = b""
        self._output.append(output)


class _Pace:
    """When the next piece may be typed, so that the kernel echoes it whole.

    Two things cut an echo: an input buffer that fills up in the middle of it, and each write that
    the program makes meanwhile. A program that works through many waiting lines writes so often
    that the pieces of the echo cannot be told from its output.
    """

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
