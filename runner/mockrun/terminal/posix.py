"""Pipes and pseudo-terminals on Linux and macOS."""

import contextlib
import fcntl
import os
import struct
import sys
import termios
from typing import Any

from mockrun.model.scenario import Size
from mockrun.processes.readiness import wait_ready
from mockrun.vt.echo import LineModes

assert sys.platform != "win32"

_MOST_AT_ONCE = 1 << 16
_LONGEST_LINE = 4095 if sys.platform == "linux" else 1023
_DISABLED = 0 if sys.platform == "linux" else 0xFF


class Pipe:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        os.set_blocking(descriptor, False)

    def fileno(self) -> int:
        return self._descriptor

    def read(self) -> bytes | None:
        chunks, size = [], 0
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
    """The slave is held open until the program is reaped: else the end of output can overtake the last of it."""

    def __init__(self, master: int, slave: int) -> None:
        super().__init__(master)
        self._slave: int | None = slave
        self._held_input = False
        self._known: tuple[object, LineModes] = (None, LineModes())

    def _read_once(self) -> bytes | None:
        chunk = super()._read_once()
        return (
            super()._read_once() if chunk is None else chunk
        )  # Linux can report the end one read too soon

    def views(self, data: bytes) -> tuple[bytes, list[bytes]]:
        return data, [data]

    def line_modes(self) -> LineModes:
        try:
            attributes = termios.tcgetattr(self._descriptor)
        except (termios.error, ValueError):
            return LineModes()
        if attributes != self._known[0]:
            self._known = (attributes, _line_modes(attributes))
        return self._known[1]

    def settle_input(self) -> None:
        if self._slave is not None:
            wait_ready([self._slave], timeout=0)  # Linux finishes pending input before it answers

    def unread_input(self) -> int:
        if self._slave is None:
            return 0
        try:
            return int.from_bytes(
                fcntl.ioctl(self._slave, termios.FIONREAD, bytes(4)), sys.byteorder
            )
        except OSError:
            return 0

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
        fcntl.ioctl(
            self._descriptor, termios.TIOCSWINSZ, struct.pack("HHHH", size.rows, size.columns, 0, 0)
        )

    def program_exited(self) -> None:
        if self._slave is not None:
            self._held_input = self.holds_input()
            os.close(self._slave)
            self._slave = None

    def close(self) -> None:
        super().close()
        self.program_exited()


def _line_modes(attributes: list[Any]) -> LineModes:
    inputs, outputs, _, local, _, _, characters = attributes
    canonical = bool(local & termios.ICANON)
    roles = (
        (canonical, {termios.VEOF: "eof", termios.VERASE: "erase", termios.VKILL: "kill"}),
        (canonical and local & termios.IEXTEN, {termios.VWERASE: "word", termios.VLNEXT: "next"}),
        (
            canonical and local & termios.IEXTEN and local & termios.ECHO,
            {termios.VREPRINT: "reprint"},
        ),
        (
            local & termios.ISIG,
            {termios.VINTR: "signal", termios.VQUIT: "signal", termios.VSUSP: "signal"},
        ),
        (inputs & termios.IXON, {termios.VSTOP: "stop", termios.VSTART: "start"}),
    )
    codes = [each if isinstance(each, int) else each[0] for each in characters]
    special = [
        (codes[index], role) for active, named in roles if active for index, role in named.items()
    ]
    return LineModes(
        echo=bool(local & termios.ECHO),
        canonical=canonical,
        echo_newline=bool(local & termios.ECHONL),
        echo_controls=bool(local & termios.ECHOCTL),
        rubs_out=bool(local & termios.ECHOE),
        rubs_out_lines=bool(local & termios.ECHOKE),
        newline_after_kill=bool(local & termios.ECHOK),
        prints_erased=bool(local & termios.ECHOPRT),
        cr_to_newline=bool(inputs & termios.ICRNL),
        newline_to_cr=bool(inputs & termios.INLCR),
        ignores_cr=bool(inputs & termios.IGNCR),
        newline_as_crlf=bool(outputs & termios.OPOST and outputs & termios.ONLCR),
        special=tuple(pair for pair in special if pair[0] != _DISABLED),
        longest_line=_LONGEST_LINE,
    )
