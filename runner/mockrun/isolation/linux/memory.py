"""Reading a confined program's memory. See process_vm_readv(2)."""

import ctypes
import os
import sys

from mockrun.isolation.linux import kernel

assert sys.platform == "linux"

_PATH_MAX = 4096


class _Span(ctypes.Structure):  # struct iovec
    _fields_ = (("base", ctypes.c_void_p), ("length", ctypes.c_size_t))


# All of these are made once, because a program's every file call comes through here.
_buffer = ctypes.create_string_buffer(_PATH_MAX)
_view = memoryview(_buffer)
_ours = ctypes.byref(_Span(ctypes.addressof(_buffer), _PATH_MAX))
_their_span = _Span()
_theirs = ctypes.byref(_their_span)
_one = ctypes.c_ulong(1)
_no_flags = ctypes.c_ulong(0)
_process_vm_readv = kernel.libc.process_vm_readv


def read(thread: int, address: int, size: int) -> bytes:
    """At most a page."""
    _their_span.base = address
    _their_span.length = size
    count = _process_vm_readv(thread, _ours, _one, _theirs, _one, _no_flags)
    if count >= 0:
        return _view[:count].tobytes()
    # Some containers forbid that call, yet allow this file.
    with open(f"/proc/{thread}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)


def read_path(thread: int, address: int) -> str:
    text = read(thread, address, _PATH_MAX - address % _PATH_MAX)  # the next page may be unmapped
    if b"\0" not in text:
        text += read(thread, address + len(text), _PATH_MAX)
    return os.fsdecode(text.partition(b"\0")[0])


def can_read(forked_child: int) -> bool:
    try:
        return bool(read(forked_child, ctypes.addressof(_buffer), 1))
    except OSError:
        return False
