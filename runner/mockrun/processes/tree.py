"""Looking at processes. A zombie is dead: it has exited and only waits to be reaped."""

import contextlib
import os
import sys
from typing import TYPE_CHECKING

from mockrun import lazy

if TYPE_CHECKING:
    import psutil
else:
    psutil = lazy.Module("psutil")

_HAS_CHILDREN_FILE = sys.platform == "linux" and os.path.exists(
    f"/proc/self/task/{os.getpid()}/children"
)


def children(pid: int) -> list[int]:
    if not _HAS_CHILDREN_FILE:  # psutil reads every process on the machine to answer
        with contextlib.suppress(psutil.Error):
            return [child.pid for child in psutil.Process(pid).children()]
        return []
    found: list[int] = []
    with contextlib.suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            with (
                contextlib.suppress(OSError),
                open(f"/proc/{pid}/task/{thread}/children", "rb", 0) as listing,
            ):
                found += map(int, listing.read().split())
    return found


def with_descendants(pids: list[int]) -> list[int]:
    found = list(pids)
    for pid in found:
        found += children(pid)
    return found


class Process:
    """One process, never a later one that was given the same PID."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        try:
            self._process: psutil.Process | None = psutil.Process(pid)
        except (psutil.Error, OverflowError):
            self._process = None

    def __str__(self) -> str:
        names = self.names()
        if names:
            return f"{names[0]} (PID {self.pid})"
        return f"The process with PID {self.pid}"

    def has_exited(self) -> bool:
        if self._process is None:
            return True
        try:
            if not self._process.is_running():
                return True
            # A process whose first thread has ended shows as a zombie while its other threads run.
            is_zombie = self._process.status() in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD)
            return is_zombie and self._process.num_threads() <= 1
        except psutil.NoSuchProcess:
            return True
        except psutil.AccessDenied:
            return False

    def names(self) -> list[str]:
        """What a person may call it: the system's name for it, then its first word."""
        with contextlib.suppress(psutil.Error, OSError):
            if self._process:
                return [
                    self._process.name(),
                    *(os.path.basename(word) for word in self._process.cmdline()[:1]),
                ]
        return []

    def parent(self) -> int | None:
        with contextlib.suppress(psutil.Error):
            if self._process:
                return self._process.ppid()
        return None

    def send_signal(self, number: int) -> bool:
        with contextlib.suppress(psutil.Error):
            if self._process:
                self._process.send_signal(number)
                return True
        return False
