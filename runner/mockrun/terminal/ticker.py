"""Calling a function ten times a second, even from inside a regex. Only a signal handler gets through to one."""

import contextlib
import signal
import sys
from collections.abc import Callable, Iterator

_INTERVAL = 0.1

if sys.platform == "win32":
    import ctypes
    from ctypes.wintypes import HANDLE

    from mockrun.processes.windows import win32

    _SIGNAL = signal.SIGTERM  # no other process can send it here

    @contextlib.contextmanager
    def _timer() -> Iterator[None]:
        # A regex holds the GIL, so the callback is Python's own C function, which marks a signal without it.
        timer, period = HANDLE(), int(_INTERVAL * 1000)
        callback = ctypes.cast(ctypes.pythonapi.PyErr_SetInterruptEx, ctypes.c_void_p)
        win32.CreateTimerQueueTimer(
            ctypes.byref(timer), None, callback, int(_SIGNAL), period, period, 0
        )
        try:
            yield
        finally:
            win32.DeleteTimerQueueTimer(
                None, timer, win32.INVALID_HANDLE_VALUE
            )  # waits for a running callback

else:
    _SIGNAL = signal.SIGVTALRM

    @contextlib.contextmanager
    def _timer() -> Iterator[None]:
        signal.setitimer(signal.ITIMER_VIRTUAL, _INTERVAL, _INTERVAL)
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
