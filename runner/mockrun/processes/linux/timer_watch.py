"""Following, in the keeper, the timers that send a signal. /proc does not show whether one is set.

See alarm(2), setitimer(2) and timer_settime(2). A timer counts until it is cancelled, or its
process ends: it may repeat.
"""

import sys
from collections.abc import Callable

from mockrun.isolation.linux import calls, kernel, memory
from mockrun.isolation.linux.calling_thread import CallingThread
from mockrun.isolation.linux.seccomp import CallRequest
from mockrun.processes.messages import TimersSet

assert sys.platform == "linux"

TIMER_CALLS = {call.number(kernel.MACHINE): call for call in calls.TIMERS}
_ITIMER_REAL = 0  # the timer that alarm sets
_TIME_SIZE = 16  # a setting is two times: the interval, and then the time until it fires


class TimerWatch:
    def __init__(self, tell: Callable[[TimersSet], None]) -> None:
        self._tell = tell
        self._set: set[tuple[int, str, int]] = set()  # a process, a kind of timer, and its number

    def note_call(self, request: CallRequest) -> None:
        """Before the call is made, so the worker hears of a timer before the program can sleep."""
        call = TIMER_CALLS[request.number]
        pid = CallingThread(request.thread).name_and_pid()[1]
        first = request.arguments[0] & 0xFFFFFFFF
        if call is calls.ALARM:
            timer, is_set = (pid, calls.SETITIMER.name, _ITIMER_REAL), first != 0
        else:
            timer = (pid, call.name, first)
            is_set = _has_a_time(request.thread, request.arguments[call.extra])
        self._change_to(self._set | {timer} if is_set else self._set - {timer})

    def forget(self, pid: int) -> None:
        if self._set:
            self._change_to({timer for timer in self._set if timer[0] != pid})

    def _change_to(self, timers: set[tuple[int, str, int]]) -> None:
        if bool(timers) != bool(self._set):
            self._tell(TimersSet(bool(timers)))
        self._set = timers


def _has_a_time(thread: int, setting: int) -> bool:
    try:
        return memory.read(thread, setting + _TIME_SIZE, _TIME_SIZE) != bytes(_TIME_SIZE)
    except (OSError, OverflowError):
        return True
