"""From a system call to what it attempts: paths are read from the caller's memory, and resolved as it would."""

import ctypes
import os
import re
import socket
import struct
import sys
from collections.abc import Iterator

from mockrun.isolation.linux import calls, kernel
from mockrun.isolation.linux.calls import Call, PathArgument
from mockrun.isolation.policy import Attempt

assert sys.platform == "linux"

_PATH_MAX = 4096
_MOST_LINKS = 40
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_NOT_A_FILE = re.compile(r"\w+:|/memfd:")  # how /proc shows pipes, sockets and the like


class _Span(ctypes.Structure):  # struct iovec
    _fields_ = (("base", ctypes.c_void_p), ("length", ctypes.c_size_t))


_buffer = ctypes.create_string_buffer(_PATH_MAX)
_ours, _theirs = _Span(ctypes.addressof(_buffer), _PATH_MAX), _Span()
_ours_pointer, _theirs_pointer = ctypes.pointer(_ours), ctypes.pointer(_theirs)
_read_memory = kernel.libc.process_vm_readv
_read_memory.argtypes = (
    ctypes.c_int,
    ctypes.c_void_p,
    ctypes.c_ulong,
    ctypes.c_void_p,
    ctypes.c_ulong,
    ctypes.c_ulong,
)


def _read(thread: int, address: int, size: int) -> bytes:
    _theirs.base, _theirs.length = address, size
    count = _read_memory(thread, _ours_pointer, 1, _theirs_pointer, 1, 0)
    if count >= 0:
        return ctypes.string_at(_buffer, count)
    # Some containers forbid that call, yet allow this file.
    with open(f"/proc/{thread}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)


def can_read_memory(forked_child: int) -> bool:
    try:
        return bool(_read(forked_child, ctypes.addressof(_buffer), 1))
    except OSError:
        return False


def _read_path(thread: int, address: int) -> str:
    text = _read(thread, address, _PATH_MAX - address % _PATH_MAX)  # the next page may be unmapped
    if b"\0" not in text:
        text += _read(thread, address + len(text), _PATH_MAX)
    return os.fsdecode(text.partition(b"\0")[0])


def _signed(argument: int) -> int:
    return (argument & 0x7FFFFFFF) - (argument & 0x80000000)


def open_flags(call: Call, thread: int, arguments: tuple[int, ...]) -> int:
    if call.name == "openat2":
        return int.from_bytes(_read(thread, arguments[call.extra], 8), sys.byteorder)
    return arguments[call.extra]


def attempts(call: Call, thread: int, arguments: tuple[int, ...]) -> Iterator[Attempt]:
    for argument in call.paths:
        if call.special == "open":
            flags = open_flags(call, thread, arguments)
            if flags & os.O_PATH:
                return  # it opens nothing: like stat, it never counts
            follows = not flags & os.O_NOFOLLOW and ~flags & (os.O_CREAT | os.O_EXCL) != 0
            if flags & _WRITING:
                argument = PathArgument(
                    "write to", argument.path, argument.folder, follows, None, "write"
                )
            else:
                action = "list" if flags & os.O_DIRECTORY else "read"
                argument = PathArgument(
                    action, argument.path, argument.folder, follows, None, "read"
                )
        if call.special in ("address", "message"):
            named = _socket_path(call, thread, arguments)
        else:
            named = _named_path(argument, thread, arguments)
        if named is None:
            continue
        start = ""
        if not named.startswith("/"):
            folder = (
                calls.AT_FDCWD if argument.folder is None else _signed(arguments[argument.folder])
            )
            base = (
                f"/proc/{thread}/cwd" if folder == calls.AT_FDCWD else f"/proc/{thread}/fd/{folder}"
            )
            start = os.readlink(base)
            if _NOT_A_FILE.match(start):
                continue
        reversed_by = calls.AT_SYMLINK_NOFOLLOW if argument.follows else calls.AT_SYMLINK_FOLLOW
        is_reversed = argument.flags is not None and bool(arguments[argument.flags] & reversed_by)
        if path := resolve(start.rstrip("/"), named, thread, argument.follows != is_reversed):
            yield Attempt(
                argument.kind, argument.action, path, os.path.normpath(os.path.join(start, named))
            )


def _named_path(argument: PathArgument, thread: int, arguments: tuple[int, ...]) -> str | None:
    """An empty path stands for the descriptor itself."""
    address = 0 if argument.path is None else arguments[argument.path]
    named = _read_path(thread, address) if address else ""
    takes_empty = (
        argument.path is None
        or argument.flags is not None
        or (not address and argument.folder is not None)
    )
    return named if named or takes_empty else None


def _socket_path(call: Call, thread: int, arguments: tuple[int, ...]) -> str | None:
    address, length = arguments[call.extra : call.extra + 2]
    if call.special == "message":
        address, length = struct.unpack("=QI", _read(thread, address, 12).ljust(12, b"\0"))
    if not address or length & 0xFFFFFFFF < 3:
        return None
    name = _read(thread, address, min(length & 0xFFFFFFFF, 110))
    if int.from_bytes(name[:2], sys.byteorder) != socket.AF_UNIX:
        return None
    return os.fsdecode(name[2:].partition(b"\0")[0]) or None  # an abstract name is no file


def resolve(resolved: str, path: str, thread: int, follows: bool) -> str | None:
    """Like realpath, from a folder that is resolved already, but /proc/self is the caller.

    None when the path leads to no file system, or in a circle.
    """
    waiting = path.split("/")[::-1]
    links = 0
    while waiting:
        name = waiting.pop()
        if name == "..":
            resolved = resolved.rpartition("/")[0]
        elif resolved == "/proc" and name in ("self", "thread-self"):
            resolved = f"/proc/{thread}"
        elif name and name != ".":
            try:
                target = os.readlink(f"{resolved}/{name}") if waiting or follows else None
            except OSError:
                target = None
            if target is None:
                resolved = f"{resolved}/{name}"
                continue
            links += 1
            if links > _MOST_LINKS or (resolved.startswith("/proc/") and _NOT_A_FILE.match(target)):
                return None
            if target.startswith("/"):
                resolved = ""
            waiting += target.split("/")[::-1]
    return resolved or "/"
