"""The filter that hands a program's calls to the watcher. See seccomp(2)."""

import ctypes
import errno
import functools
import os
import struct
import sys
from typing import NamedTuple

from mockrun.isolation.linux import calls, kernel
from mockrun.isolation.linux.attempts import WRITING

assert sys.platform == "linux"

X32_CALLS = 0x40000000
# The kernel ignores this flag of open. It marks the one open that comes before a program is traced.
O_UNWATCHED = 1 << 30

_SET_MODE_FILTER = 1
_FLAG_SPEC_ALLOW = 1 << 2
_FLAG_NEW_LISTENER = 1 << 3
_FLAG_WAIT_KILLABLE_RECV = 1 << 5  # from Linux 5.19
_FLAG_RESTART_BEFORE_RECV = 1 << 6  # from Linux 7.4

# What a filter returns
_ALLOW = 0x7FFF0000
_TRACE = 0x7FF00000
_NOTIFY = 0x7FC00000
_ERRNO = 0x00050000

# Its instructions
_LOAD = 0x20
_AND = 0x54
_JUMP_IF_EQUAL = 0x15
_JUMP_IF_AT_LEAST = 0x35
_JUMP_IF_ANY_BIT = 0x45
_RETURN = 0x06

# Offsets in struct seccomp_data
_NUMBER = 0
_ARCH = 4
_ARGUMENTS = 16

_NAMELESS_FILE = os.O_TMPFILE & ~os.O_DIRECTORY
_CLONE_UNTRACED = 0x00800000
_LONGEST_QUERY = 512  # to a name server, whose socket may be connected
_INSTRUCTION = struct.Struct("=HBBI")  # struct sock_filter

Instructions = list[tuple[int, int, int, int]]


class CallRequest(NamedTuple):
    """A call that waits for the watcher."""

    thread: int
    number: int
    arch: int
    arguments: tuple[int, ...]


class Filter(NamedTuple):
    """Who gets the calls, and which of them are left to Landlock."""

    traces: bool  # the tracer gets them, and not a listener
    sees_files: bool = True  # it gets opening, creating, moving and deleting
    sees_truncation: bool = True
    sees_walks: bool = True  # it gets the reads by which grep, find and rm go through a tree


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def _give(action: int) -> Instructions:
    return [(_RETURN, 0, 0, action)]


def _when(position: int, value: int, action: int, test: int = _JUMP_IF_EQUAL) -> Instructions:
    """Give the action if the low half of this argument passes the test."""
    return [(_LOAD, 0, 0, _ARGUMENTS + 8 * position), (test, 0, 1, value), *_give(action)]


def _only_when(position: int, values: tuple[int, ...], action: int) -> Instructions:
    return [each for value in values for each in _when(position, value, action)] + _give(_ALLOW)


def _decide_open(call: calls.Call, wanted: Filter, watch: int) -> Instructions:
    if wanted.sees_files:
        body = _when(call.extra, O_UNWATCHED, _ALLOW)
        if call.name == "openat" and not wanted.sees_walks:
            # A read that follows no link, from a folder that the watcher has let it open.
            body += _when(0, calls.AT_FDCWD & 0xFFFFFFFF, watch)
            body += _when(call.extra, WRITING, watch, _JUMP_IF_ANY_BIT)
            body += _when(call.extra, os.O_NOFOLLOW, _ALLOW, _JUMP_IF_ANY_BIT)
        return body + _give(watch)
    body = _when(call.extra, _NAMELESS_FILE, watch, _JUMP_IF_ANY_BIT)  # for tmpfile()'s stand-in
    if wanted.sees_truncation:  # Landlock judges any other open that truncates as a write
        body += [(_AND, 0, 0, os.O_TRUNC | os.O_ACCMODE), (_JUMP_IF_EQUAL, 0, 1, os.O_TRUNC)]
        body += _give(watch)
    return body + _give(_ALLOW)


def _decide(call: calls.Call, wanted: Filter, watch: int) -> Instructions:
    allow = _give(_ALLOW)
    if call.name in ("open", "openat"):
        return _decide_open(call, wanted, watch)
    if call.is_judged_by_landlock and not wanted.sees_files:
        may_truncate = call.name in ("truncate", "openat2")
        return _give(watch) if may_truncate and wanted.sees_truncation else allow
    if call.name == "ioctl":
        requests = (*calls.SET_ATTRIBUTES, *calls.SET_SIGNAL_OWNER)
        return _only_when(
            1, requests if wanted.sees_files else (*requests, calls.TIOCGPTPEER), watch
        )
    if call.name == "fcntl":
        return _only_when(1, (calls.F_SETOWN, calls.F_SETOWN_EX), watch)
    if call.name == "sendto":  # it may have no address
        body = _when(5, 1, watch, _JUMP_IF_AT_LEAST)
        if wanted.traces:
            return body + _when(2, _LONGEST_QUERY + 1, _ALLOW, _JUMP_IF_AT_LEAST) + _give(watch)
        return body + allow
    if call is calls.PTRACE:
        return _only_when(0, calls.BEGIN_TRACING, watch)
    if call.group == "signal":
        return _when(call.extra, 0, _ALLOW) + _give(watch)  # signal 0 only asks
    if call.group == "timer":
        return _give(watch) if wanted.traces else allow
    if call is calls.CLONE:
        return (
            _when(0, _CLONE_UNTRACED, watch if wanted.traces else _ALLOW, _JUMP_IF_ANY_BIT) + allow
        )
    if call is calls.IO_URING_SETUP:
        # Its requests would pass no filter. Programs fall back on ordinary calls.
        return _give(_ERRNO | errno.ENOSYS)
    if call is calls.PRCTL:
        # A process that is not dumpable would hide its paths, so that request has no effect.
        return _only_when(0, (kernel.PR_SET_DUMPABLE,), _ERRNO)
    return _give(watch)


def _instructions(wanted: Filter) -> Instructions:
    watch = _TRACE if wanted.traces else _NOTIFY
    program = [(_LOAD, 0, 0, _ARCH), (_JUMP_IF_EQUAL, 1, 0, calls.ARCH), *_give(watch)]
    program += [(_LOAD, 0, 0, _NUMBER), (_JUMP_IF_AT_LEAST, 0, 1, X32_CALLS), *_give(watch)]
    for call in (*calls.CALLS, *calls.TIMERS, calls.CLONE, calls.PRCTL, calls.IO_URING_SETUP):
        number = call.number(kernel.MACHINE)
        if number is not None:
            body = _decide(call, wanted, watch)
            program += [(_JUMP_IF_EQUAL, 0, len(body), number), *body]
    return program + _give(_ALLOW)


@functools.cache
def _compiled(wanted: Filter) -> _Program:
    if not calls.ARCH:
        raise OSError(0, f"the watcher does not know the system calls of {kernel.MACHINE}")
    program = _instructions(wanted)
    return _Program(len(program), b"".join(_INSTRUCTION.pack(*each) for each in program))


@functools.cache
def _knows(flag: int) -> bool:
    """The kernel checks the flags first, and only then finds that there is no filter to read."""
    try:
        _seccomp(_FLAG_NEW_LISTENER | _FLAG_WAIT_KILLABLE_RECV | flag, None)
    except OSError as error:
        return error.errno == errno.EFAULT
    return False


def install(wanted: Filter) -> int:
    """Filter this thread and all that it starts. Return the listener, if it is to have one.

    Until a thread is traced, each call that is meant for the tracer fails with ENOSYS.
    """
    flags = _FLAG_SPEC_ALLOW
    if not wanted.traces:
        flags |= _FLAG_NEW_LISTENER
        flags |= sum(filter(_knows, (_FLAG_WAIT_KILLABLE_RECV, _FLAG_RESTART_BEFORE_RECV)))
    return _seccomp(flags, ctypes.byref(_compiled(wanted)))


def _seccomp(flags: int, program: object) -> int:
    return kernel.syscall(calls.SECCOMP.own_number(), _SET_MODE_FILTER, flags, program)
