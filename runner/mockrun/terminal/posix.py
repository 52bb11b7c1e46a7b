"""Pipes and pseudo-terminals on Linux and macOS."""

import contextlib
import fcntl
import os
import struct
import sys
import termios

from mockrun.model.scenario import Size
from mockrun.processes.readiness import wait_ready
from mockrun.terminal import line_settings
from mockrun.terminal.line_settings import Attributes
from mockrun.vt.echo import LineDiscipline, LineModes

assert sys.platform != "win32"

_MOST_AT_ONCE = 1 << 16


class Pipe:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        os.set_blocking(descriptor, False)

    def fileno(self) -> int:
        return self._descriptor

    def read(self) -> bytes | None:
        chunks = []
        size = 0
        while size < _MOST_AT_ONCE and (chunk := self._read_once()):
            chunks.append(chunk)
            size += len(chunk)
        return b"".join(chunks) if chunks else chunk

    def _read_once(self) -> bytes | None:
        try:
            return os.read(self._descriptor, _MOST_AT_ONCE) or None
        except BlockingIOError:
            return b""
        except OSError:
            return None  # EIO: the other side of a terminal is closed

    def write(self, data: bytes | memoryview) -> int | None:
        try:
            return os.write(self._descriptor, data)
        except BlockingIOError:
            return 0
        except OSError:
            return None

    def close(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
            self._descriptor = -1


class PseudoTerminal(Pipe):
    """The slave stays open until the program is reaped, or the end could overtake the output."""

    def __init__(self, master: int, slave: int) -> None:
        super().__init__(master)
        self._slave: int | None = slave
        self._held_input = False
        self._attributes: object = None  # from which the modes were decoded
        self._modes = LineModes()

    def _read_once(self) -> bytes | None:
        chunk = super()._read_once()
        if chunk is None:
            chunk = super()._read_once()  # Linux can report the end one read too soon
        return chunk

    def views(self, data: bytes) -> tuple[bytes, list[bytes]]:
        return data, [data]

    def line_discipline(self) -> LineDiscipline:
        return LineDiscipline()

    def line_modes(self) -> LineModes:
        try:
            attributes = termios.tcgetattr(self._descriptor)
        except (termios.error, ValueError):
            return LineModes()
        if attributes != self._attributes:
            self._attributes = attributes
            self._modes = self._decode(Attributes(*attributes))
        return self._modes

    def _decode(self, attributes: Attributes) -> LineModes:
        local = attributes.local
        canonical = bool(local & termios.ICANON)
        processes_output = bool(attributes.output & termios.OPOST)
        return LineModes(
            echo=bool(local & termios.ECHO),
            canonical=canonical,
            echo_newline=canonical and bool(local & termios.ECHONL),
            echo_controls=bool(local & termios.ECHOCTL),
            rubs_out=bool(local & termios.ECHOE),
            rubs_out_lines=bool(local & termios.ECHOKE),
            newline_after_kill=bool(local & termios.ECHOK),
            prints_erased=bool(local & termios.ECHOPRT),
            cr_to_newline=bool(attributes.input & termios.ICRNL),
            newline_to_cr=bool(attributes.input & termios.INLCR),
            ignores_cr=bool(attributes.input & termios.IGNCR),
            processes_output=processes_output,
            newline_as_crlf=processes_output and bool(attributes.output & termios.ONLCR),
            special=attributes.keys(_roles(attributes)),
            unusual=line_settings.unusual(attributes),
        )

    def settle_input(self) -> None:
        if self._slave is not None:
            wait_ready([self._slave], timeout=0)  # Linux finishes pending input before it answers

    def unread_input(self) -> int:
        if self._slave is None:
            return 0
        try:
            count = fcntl.ioctl(self._slave, termios.FIONREAD, bytes(4))
        except OSError:
            return 0
        return int.from_bytes(count, sys.byteorder)

    def holds_input(self) -> bool:
        if self._slave is None:
            return self._held_input
        return bool(wait_ready([self._slave], timeout=0)[0] or self.unread_input())

    def foreground(self, members: list[int]) -> list[int]:
        found = []
        for pid in members:
            with contextlib.suppress(OSError):
                if os.getpgid(pid) == os.tcgetpgrp(self._descriptor):
                    found.append(pid)
        return found

    def resize(self, size: Size) -> None:
        window = struct.pack("HHHH", size.rows, size.columns, 0, 0)
        fcntl.ioctl(self._descriptor, termios.TIOCSWINSZ, window)

    def program_exited(self) -> None:
        if self._slave is not None:
            self._held_input = self.holds_input()
            os.close(self._slave)
            self._slave = None

    def close(self) -> None:
        super().close()
        self.program_exited()


def _roles(attributes: Attributes) -> dict[int, str]:
    """Those of the special characters that are in force."""
    local = attributes.local
    roles: dict[int, str] = {}
    if local & termios.ICANON:
        roles |= {termios.VEOF: "eof", termios.VERASE: "erase", termios.VKILL: "kill"}
        if local & termios.IEXTEN:
            roles |= {termios.VWERASE: "word", termios.VLNEXT: "next"}
            if local & termios.ECHO:
                roles[termios.VREPRINT] = "reprint"
    if local & termios.ISIG:
        roles |= dict.fromkeys((termios.VINTR, termios.VQUIT, termios.VSUSP), "signal")
    if attributes.input & termios.IXON:
        roles |= {termios.VSTOP: "stop", termios.VSTART: "start"}
        if attributes.input & termios.IXANY:
            # The next key starts the output again, so no echo is ever kept back.
            roles[termios.VSTOP] = "start"
    return roles
