"""System calls that Python does not wrap. See syscall(2), prctl(2) and capset(2)."""

import ctypes
import os
import sys

assert sys.platform == "linux"

PR_SET_DUMPABLE = 4
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38
_LINUX_CAPABILITY_VERSION_3 = 0x20080522

# A 32-bit Python on a 64-bit kernel has other call numbers than its machine's name says.
MACHINE = os.uname().machine if sys.maxsize > 2**32 else "32-bit"

libc = ctypes.CDLL(None, use_errno=True)
libc.syscall.restype = ctypes.c_long
_capset = libc.capset
_prctl = libc.prctl


class _CapabilityHeader(ctypes.Structure):
    _fields_ = (("version", ctypes.c_uint32), ("pid", ctypes.c_int))


class _CapabilitySets(ctypes.Structure):
    _fields_ = (
        ("effective", ctypes.c_uint32),
        ("permitted", ctypes.c_uint32),
        ("inheritable", ctypes.c_uint32),
    )


_NO_CAPABILITIES = (_CapabilitySets * 2)()


def checked(result: int) -> int:
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))
    return result


def syscall(number: int, *arguments: object) -> int:
    widened = [
        ctypes.c_long(each) if isinstance(each, int) else each for each in (number, *arguments)
    ]
    return checked(libc.syscall(*widened))


def prctl(option: int, value: int) -> None:
    checked(_prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))))


def give_up_privileges() -> None:
    """With no_new_privs set, not even root's programs get capabilities back when they start."""
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    header = _CapabilityHeader(_LINUX_CAPABILITY_VERSION_3, 0)
    checked(_capset(ctypes.byref(header), _NO_CAPABILITIES))
