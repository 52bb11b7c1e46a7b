"""Which terminals a scenario may use. See pts(4).

A terminal is the scenario's if its worker, or a process below that, holds the master side. Any
other is the person's: what is written there appears in their window, and a read takes their keys.
"""

import contextlib
import errno
import os
import re
import sys
from collections.abc import Iterator

from mockrun.isolation.linux.calling_thread import CallingThread
from mockrun.isolation.policy import Policy, Ruling

assert sys.platform == "linux"

FOLDER = "/dev/pts"
MASTERS = ("/dev/ptmx", "/dev/pts/ptmx")
PATH = re.compile(r"/dev/(pts/|tty)\d+")


def judge(policy: Policy, worker: int, path: str, thread: int) -> Ruling | None:
    if policy.is_given(path) or not os.path.exists(path):
        return None
    # The likeliest come first. This keeper holds a new terminal until its program has started.
    for pid in (os.getpid(), worker, thread):
        if path in held_by(pid):
            return None
    if any(path in held_by(pid) for pid in _descendants(worker)):
        return None
    return policy.refusal(errno.EACCES, path, "terminal") if os.path.exists(path) else None


def held_by(pid: int) -> Iterator[str]:
    for descriptor in CallingThread(pid).descriptors():
        if path := of_master(pid, descriptor):
            yield path


def of_master(pid: int, descriptor: int) -> str | None:
    holder = CallingThread(pid)
    if holder.file(descriptor) not in MASTERS:
        return None
    number = holder.detail_of_file(descriptor, "tty-index")
    return None if number is None else f"{FOLDER}/{number}"


def _descendants(pid: int) -> list[int]:
    import psutil  # most runs never get here

    with contextlib.suppress(psutil.Error):
        return [each.pid for each in psutil.Process(pid).children(recursive=True)]
    return []
