"""Calling a function ten times a second, even inside a regex, which only a signal interrupts."""

import contextlib
import signal
import sys
from collections.abc import Callable, Iterator

from mockrun import waits

if sys.platform == "win32":
    import ctypes
    from ctypes.wintypes import HANDLE

    from mockrun.processes.windows import win32

    _SIGNAL = signal.SIGTERM  # no other process can send it here

    @contextlib.contextmanager
    def _timer() -> Iterator[None]:
        # A regex holds the GIL. This C function of Python's own marks a signal without it.
        timer = HANDLE()
        period = int(waits.REGEX_TICK * 1000)
        callback = ctypes.cast(ctypes.pythonapi.PyErr_SetInterruptEx, ctypes.c_void_p)
        win32.CreateTimerQueueTimer(
            ctypes.byref(timer), None, callback, int(_SIGNAL), period, period, 0
        )
        try:
            yield
        finally:
            # This waits for a callback that is running.
            win32.DeleteTimerQueueTimer(None, timer, win32.INVALID_HANDLE_VALUE)

else:
    _SIGNAL = signal.SIGVTALRM

    @contextlib.contextmanager
    def _timer() -> Iterator[None]:
        signal.setitimer(signal.ITIMER_VIRTUAL, waits.REGEX_TICK, waits.REGEX_TICK)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)


@contextlib.contextmanager
def ticking(tick: Callable[[], None]) -> Iterator[None]:
    before = signal.signal(_SIGNAL, lambda *_: tick())
    try:
        with _timer():
            yield
    finally:
        signal.signal(_SIGNAL, before)
