"""Pipes and consoles on Windows: sockets, which the keeper relays."""

import codecs
import socket
import time

from mockrun import waits
from mockrun.model.problem import StepFailed
from mockrun.model.scenario import Size
from mockrun.processes.channel import Channel
from mockrun.processes.messages import Interrupt, Resize
from mockrun.processes.windows.echo import Unmarker
from mockrun.processes.windows.typed import ANSWER, ConsoleInput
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


class _NoEcho(LineDiscipline):
    """The keeper finds the console's echo, so the keyboard has none to wait for."""

    def type(self, data: bytes, modes: LineModes) -> bytes:
        return b""


class _ConsoleState:
    """What the keeper last said of the console.

    Nothing waits for its answer: a console that has sent a query answers nobody before the worker
    has replied.
    """

    def __init__(self, questions: RelayedPipe) -> None:
        self.input = ConsoleInput()
        self._questions = questions
        self._is_asked = False
        self._is_outdated = False  # the answer that is on its way
        self._fresh_until = 0.0

    def outdate(self) -> None:
        self._is_outdated = self._is_asked
        self._fresh_until = 0.0

    def refresh(self) -> bool:
        """True if `input` is up to date. Otherwise a later call finds the answer."""
        answer = self._questions.read()
        if answer is None:
            return True
        if answer:
            self.input = ConsoleInput(*ANSWER.unpack(answer))
            if not self._is_outdated:
                self._fresh_until = time.monotonic() + waits.CONSOLE_ANSWER
            self._is_asked = False
            self._is_outdated = False
        if time.monotonic() < self._fresh_until:
            return True
        if not self._is_asked:
            self._is_asked = bool(self._questions.write(b"?"))
        return False

    def close(self) -> None:
        self._questions.close()


class RelayedConsole(RelayedPipe):
    def __init__(self, descriptor: int, questions: int, keeper: Channel) -> None:
        super().__init__(descriptor)
        self._keeper = keeper
        self._state = _ConsoleState(RelayedPipe(questions))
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
        self._state.outdate()
        count = super().write(data)
        sent = text[: len(self._unfinished) + (count or 0)]
        self._unfinished = sent[codecs.utf_8_decode(sent)[1] :]
        return count

    def views(self, data: bytes) -> tuple[bytes, list[bytes]]:
        return self._unmarker.views(data)

    def line_discipline(self) -> LineDiscipline:
        return _NoEcho()

    def line_modes(self) -> LineModes:
        """As they were when input last waited for its turn."""
        console = self._state.input
        return LineModes(echo=console.echoes, canonical=console.reads_lines, echoes_on_reading=True)

    def settle_input(self) -> None:
        """The keeper passes it on at once."""

    def unread_input(self) -> int:
        """Until the keeper has answered, input counts as unread, so the caller asks again."""
        if not self._state.refresh():
            return 1
        return self._state.input.waiting

    def holds_input(self) -> bool:
        return False

    def foreground(self, members: list[int]) -> list[int]:
        return members  # a console sends Ctrl-C to all of its processes

    def resize(self, size: Size) -> None:
        self._keeper.send(Resize(size))

    def interrupt(self) -> None:
        """Unlike the key, this also reaches a program that reads key by key."""
        self._keeper.send(Interrupt())

    def program_exited(self) -> None:
        """The keeper ends the output."""

    def close(self) -> None:
        super().close()
        self._state.close()


def is_console_text(data: bytes, final: bool = True) -> bool:
    try:
        codecs.utf_8_decode(data, "strict", final)
    except UnicodeDecodeError:
        return False
    return True
