"""What a sleeping thread on Linux waits for, from the system call that it is in.

See proc_pid_syscall(5) and proc_pid_fdinfo(5). The numbers of the calls are from the kernel's
syscall_64.tbl (x86-64) and asm-generic/unistd.h (aarch64).
"""

import math
import os
import re
import struct
import sys
import time
from typing import Literal, NamedTuple

assert sys.platform == "linux"

_POLLIN = 1  # also EPOLLIN
_TIMER_ABSTIME = 1
_FUTEX_COMMAND = 0x7F
_FUTEX_WAIT = 0  # the one command whose timeout is relative
_FUTEX_WAIT_BITSET = 9
FUTEX_PRIVATE = 0x80
_FUTEX_CLOCK_REALTIME = 0x100
_MOST_DESCRIPTORS = 256  # of one call; a server can wait for thousands
_EPOLL_ENTRY = re.compile(rb"^tfd: *(\d+) events: *([0-9a-f]+)", re.MULTILINE)
_EPOLL = "anon_inode:[eventpoll]"
TIMERFD = "anon_inode:[timerfd]"


class _Call(NamedTuple):
    x86_64: int
    aarch64: int | None
    reads: Literal["descriptor", "pollfds", "fd_set", None] = None
    timeout: Literal["milliseconds", "timespec", "timeval", "futex", "clock", None] = None
    position: int = 0  # of the timeout among the arguments


_CALLS = {
    "read": _Call(0, 63, "descriptor"),
    "readv": _Call(19, 65, "descriptor"),
    "splice": _Call(275, 76, "descriptor"),
    "poll": _Call(7, None, "pollfds", "milliseconds", 2),
    "restarted poll": _Call(219, None, "pollfds", "milliseconds", 2),  # restart_syscall
    "ppoll": _Call(271, 73, "pollfds", "timespec", 2),
    "select": _Call(23, None, "fd_set", "timeval", 4),
    "pselect6": _Call(270, 72, "fd_set", "timespec", 4),
    "epoll_wait": _Call(232, None, "descriptor", "milliseconds", 3),
    "epoll_pwait": _Call(281, 22, "descriptor", "milliseconds", 3),
    "epoll_pwait2": _Call(441, 441, "descriptor", "timespec", 3),
    "futex": _Call(202, 98, None, "futex", 3),
    "nanosleep": _Call(35, 101, None, "timespec", 0),
    "clock_nanosleep": _Call(230, 115, None, "clock", 2),
    "rt_sigtimedwait": _Call(128, 137, None, "timespec", 2),
    "rt_sigsuspend": _Call(130, 133),
    "pause": _Call(34, None),
    "wait4": _Call(61, 260),
    "waitid": _Call(247, 95),
    "write": _Call(1, 64),
    "writev": _Call(20, 66),
    "accept": _Call(43, 202),
    "accept4": _Call(288, 242),
    "flock": _Call(73, 32),
}
_MACHINE = os.uname().machine
_NAMES = {getattr(call, _MACHINE, None): name for name, call in _CALLS.items()}
IS_KNOWN_MACHINE = _MACHINE in ("x86_64", "aarch64")


class Wait(NamedTuple):
    reads: frozenset[str] = frozenset()  # the files whose input would end it, as /proc names them
    timer_at: float = 0.0  # its timeout ends it no sooner than this monotonic time


def decode(folder: str, line: bytes, began: float) -> Wait:
    """`line` is the "syscall" file in the thread's `folder`. The call started after `began`."""
    name, arguments = named(line)
    if not name:
        return Wait()  # any other call may end at any moment
    if name == "restarted poll":
        began = -math.inf  # an unknown part of its timeout has passed
    call = _CALLS[name]
    reads = _files(folder, _descriptors(folder, call, arguments))
    if TIMERFD in reads:
        return Wait(reads)
    return Wait(reads, _timer_at(folder, call, arguments, began))


def named(line: bytes) -> tuple[str, list[int]]:
    """The call in a thread's "syscall" file, with its arguments. An unknown one has no name."""
    number, *words = line.split()
    arguments = [int(word, 16) for word in words]
    name = _NAMES.get(int(number), "") if number.isdigit() else ""
    if name == "restarted poll" and not _is_restarted_poll(*arguments[:2]):
        name = ""
    if name == "futex" and arguments[1] & _FUTEX_COMMAND not in (_FUTEX_WAIT, _FUTEX_WAIT_BITSET):
        name = ""  # FUTEX_LOCK_PI, for one, counts its timeout on another clock
    return name, arguments


def _is_restarted_poll(address: int, count: int) -> bool:
    """A traced thread is woken even by a signal that it ignores, and then restarts its call.

    Only the arguments show which call that was. The others are futex and the two kinds of sleep.
    """
    return address > 0xFFFF and 0 < count < FUTEX_PRIVATE and count != _FUTEX_WAIT_BITSET


def _descriptors(folder: str, call: _Call, arguments: list[int]) -> list[int]:
    if call.reads == "descriptor":
        return [arguments[0] & 0xFFFFFFFF]
    if call.reads == "pollfds":
        count = min(arguments[1] & 0xFFFFFFFF, _MOST_DESCRIPTORS)
        entries = struct.iter_unpack("ihh", _memory(folder, arguments[0], 8 * count))
        return [number for number, events, _ in entries if number >= 0 and events & _POLLIN]
    if call.reads == "fd_set" and arguments[1]:
        count = min(arguments[0] & 0xFFFFFFFF, _MOST_DESCRIPTORS)
        bits = int.from_bytes(_memory(folder, arguments[1], (count + 7) // 8), "little")
        return [number for number in range(count) if bits >> number & 1]
    return []


def _files(folder: str, descriptors: list[int]) -> frozenset[str]:
    """An epoll descriptor stands for those that it watches. The kernel allows no circle of them."""
    files = set()
    for descriptor in descriptors:
        try:
            name = os.readlink(f"{folder}/fd/{descriptor}")
        except FileNotFoundError:
            continue  # closed while it is still watched
        files.add(name)
        if name == _EPOLL:
            with open(f"{folder}/fdinfo/{descriptor}", "rb") as info:
                entries = _EPOLL_ENTRY.findall(info.read())[:_MOST_DESCRIPTORS]
            watched = [int(number) for number, events in entries if int(events, 16) & _POLLIN]
            files |= _files(folder, watched)
    return frozenset(files)


def _timer_at(folder: str, call: _Call, arguments: list[int], began: float) -> float:
    value = arguments[call.position]
    if call.timeout == "milliseconds":
        if value & 0x80000000:  # negative
            return math.inf
        return max(began + (value & 0x7FFFFFFF) / 1e3, 0.0)
    if call.timeout is None or value == 0:
        return math.inf
    whole, fraction = struct.unpack("qq", _memory(folder, value, 16))
    seconds: float = whole + fraction / (1e6 if call.timeout == "timeval" else 1e9)
    clock = _absolute_clock(call, arguments)
    if clock is None:
        return began + seconds
    return time.monotonic() + seconds - time.clock_gettime(clock)


def _absolute_clock(call: _Call, arguments: list[int]) -> int | None:
    """The clock on which the timeout is a moment. None when it is a duration."""
    if call.timeout == "clock" and arguments[1] & _TIMER_ABSTIME:
        return arguments[0] & 0x7FFFFFFF
    if call.timeout == "futex" and arguments[1] & _FUTEX_COMMAND != _FUTEX_WAIT:
        if arguments[1] & _FUTEX_CLOCK_REALTIME:
            return time.CLOCK_REALTIME
        return time.CLOCK_MONOTONIC
    return None


def _memory(folder: str, address: int, size: int) -> bytes:
    descriptor = os.open(f"{folder}/mem", os.O_RDONLY)
    try:
        return os.pread(descriptor, size, address).ljust(size, b"\0")
    finally:
        os.close(descriptor)
