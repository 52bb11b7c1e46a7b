"""Which processes a scenario may signal.

1. A process is the scenario's if it descends from a keeper of its worker, or is traced by one.
2. A signal to any other is refused. It is only a note if that is another scenario's process.
3. A process group lies in one session, and each program has a session of its own. So any member
   shows whose the group is.
4. Asking for a file's signals to be sent to a process, and tracing it, count as signals to it.
"""

import contextlib
import errno
import os
import struct
import sys

from mockrun.isolation.linux import calls, memory
from mockrun.isolation.linux.attempts import Arguments, signed
from mockrun.isolation.linux.calling_thread import CallingThread, Status, status_of
from mockrun.isolation.linux.calls import Call
from mockrun.isolation.policy import KEEPER_NAME, Owner, Policy, Ruling

assert sys.platform == "linux"

_EVERY_PROCESS = -1
_F_OWNER_PGRP = 2
_OWNER = struct.Struct("=ii")  # struct f_owner_ex


def judge(
    policy: Policy, worker: int, call: Call, thread: int, arguments: Arguments
) -> Ruling | None:
    target = _target(call, thread, arguments)
    is_by_descriptor = call.name == "pidfd_send_signal"
    if target == 0 or (CallingThread(thread).has_own_namespace("pid") and not is_by_descriptor):
        return None
    if target == _EVERY_PROCESS and call.name == "kill":
        return policy.refusal(errno.EPERM, "every process", "process")
    pid = target if target > 0 else _member_of_group(-target)
    owner = _owner(pid, worker) if pid else None
    if owner is None:
        # Not left to the kernel: by then, the number could be another's.
        return Ruling(errno.ESRCH, "silent", "")
    if owner == "scenario":
        return None
    name, pid = CallingThread(pid).name_and_pid()
    if owner == "neighbour":
        return Ruling(errno.EPERM, "note", f"{name} (PID {pid})", "neighbour_process")
    return policy.refusal(errno.EPERM, f"{name} (PID {pid})", "process")


def _target(call: Call, thread: int, arguments: Arguments) -> int:
    """As kill(2) takes it: a group is negative. 0 if it cannot be anyone else's."""
    first, second, third = map(signed, arguments[:3])
    if call.name == "kill":
        return first
    if call.name == "pidfd_send_signal":
        caller = CallingThread(thread)
        folder = caller.file(first).removeprefix("/proc/")  # a process's folder serves too
        if folder.isdigit():
            return int(folder)
        return max(caller.detail_of_file(first, "Pid") or 0, 0)
    if call is calls.PTRACE:
        return 0 if first == calls.PTRACE_TRACEME else max(second, 0)
    if call.name == "ioctl":
        return int.from_bytes(memory.read(thread, arguments[2], 4), sys.byteorder, signed=True)
    if call.name == "fcntl" and second == calls.F_SETOWN_EX:
        kind, number = _OWNER.unpack(memory.read(thread, arguments[2], 8).ljust(8, b"\0"))
        return int(-number if kind == _F_OWNER_PGRP else number)
    if call.name == "fcntl":
        return third
    return max(first, 0)


def _member_of_group(group: int) -> int:
    """0 if it has none. Its leader may have ended."""
    with contextlib.suppress(OSError):
        if os.getpgid(group) == group:
            return group
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            if os.getpgid(int(name)) == group:
                return int(name)
    return 0


def _owner(pid: int, worker: int) -> Owner | None:
    """None if there is no such process."""
    try:
        target = status_of(pid)
    except OSError:
        return "stranger" if _exists(pid) else None  # /proc can hide other people's
    if target.tracer == os.getpid():
        return "scenario"
    above = _ancestors(pid)
    with contextlib.suppress(OSError):
        above.append(status_of(target.tracer))
    workers = {each.parent for each in above if each.name == KEEPER_NAME}
    if worker in workers:
        return "scenario"
    if not _exists(pid):
        return None
    is_idle_keeper = target.name == KEEPER_NAME and target.parent != worker
    return "neighbour" if workers or is_idle_keeper else "stranger"


def _ancestors(pid: int) -> list[Status]:
    """As far up as /proc shows them."""
    found: list[Status] = []
    with contextlib.suppress(OSError):
        child = status_of(pid)
        while child.parent:
            try:
                child = status_of(child.parent)
            except OSError:
                if _exists(child.parent):
                    break
                return _ancestors(pid)  # it has just ended, and its children have a new parent
            found.append(child)
    return found


def _exists(pid: int) -> bool:
    try:
        os.getpgid(pid)
    except OSError as error:
        return error.errno != errno.ESRCH
    return True
