"""Whether the calling test has threads or processes that could act while a step waits."""

import os
import sys
import threading

from mockrun.pool.remote import LISTENER_THREAD
from mockrun.processes.tree import children


def has_company() -> bool:
    if sys.platform != "linux":
        return True  # only there is the answer used, and quick to find
    if sum(thread.name != LISTENER_THREAD for thread in threading.enumerate()) > 1:
        return True
    return not all(map(_is_worker, children(os.getpid())))


def _is_worker(pid: int) -> bool:
    try:
        with open(f"/proc/{pid}/cmdline", "rb", buffering=0) as words:
            return b"mockrun.pool.worker" in words.read()
    except OSError:
        return False
