"""The filter that hands a program's file calls to the watcher. See seccomp(2) and seccomp_unotify(2)."""

import ctypes
import errno
import fcntl
import functools
import os
import socket
import struct
import sys
from typing import NamedTuple

from mockrun.isolation.linux import calls, kernel

assert sys.platform == "linux"

AUDIT_ARCHES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
X32_CALLS = 0x40000000
# The one sendmsg that is not handed over is the one that delivers the listener itself. These flags mark it.
HANDOVER_FLAGS = int(socket.MSG_DONTROUTE | socket.MSG_EOR | socket.MSG_NOSIGNAL)

_SET_MODE_FILTER = 1
_FLAG_SPEC_ALLOW, _FLAG_NEW_LISTENER, _FLAG_WAIT_KILLABLE_RECV = 1 << 2, 1 << 3, 1 << 5
_ALLOW, _NOTIFY, _ERRNO = 0x7FFF0000, 0x7FC00000, 0x00050000
_LOAD, _JUMP_IF_EQUAL, _JUMP_IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_NUMBER, _ARCH, _ARGUMENTS = 0, 4, 16  # offsets in struct seccomp_data
_FS_IOC_SETFLAGS, _FS_IOC_FSSETXATTR = 0x40086602, 0x401C5820

_RECEIVE, _SEND, _ADD_DESCRIPTOR, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40182103, 0x40082104
_FLAG_CONTINUE = 1
_SYNC_WAKE_UP = 1
_NOTIFICATION = struct.Struct("=QIIiIQ6Q")  # struct seccomp_notif
_RESPONSE = struct.Struct("=QqiI")  # struct seccomp_notif_resp
_ADDITION = struct.Struct("=QIIII")  # struct seccomp_notif_addfd
_INSTRUCTION = struct.Struct("=HBBI")  # struct sock_filter

Instruction = tuple[int, int, int, int]


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def _give(action: int) -> list[Instruction]:
    return [(_RETURN, 0, 0, action)]


def _when(offset: int, value: int, then: list[Instruction]) -> list[Instruction]:
    return [(_LOAD, 0, 0, offset), (_JUMP_IF_EQUAL, 0, len(then), value), *then]


def _argument(position: int, high: bool = False) -> int:
    return _ARGUMENTS + 8 * position + 4 * high


def instructions(machine: str) -> list[Instruction]:
    allow, notify = _give(_ALLOW), _give(_NOTIFY)
    bodies = {call.name: notify for call in calls.CALLS} | {
        "ioctl": _when(_argument(1), _FS_IOC_SETFLAGS, notify)
        + _when(_argument(1), _FS_IOC_FSSETXATTR, notify)
        + allow,
        "sendto": _when(_argument(5), 0, allow) + notify,  # without an address
        "sendmsg": _when(_argument(2), HANDOVER_FLAGS, allow) + notify,
        # Its requests would pass no filter. Programs fall back on ordinary calls.
        "io_uring_setup": _give(_ERRNO | errno.ENOSYS),
        # A process that is not dumpable would hide its paths from the watcher, so the request has no effect.
        "prctl": _when(_argument(0), kernel.PR_SET_DUMPABLE, _give(_ERRNO)) + allow,
    }
    program: list[Instruction] = [
        (_LOAD, 0, 0, _ARCH),
        (_JUMP_IF_EQUAL, 1, 0, AUDIT_ARCHES[machine]),
        *notify,
    ]
    program += [(_LOAD, 0, 0, _NUMBER), (_JUMP_IF_AT_LEAST, 0, 1, X32_CALLS), *notify]
    for call in (*calls.CALLS, calls.PRCTL, calls.IO_URING_SETUP):
        if (number := call.number(machine)) is not None:
            program += [(_JUMP_IF_EQUAL, 0, len(bodies[call.name]), number), *bodies[call.name]]
    return program + allow


@functools.cache
def compiled() -> _Program:
    if kernel.MACHINE not in AUDIT_ARCHES:
        raise OSError(
            errno.ENOSYS, f"the watcher does not know the system calls of {kernel.MACHINE}"
        )
    program = instructions(kernel.MACHINE)
    return _Program(len(program), b"".join(_INSTRUCTION.pack(*each) for each in program))


def install() -> int:
    """Filter this process and all that it starts; return the listener."""
    number = calls.SECCOMP.number(kernel.MACHINE) or 0
    program, flags = ctypes.byref(compiled()), _FLAG_NEW_LISTENER | _FLAG_SPEC_ALLOW
    try:
        return kernel.syscall(number, _SET_MODE_FILTER, flags | _FLAG_WAIT_KILLABLE_RECV, program)
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise
    return kernel.syscall(number, _SET_MODE_FILTER, flags, program)  # before Linux 5.19


class Notification(NamedTuple):
    id: int
    thread: int
    number: int
    arch: int
    arguments: tuple[int, ...]


class Listener:
    """Every method but `receive` raises FileNotFoundError when the caller has died or was interrupted."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        try:  # noqa: SIM105
            fcntl.ioctl(descriptor, _SET_FLAGS, _SYNC_WAKE_UP)
        except OSError:
            pass  # before Linux 6.6 the hand-over is only slower

    def receive(self) -> Notification | None:
        buffer = bytearray(_NOTIFICATION.size)
        try:
            fcntl.ioctl(self.descriptor, _RECEIVE, buffer)
        except (FileNotFoundError, InterruptedError):
            return None
        fields = _NOTIFICATION.unpack(buffer)
        return Notification(fields[0], fields[1], fields[3], fields[4], fields[6:])

    def proceed(self, call: Notification) -> None:
        self._request(_SEND, _RESPONSE.pack(call.id, 0, 0, _FLAG_CONTINUE))

    def fail(self, call: Notification, error: int) -> None:
        self._request(_SEND, _RESPONSE.pack(call.id, 0, -error, 0))

    def answer_with(self, call: Notification, descriptor: int, flags: int) -> None:
        theirs = self._request(
            _ADD_DESCRIPTOR, _ADDITION.pack(call.id, 0, descriptor, 0, flags & os.O_CLOEXEC)
        )
        self._request(_SEND, _RESPONSE.pack(call.id, theirs, 0, 0))

    def _request(self, request: int, structure: bytes) -> int:
        while True:
            try:
                return int(fcntl.ioctl(self.descriptor, request, bytearray(structure)))
            except InterruptedError:
                continue  # Python does not restart ioctl, and an unanswered call would wait for ever
