"""Deciding which typed lines the console will echo. That depends on its mode when they are read."""

import struct
import time
from collections.abc import Callable
from threading import Lock
from typing import NamedTuple

from mockrun import waits
from mockrun.processes.windows.echo import EchoMarker, echoed_lines

# See SetConsoleMode in the API reference.
ENABLE_LINE_INPUT = 0x2
ENABLE_ECHO_INPUT = 0x4
ENABLE_VIRTUAL_TERMINAL_INPUT = 0x200
ANSWER = struct.Struct("II")  # a ConsoleInput, on its way from the keeper to the worker


class ConsoleInput(NamedTuple):
    """The default is a new console. It also stands for one that cannot be asked."""

    mode: int = ENABLE_LINE_INPUT | ENABLE_ECHO_INPUT
    waiting: int = 0  # events that the program has not read

    @property
    def reads_lines(self) -> bool:
        return bool(self.mode & ENABLE_LINE_INPUT)

    @property
    def echoes(self) -> bool:
        return self.reads_lines and bool(self.mode & ENABLE_ECHO_INPUT)

    @property
    def takes_newlines(self) -> bool:
        """conhost drops LF unless VT input is on, and only CR ends a line. See its stream.cpp."""
        return bool(self.mode & ENABLE_VIRTUAL_TERMINAL_INPUT) and not self.reads_lines


class TypedLines:
    def __init__(self, marker: EchoMarker, ask: Callable[[], ConsoleInput]) -> None:
        self._marker = marker
        self._ask = ask
        self._unread: list[bytes] = []  # typed with the echo off
        self._typed_at = 0.0
        self._were_left_waiting = False
        self._ended_in_cr = False
        self._lock = Lock()

    @property
    def are_undecided(self) -> bool:
        return bool(self._unread)

    def add(self, text: str) -> str:
        """Returns what to write to the console, so that a newline ends a line."""
        follows_cr = self._ended_in_cr
        self._ended_in_cr = text.endswith("\r")
        # The console may be waiting for the reply to a query, and cannot be asked till then.
        if "\n" not in text and not echoed_lines(text):
            return text
        self.review()
        with self._lock:
            console = self._ask()
            if not console.takes_newlines:
                if follows_cr:
                    text = text.removeprefix("\n")
                text = text.replace("\r\n", "\r").replace("\n", "\r")
            if console.echoes:
                self._marker.expect(echoed_lines(text))
            else:
                self._unread += echoed_lines(text)
                self._typed_at = time.monotonic()
        return text

    def review(self) -> None:
        """Input that waits in the console is echoed after all if the program turns to line mode."""
        with self._lock:
            if not self._unread or time.monotonic() < self._typed_at + waits.DELIVERY:
                return
            console = self._ask()
            if console.waiting and not console.echoes:
                self._were_left_waiting = True
                return
            if console.echoes and self._were_left_waiting:
                self._marker.expect(self._unread)
            self._unread = []
            self._were_left_waiting = False
