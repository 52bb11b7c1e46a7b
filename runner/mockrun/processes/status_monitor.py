"""Guessing what a program does from its processor time, where the system tells no more."""

import contextlib
import sys
import time
from collections.abc import Callable

import psutil

from mockrun.processes.activity import Activity, Look

QUIET = 0.03  # two ticks of the clock by which Windows counts processor time
# macOS and Windows call a process "running" even while all of its threads sleep.
STATUS_SHOWS_SLEEP = sys.platform == "linux"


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
        for pid in self._members():
            with contextlib.suppress(psutil.Error):
                process = psutil.Process(pid)
                statuses.add(process.status())
                times = process.cpu_times()
                used[pid] = round(times.user + times.system, 2)
        is_running = STATUS_SHOWS_SLEEP and psutil.STATUS_RUNNING in statuses
        if is_running or used != self._used:
            self._used = used
            self._ran_at = time.monotonic()
            self.wakeups += 1
        if time.monotonic() < self._ran_at + QUIET:
            return Look(Activity.BUSY, is_exact=False)
        if statuses == {psutil.STATUS_STOPPED}:
            return Look(Activity.STOPPED, is_exact=False)
        if self._has_terminal:
            return Look(Activity.LISTENING, is_exact=False)
        return Look(Activity.RESTING, is_exact=False)

    def close(self) -> None:
        """It holds nothing open."""
