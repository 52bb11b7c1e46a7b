"""A program on a pseudoconsole (ConPTY, through pywinpty), relayed to the worker's socket."""

import codecs
import contextlib
import ctypes
import socket
import sys
import time
from collections.abc import Callable
from ctypes.wintypes import DWORD
from threading import Event, Lock, Thread
from typing import Any, TypeVar

import winpty

from mockrun import waits
from mockrun.model.scenario import Size
from mockrun.processes.messages import Launch
from mockrun.processes.readiness import wait_ready
from mockrun.processes.windows import win32, wine
from mockrun.processes.windows.command_line import program_and_rest
from mockrun.processes.windows.echo import EchoMarker
from mockrun.processes.windows.typed import ANSWER, ConsoleInput, TypedLines

assert sys.platform == "win32"

_BLOCK = 1 << 16
# pywinpty 2 takes a length, and keeps back what exceeds it.
_READ_ARGUMENTS = (_BLOCK,) if winpty.__version__.startswith("2.") else ()

Result = TypeVar("Result")


class ConsoleRelay:
    pid: int

    def __init__(
        self, size: Size, streams: list[socket.socket], members: Callable[[], list[int]]
    ) -> None:
        self._stream = streams[0]
        self._questions = streams[1]
        self._members = members
        try:
            self._pty: Any = winpty.PTY(size.columns, size.rows, backend=winpty.Backend.ConPTY)
        except winpty.WinptyError as error:
            raise OSError(f"no pseudoconsole could be opened ({error})") from error
        self._echo = EchoMarker()
        self._typed = TypedLines(self._echo, self._ask_console)
        self._quiet_since: float | None = None  # None while output is on its way
        self._exited_at: float | None = None
        self._no_more_output = Event()
        self._closed = Event()
        self._joining = Lock()  # held while the keeper is on the program's console

    def spawn(self, launch: Launch) -> None:
        # pywinpty joins the two with a space, and quotes nothing.
        program, rest = program_and_rest(launch.command_line)
        names = sorted(launch.env, key=str.upper)  # Windows wants them sorted
        variables = "".join(f"{name}={launch.env[name]}\0" for name in names)
        wine.lend_console_handles()
        try:
            self._pty.spawn(program, cmdline=rest or None, cwd=launch.cwd, env=variables)
        except winpty.WinptyError as error:
            raise OSError(str(error)) from error
        self.pid = self._pty.pid
        # pywinpty's own handle goes with a hang-up.
        rights = win32.SYNCHRONIZE | win32.PROCESS_QUERY_INFORMATION
        self._process = win32.OpenProcess(rights, False, self.pid)
        for task in (self._relay_output, self._relay_input, self._answer_questions):
            Thread(target=task, daemon=True).start()

    def exit_code(self) -> int | None:
        return win32.exit_code(self._process)

    def is_drained(self, is_last: bool) -> bool:
        now = time.monotonic()
        quiet_since = self._quiet_since  # another thread sets it
        self._exited_at = self._exited_at or now
        is_quiet = (
            quiet_since is not None
            and now - max(quiet_since, self._exited_at) >= waits.CONSOLE_QUIET
        )
        if is_last and is_quiet:
            self._no_more_output.set()
        if self._closed.is_set():
            return True
        return not is_last and (is_quiet or now - self._exited_at >= waits.CONSOLE_DRAIN)

    def resize(self, size: Size) -> None:
        with contextlib.suppress(winpty.WinptyError):  # the console has gone with its last program
            if self._pty:
                self._pty.set_size(size.columns, size.rows)

    def interrupt(self) -> None:
        self._on_console(_send_ctrl_c)

    def _relay_output(self) -> None:
        with contextlib.suppress(OSError):
            while not (self._closed.is_set() or self._no_more_output.is_set()):
                if text := self._read():
                    self._quiet_since = None
                    self._typed.review()
                    self._stream.sendall(self._echo.mark(text.encode(errors="replace")))
                    continue
                self._quiet_since = self._quiet_since or time.monotonic()
                if time.monotonic() - self._quiet_since >= waits.CONSOLE_QUIET:
                    self._stream.sendall(self._echo.release())
                time.sleep(waits.WINDOWS_OUTPUT_POLL)
            self._stream.sendall(self._echo.release())
            self._stream.shutdown(socket.SHUT_WR)
        self._closed.wait()
        if self.exit_code() is None or self._members():
            with self._joining:
                self._pty = None  # dropping it closes the pseudoconsole: that is the hang-up

    def _read(self) -> str:
        """Nothing could end a blocking read. pywinpty's "EOF" only says that nothing is there."""
        try:
            return str(self._pty.read(*_READ_ARGUMENTS, blocking=False))
        except winpty.WinptyError:
            return ""

    def _relay_input(self) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        with contextlib.suppress(OSError):
            while data := self._next_input():
                if text := self._typed.add(decoder.decode(data)):
                    with contextlib.suppress(winpty.WinptyError):
                        self._pty.write(text)
        self._closed.set()

    def _next_input(self) -> bytes:
        while self._typed.are_undecided:
            if wait_ready([self._stream.fileno()], timeout=waits.CONSOLE_INPUT_POLL)[0]:
                break
            self._typed.review()
        return self._stream.recv(_BLOCK)

    def _answer_questions(self) -> None:
        """The worker sends a byte to learn the console's mode, and whether input waits in it."""
        with contextlib.suppress(OSError):
            while self._questions.recv(1):
                self._questions.sendall(ANSWER.pack(*self._ask_console()))

    def _ask_console(self) -> ConsoleInput:
        return self._on_console(_console_input) or ConsoleInput()

    def _on_console(self, action: Callable[[], Result]) -> Result | None:
        """Only a process on the console can use it, so the keeper joins it for a moment."""
        clients = [self.pid] if self.exit_code() is None else self._members()
        with self._joining:
            for pid in clients:
                with contextlib.suppress(OSError):
                    win32.FreeConsole()
                    win32.AttachConsole(pid)
                    try:
                        return action()
                    finally:
                        win32.FreeConsole()  # at once, or closing the console would end us too
        return None


def _console_input() -> ConsoleInput:
    keyboard = win32.open_device("CONIN$")
    try:
        mode = DWORD()
        waiting = DWORD()
        win32.GetNumberOfConsoleInputEvents(keyboard, ctypes.byref(waiting))
        win32.GetConsoleMode(keyboard, ctypes.byref(mode))
        return ConsoleInput(mode.value, waiting.value)
    finally:
        win32.CloseHandle(keyboard)


def _send_ctrl_c() -> None:
    win32.SetConsoleCtrlHandler(None, True)  # the keeper is on the console too
    win32.GenerateConsoleCtrlEvent(win32.CTRL_C_EVENT, 0)
