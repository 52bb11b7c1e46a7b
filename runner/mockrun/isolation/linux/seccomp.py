"""The filter that hands a program's calls to the watcher. See seccomp(2) and seccomp_unotify(2)."""

import contextlib
import ctypes
import errno
import fcntl
import functools
import os
import struct
import sys
from typing import NamedTuple

from mockrun.isolation.linux import calls, kernel

assert sys.platform == "linux"

AUDIT_ARCHES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
_X32_CALLS = 0x40000000

_SET_MODE_FILTER = 1
_FLAG_SPEC_ALLOW = 1 << 2
_FLAG_NEW_LISTENER = 1 << 3
_FLAG_WAIT_KILLABLE_RECV = 1 << 5  # from Linux 5.19
FLAG_RESTART_BEFORE_RECV = 1 << 6  # from Linux 7.4

# What a filter returns
_ALLOW = 0x7FFF0000
_NOTIFY = 0x7FC00000
_ERRNO = 0x00050000

# Its instructions
_LOAD = 0x20
_JUMP_IF_EQUAL = 0x15
_JUMP_IF_AT_LEAST = 0x35
_JUMP_IF_ANY_BIT = 0x45
_RETURN = 0x06

# Offsets in struct seccomp_data
_NUMBER = 0
_ARCH = 4
_ARGUMENTS = 16

_FS_IOC_SETFLAGS = 0x40086602
_FS_IOC_FSSETXATTR = 0x401C5820
_NAMELESS_FILE = os.O_TMPFILE & ~os.O_DIRECTORY

# Requests to a listener
_RECEIVE = 0xC0502100
_SEND = 0xC0182101
_ADD_DESCRIPTOR = 0x40182103
_SET_FLAGS = 0x40082104
_FLAG_CONTINUE = 1
_SYNC_WAKE_UP = 1

_NOTIFICATION = struct.Struct("=QI4xiI8x6Q")  # struct seccomp_notif
_RESPONSE = struct.Struct("=QqiI")  # struct seccomp_notif_resp
_ADDITION = struct.Struct("=QIIII")  # struct seccomp_notif_addfd
_INSTRUCTION = struct.Struct("=HBBI")  # struct sock_filter

Instructions = list[tuple[int, int, int, int]]


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def _give(action: int) -> Instructions:
    return [(_RETURN, 0, 0, action)]


def _when(position: int, value: int, action: int, test: int = _JUMP_IF_EQUAL) -> Instructions:
    """Give the action if the low half of this argument passes the test."""
    return [(_LOAD, 0, 0, _ARGUMENTS + 8 * position), (test, 0, 1, value), *_give(action)]


def _decide(call: calls.Call, is_light: bool) -> Instructions:
    allow = _give(_ALLOW)
    if is_light and call.name in ("open", "openat"):  # tmpfile() still needs its stand-in
        return _when(call.extra, _NAMELESS_FILE, _NOTIFY, _JUMP_IF_ANY_BIT) + allow
    if is_light and call.is_judged_by_landlock:
        return allow
    if call.name == "ioctl":
        return _when(1, _FS_IOC_SETFLAGS, _NOTIFY) + _when(1, _FS_IOC_FSSETXATTR, _NOTIFY) + allow
    if call.name == "sendto":  # it may have no address
        return _when(5, 0, _ALLOW) + _give(_NOTIFY)
    if call is calls.IO_URING_SETUP:
        # Its requests would pass no filter. Programs fall back on ordinary calls.
        return _give(_ERRNO | errno.ENOSYS)
    if call is calls.PRCTL:
        # A process that is not dumpable would hide its paths, so that request has no effect.
        return _when(0, kernel.PR_SET_DUMPABLE, _ERRNO) + allow
    return _give(_NOTIFY)


def _instructions(machine: str, is_light: bool) -> Instructions:
    program = [(_LOAD, 0, 0, _ARCH), (_JUMP_IF_EQUAL, 1, 0, AUDIT_ARCHES[machine]), *_give(_NOTIFY)]
    program += [(_LOAD, 0, 0, _NUMBER), (_JUMP_IF_AT_LEAST, 0, 1, _X32_CALLS), *_give(_NOTIFY)]
    for call in (*calls.CALLS, calls.PRCTL, calls.IO_URING_SETUP):
        number = call.number(machine)
        if number is not None:
            body = _decide(call, is_light)
            program += [(_JUMP_IF_EQUAL, 0, len(body), number), *body]
    return program + _give(_ALLOW)


@functools.cache
def _compiled(is_light: bool) -> _Program:
    if kernel.MACHINE not in AUDIT_ARCHES:
        raise OSError(0, f"the watcher does not know the system calls of {kernel.MACHINE}")
    program = _instructions(kernel.MACHINE, is_light)
    return _Program(len(program), b"".join(_INSTRUCTION.pack(*each) for each in program))


@functools.cache
def knows(flag: int) -> bool:
    """The kernel checks the flags first, and only then finds that there is no filter to read."""
    try:
        _seccomp(_FLAG_NEW_LISTENER | _FLAG_WAIT_KILLABLE_RECV | flag, None)
    except OSError as error:
        return error.errno == errno.EFAULT
    return False


def install(is_light: bool = False) -> int:
    """Filter this thread and all that it starts; return the listener."""
    flags = _FLAG_NEW_LISTENER | _FLAG_SPEC_ALLOW
    for flag in (_FLAG_WAIT_KILLABLE_RECV, FLAG_RESTART_BEFORE_RECV):
        if knows(flag):
            flags |= flag
    return _seccomp(flags, ctypes.byref(_compiled(is_light)))


def _seccomp(flags: int, program: object) -> int:
    return kernel.syscall(calls.SECCOMP.own_number(), _SET_MODE_FILTER, flags, program)


class Notification(NamedTuple):
    id: int
    thread: int
    number: int
    arch: int
    arguments: tuple[int, ...]


class Listener:
    """An answer to a caller that has died, or was interrupted, is no error."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        with contextlib.suppress(OSError):  # before Linux 6.6 the hand-over is only slower
            fcntl.ioctl(descriptor, _SET_FLAGS, _SYNC_WAKE_UP)

    def receive(self) -> Notification | None:
        buffer = bytearray(_NOTIFICATION.size)
        try:
            fcntl.ioctl(self.descriptor, _RECEIVE, buffer)
        except (FileNotFoundError, InterruptedError):
            return None
        fields = _NOTIFICATION.unpack(buffer)
        return Notification(fields[0], fields[1], fields[2], fields[3], fields[4:])

    def proceed(self, call: Notification) -> None:
        self._request(_SEND, _RESPONSE.pack(call.id, 0, 0, _FLAG_CONTINUE))

    def fail(self, call: Notification, error: int) -> None:
        self._request(_SEND, _RESPONSE.pack(call.id, 0, -error, 0))

    def answer_with_number(self, call: Notification, number: int) -> None:
        self._request(_SEND, _RESPONSE.pack(call.id, number, 0, 0))

    def answer_with_file(self, call: Notification, descriptor: int, flags: int) -> None:
        """The caller gets the descriptor, and ours is closed."""
        addition = _ADDITION.pack(call.id, 0, descriptor, 0, flags & os.O_CLOEXEC)
        try:
            self.answer_with_number(call, self._request(_ADD_DESCRIPTOR, addition))
        except OSError as error:  # the caller has no room for another descriptor
            self.fail(call, error.errno or errno.EMFILE)
        finally:
            os.close(descriptor)

    def _request(self, request: int, structure: bytes) -> int:
        while True:
            try:
                return int(fcntl.ioctl(self.descriptor, request, bytearray(structure)))
            except (FileNotFoundError, ProcessLookupError):
                return -1
            except InterruptedError:
                continue  # Python does not restart ioctl, and the caller would wait for ever
