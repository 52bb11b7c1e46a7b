"""Being the parent of last resort, and killing until no child is left."""

import contextlib
import os
import signal
import sys
import time
from collections.abc import Collection

from mockrun import waits
from mockrun.processes.tree import Process, children


def adopt_orphans() -> bool:
    """Make whatever a descendant leaves behind this process's child. False if the system cannot."""
    if sys.platform == "linux":
        from mockrun.isolation.linux import kernel

        with contextlib.suppress(OSError):  # qemu-user refuses it
            kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)
            return True
    return False


def news_of_children() -> tuple[list[tuple[int, int]], bool]:
    """The PID and wait status of all that waitpid has to tell of, and whether any child is left."""
    if sys.platform == "win32":
        raise NotImplementedError("Windows has no waitpid for any child")
    news = []
    try:
        while (found := os.waitpid(-1, os.WNOHANG))[0]:
            news.append(found)
    except ChildProcessError:
        return news, False
    return news, True


def kill_adopted(spare: Collection[int]) -> None:
    """After a keeper or worker was killed: end what it left to this process."""
    if sys.platform == "win32":
        return  # the job object has done it
    deadline = time.monotonic() + waits.ADOPTED
    while time.monotonic() < deadline:
        adopted = [pid for pid in children(os.getpid()) if pid not in spare]
        if not adopted:
            return
        for pid in adopted:
            # A child's PID cannot be reused before its parent, this process, has reaped it.
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, os.WNOHANG)
        time.sleep(waits.REAPING_POLL)


def living(pids: list[int]) -> list[Process]:
    return [process for process in map(Process, pids) if not process.has_exited()]
