"""Resolving a path as the program that named it would. See path_resolution(7) and openat2(2)."""

import ctypes
import errno
import os
import re
import struct
import sys

from mockrun.isolation.linux import calls, kernel

assert sys.platform == "linux"

NOT_A_FILE = re.compile(r"\w+:|/memfd:")  # how /proc shows pipes, sockets and the like

_MOST_LINKS = 40
_RESOLVE_NO_SYMLINKS = 4
_OPENAT2 = ctypes.c_long(437)  # the same on x86-64 and aarch64
_ANY_FOLDER = ctypes.c_long(calls.AT_FDCWD)
_HOW_SIZE = ctypes.c_size_t(24)
# O_DIRECTORY makes the open of a file fail once it is found, which saves closing it.
_LOOK = os.O_PATH | os.O_DIRECTORY | os.O_CLOEXEC
_HOW_IF_FOLLOWS = {  # struct open_how
    True: struct.pack("=QQQ", _LOOK, 0, _RESOLVE_NO_SYMLINKS),
    False: struct.pack("=QQQ", _LOOK | os.O_NOFOLLOW, 0, _RESOLVE_NO_SYMLINKS),
}


def meets_no_link(path: str, follows: bool) -> bool:
    """Whether an absolute path leads where it reads. One call tells, however deep the path is."""
    how = _HOW_IF_FOLLOWS[follows]
    found = kernel.libc.syscall(_OPENAT2, _ANY_FOLDER, os.fsencode(path), how, _HOW_SIZE)
    if found >= 0:
        os.close(found)
        return True
    # The kernel has not looked past a name that is missing, but ".." would lead back from it.
    return ctypes.get_errno() in (errno.ENOENT, errno.ENOTDIR) and "/.." not in path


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
            target = None
            if waiting or follows:
                target = _link_target(f"{resolved}/{name}")
            if target is None:
                resolved = f"{resolved}/{name}"
                continue
            links += 1
            if links > _MOST_LINKS or (resolved.startswith("/proc/") and NOT_A_FILE.match(target)):
                return None
            if target.startswith("/"):
                resolved = ""
            waiting += target.split("/")[::-1]
    return resolved or "/"


def _link_target(path: str) -> str | None:
    try:
        return os.readlink(path)
    except OSError:
        return None
