"""Deciding which typed lines the console will echo. That depends on its mode when they are read, not typed."""

import contextlib
import ctypes
import sys
import time
from collections.abc import Callable
from ctypes.wintypes import DWORD
from threading import Lock

from mockrun.processes.windows import win32
from mockrun.processes.windows.echo import EchoMarker, echoed_lines

assert sys.platform == "win32"

_DELIVERY = 0.05  # by then, a program that was waiting for input has taken it


class TypedLines:
    def __init__(self, marker: EchoMarker, clients: Callable[[], list[int]]) -> None:
        self._marker, self._clients = marker, clients
        self._unread: list[bytes] = []  # typed with the echo off
        self._typed_at = 0.0
        self._were_left_waiting = False
        self._lock = Lock()

    @property
    def are_undecided(self) -> bool:
        return bool(self._unread)

    def add(self, text: str) -> None:
        # Replies to queries hold no lines. The console may be waiting for one, and cannot be asked till then.
        if not (lines := echoed_lines(text)):
            return
        self.review()
        with self._lock:
            # If the console cannot be asked, await the echo: one that is overlooked could pass a step.
            if (self._ask() or (True, 0))[0]:
                self._marker.expect(lines)
            else:
                self._unread += lines
                self._typed_at = time.monotonic()

    def review(self) -> None:
        """Input that waits in the console is echoed after all, if the program turns to line mode."""
        with self._lock:
            if not self._unread or time.monotonic() < self._typed_at + _DELIVERY:
                return
            echoes, waiting = self._ask() or (True, 0)
            if waiting and not echoes:
                self._were_left_waiting = True
                return
            if echoes and self._were_left_waiting:
                self._marker.expect(self._unread)
            self._unread, self._were_left_waiting = [], False

    def _ask(self) -> tuple[bool, int] | None:
        """Whether the console echoes, and how many events wait in it. Only a process on the console can ask."""
        wanted, mode, waiting = win32.ENABLE_ECHO_INPUT | win32.ENABLE_LINE_INPUT, DWORD(), DWORD()
        win32.FreeConsole()
        for pid in self._clients():
            with contextlib.suppress(OSError), contextlib.ExitStack() as undo:
                win32.AttachConsole(pid)
                undo.callback(win32.FreeConsole)  # at once, or closing the console would end us too
                keyboard = win32.open_device("CONIN$")
                undo.callback(win32.CloseHandle, keyboard)
                win32.GetNumberOfConsoleInputEvents(keyboard, ctypes.byref(waiting))
                win32.GetConsoleMode(keyboard, ctypes.byref(mode))
                return mode.value & wanted == wanted, waiting.value
        return None
