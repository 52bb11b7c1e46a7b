"""A pseudo-terminal on macOS. See XNU's bsd/kern/tty.c and tty_dev.c."""

import sys
import termios
import time

from mockrun import waits
from mockrun.processes.readiness import wait_ready
from mockrun.terminal import posix
from mockrun.terminal.line_settings import Attributes
from mockrun.vt.echo import LineDiscipline, LineModes
from mockrun.vt.xnu_echo import QUEUE, PendingInput, XnuDiscipline

assert sys.platform != "win32"

_VSTATUS = 18  # termios names it only from Python 3.13


class XnuTerminal(posix.PseudoTerminal):
    """It takes out the echo that the kernel makes of unread input on a return to line mode."""

    def __init__(self, master: int, slave: int) -> None:
        super().__init__(master, slave)
        self._discipline = XnuDiscipline(super().unread_input)
        self._pending = PendingInput()
        self._typed_at = 0.0
        self._may_be_awaited = False  # by a program that reads keys as they come
        self._printed = b""

    def line_discipline(self) -> LineDiscipline:
        return self._discipline

    def write(self, data: bytes | memoryview) -> int | None:
        modes = self.line_modes()
        was_empty = not self.unread_input()
        count = super().write(data)
        if count:
            self._pending.note_typed(bytes(data[:count]), modes)
            self._typed_at = time.monotonic()
            self._may_be_awaited = was_empty and count == len(data) and not modes.canonical
        return count

    def settle_input(self) -> None:
        """The kernel has taken it in. Input that is seen to be read is known not to be retyped."""
        while self._may_be_awaited and time.monotonic() < self._typed_at + waits.DELIVERY:
            if (
                not self.unread_input()
                or wait_ready([self.fileno()], timeout=waits.DELIVERY_POLL)[0]
            ):
                break
        self._may_be_awaited = False

    def unread_input(self) -> int:
        before = self.line_modes()
        count = super().unread_input()
        if self.line_modes() == before:
            self._pending.note_unread(count, before)
        return count

    def read(self) -> bytes | None:
        data = super().read()
        self._printed = data or b""
        if self._pending.awaits_line_mode and self.line_modes().canonical:
            # Asking makes the kernel retype now, if the program has not made it do so.
            unread = super().unread_input()
            if more := super().read():
                data = self._printed + more
            is_old = time.monotonic() >= self._typed_at + waits.DELIVERY
            modes = self.line_modes()
            self._printed = self._pending.take_echo_out(data or b"", modes, unread, is_old)
        elif self._pending.data:
            self.unread_input()
        self._discipline.note_output(len(self._printed))
        return data

    def views(self, data: bytes) -> tuple[bytes, list[bytes]]:
        return data, [self._printed]

    def holds_input(self) -> bool:
        """The exit of the program revokes the slave, which then selects as readable for ever.

        The count includes a Ctrl-D here. After the exit it is 0, whatever was left.
        """
        return bool(self.unread_input())

    def _decode(self, attributes: Attributes) -> LineModes:
        modes = super()._decode(attributes)
        special = dict(modes.special)
        if attributes.local & termios.IEXTEN:
            roles = {termios.VLNEXT: "next", termios.VDISCARD: "discard"}
            if modes.canonical:
                roles |= {termios.VREPRINT: "reprint", _VSTATUS: "status"}
            special |= attributes.keys(roles)
        return modes._replace(
            echo_newline=bool(attributes.local & termios.ECHONL),
            special=special,
            longest_line=QUEUE - 1,
        )
