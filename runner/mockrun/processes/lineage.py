"""Following a program's descendants where there is no subreaper, as on macOS and under qemu-user.

A new process is a descendant if its parent is one, if one of them led its session, or if it carries
the marker in its environment. Once seen it stays known. Only a process that sheds all three before
it is seen gets away.
"""

import contextlib
import os
import select
import signal
import sys

import psutil

from mockrun.processes.tree import Process

assert sys.platform != "win32"

MARKER = "MOCKRUN_LINEAGE"


class Lineage:
    """Make it before the program starts. What runs by then is no descendant, and is ignored."""

    def __init__(self) -> None:
        self.token = os.urandom(8).hex()
        self._judged = set(psutil.pids())
        self._members: dict[int, Process] = {}
        self._ever: set[int] = set()  # a session outlives its leader
        self._news = _News()

    @property
    def descriptors(self) -> list[int]:
        """Readable when it is time for a `scan`, on a system that tells."""
        return self._news.descriptors

    def add(self, pid: int) -> None:
        self._members[pid] = Process(pid)
        self._judged.add(pid)
        self._ever.add(pid)
        self._news.follow(pid)

    def scan(self) -> list[int]:
        """The living members."""
        self._news.clear()
        while self._take_in_new():
            pass
        return list(self._members)

    def _take_in_new(self) -> bool:
        """True if the members changed: a new or a dead one may have forked since this look."""
        dead = [pid for pid, process in self._members.items() if process.has_exited()]
        running = set(psutil.pids())
        new = running - self._judged
        self._judged = running
        self._ever -= new  # the number has been given out again
        for pid in dead:
            del self._members[pid]
        count = len(new)
        while found := {pid for pid in new if self._is_descendant(pid)}:
            for pid in found:
                self.add(pid)
            new -= found
        return bool(dead) or len(new) < count

    def _is_descendant(self, pid: int) -> bool:
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process.ppid() in self._members or os.getsid(pid) in self._ever:
                return True
            return process.environ().get(MARKER) == self.token
        return False

    def strays(self) -> list[int]:
        """The members, as of the last scan, that no walk down from this process would find."""
        known = {os.getpid(), *self._members}
        return [pid for pid, process in self._members.items() if process.parent() not in known]

    def kill(self) -> None:
        """All are stopped first: a parent killed while it forks would leave an unknown child."""
        stopped: set[int] = set()
        while running := set(self.scan()) - stopped:
            for pid in running:
                self._members[pid].send_signal(signal.SIGSTOP)
            stopped |= running
        for process in self._members.values():
            process.send_signal(signal.SIGKILL)

    def close(self) -> None:
        self._news.close()


class _News:
    """kqueue(2) tells that a process has forked or exited, but not which child it made."""

    def __init__(self) -> None:
        self.descriptors: list[int] = []
        if sys.platform == "darwin":
            self._queue = select.kqueue()
            self.descriptors.append(self._queue.fileno())

    def follow(self, pid: int) -> None:
        if sys.platform == "darwin":
            notes = select.KQ_NOTE_FORK | select.KQ_NOTE_EXIT
            event = select.kevent(
                pid, select.KQ_FILTER_PROC, select.KQ_EV_ADD | select.KQ_EV_CLEAR, notes
            )
            with contextlib.suppress(OSError):  # it has exited already
                self._queue.control([event], 0, 0)

    def clear(self) -> None:
        if sys.platform == "darwin":
            self._queue.control(None, 1024, 0)

    def close(self) -> None:
        if sys.platform == "darwin":
            self._queue.close()
