"""Guessing what a program does from its processor time, where the system tells no more."""

import contextlib
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from mockrun import lazy, waits
from mockrun.processes.activity import Activity, Look

if sys.platform == "darwin":
    from mockrun.processes import xnu_tasks

if TYPE_CHECKING:
    import psutil
else:
    psutil = lazy.Module("psutil")


class StatusMonitor:
    def __init__(self, members: Callable[[], list[int]], has_terminal: bool) -> None:
        self.wakeups = 0
        self.starved = 0.0
        self._members = members
        self._has_terminal = has_terminal
        self._used: dict[int, float] = {}
        self._ran_at = time.monotonic()

    def look(self) -> Look:
        used = {}
        statuses = set()
        can_run = False
        members = self._members()
        for pid in members:
            with contextlib.suppress(psutil.Error):
                process = psutil.Process(pid)
                status = process.status()
                statuses.add(status)
                can_run |= _can_run(pid, status)
                times = process.cpu_times()
                used[pid] = round(times.user + times.system, 2)
        if can_run or used != self._used:
            self._used = used
            self._ran_at = time.monotonic()
            self.wakeups += 1
        awaits_its_exit_status = not members or statuses == {psutil.STATUS_ZOMBIE}
        if awaits_its_exit_status or time.monotonic() < self._ran_at + waits.PROCESSOR_CLOCK:
            return Look(Activity.BUSY, is_exact=False)
        if statuses == {psutil.STATUS_STOPPED}:
            return Look(Activity.STOPPED, is_exact=False)
        if self._has_terminal:
            return Look(Activity.LISTENING, is_exact=False)
        return Look(Activity.RESTING, is_exact=False)

    def close(self) -> None:
        """It holds nothing open."""


def _can_run(pid: int, status: str) -> bool:
    """On a loaded machine, a program with work to do may get no processor time for a while.

    macOS and Windows call a process "running" even while all of its threads sleep.
    """
    if sys.platform == "darwin":
        return xnu_tasks.runnable_threads(pid) > 0
    return sys.platform == "linux" and status == psutil.STATUS_RUNNING
