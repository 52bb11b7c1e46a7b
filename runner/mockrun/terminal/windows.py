"""Pipes and consoles on Windows: sockets, which the keeper relays."""

import codecs
import socket

from mockrun.model.problem import StepFailed
from mockrun.model.scenario import Size
from mockrun.processes.channel import Channel
from mockrun.processes.messages import Resize
from mockrun.processes.windows.echo import Unmarker
from mockrun.vt.echo import LineDiscipline, LineModes

_MOST_AT_ONCE = 1 << 16


class RelayedPipe:
    def __init__(self, descriptor: int) -> None:
        self._socket = socket.socket(fileno=descriptor)
        self._socket.setblocking(False)

    def fileno(self) -> int:
        return self._socket.fileno()

    def read(self) -> bytes | None:
        try:
            return self._socket.recv(_MOST_AT_ONCE) or None
        except BlockingIOError:
            return b""
        except OSError:
            return None

    def write(self, data: bytes | memoryview) -> int | None:
        try:
            return self._socket.send(data)
        except BlockingIOError:
            return 0
        except OSError:
            return None

    def close(self) -> None:
        self._socket.close()


class RelayedConsole(RelayedPipe):
    """The keeper finds the console's echo, so to the keyboard this is always a raw terminal."""

    def __init__(self, descriptor: int, keeper: Channel) -> None:
        super().__init__(descriptor)
        self._keeper = keeper
        self._unmarker = Unmarker()
        self._unfinished = b""  # the first bytes of a character
        self._has_refused = False

    def write(self, data: bytes | memoryview) -> int | None:
        if self._has_refused:
            # The keyboard offers the same again, and drops it when nobody takes it.
            self._has_refused = False
            return None
        text = self._unfinished + bytes(data)
        if not is_console_text(text, final=False):
            self._has_refused = True
            raise StepFailed(
                "A Windows console takes text, and this input is not UTF-8.",
                'Use "run" for other bytes.',
            )
        count = super().write(data)
        sent = text[: len(self._unfinished) + (count or 0)]
        self._unfinished = sent[codecs.utf_8_decode(sent)[1] :]
        return count

    def views(self, data: bytes) -> tuple[bytes, list[bytes]]:
        return self._unmarker.views(data)

    def line_discipline(self) -> LineDiscipline:
        return LineDiscipline()

    def line_modes(self) -> LineModes:
        return LineModes()

    def settle_input(self) -> None:
        """The keeper passes it on at once."""

    def unread_input(self) -> int:
        return 0

    def holds_input(self) -> bool:
        return False

    def foreground(self, members: list[int]) -> list[int]:
        return members  # a console sends Ctrl-C to all of its processes

    def resize(self, size: Size) -> None:
        self._keeper.send(Resize(size))

    def program_exited(self) -> None:
        """The keeper ends the output."""


def is_console_text(data: bytes, final: bool = True) -> bool:
    try:
        codecs.utf_8_decode(data, "strict", final)
    except UnicodeDecodeError:
        return False
    return True
