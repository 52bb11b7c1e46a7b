"""Letting the commonest calls go ahead without resolving their paths, which is most of the cost.

A path is plain if it has no ".." and the kernel meets no link on it. It then lies where it reads,
so its beginning shows whether it is allowed. The shortcut only ever allows. Whatever it is not sure
of is judged in full, so it changes no ruling.
"""

import ctypes
import errno
import functools
import os
import struct
import sys

from mockrun.isolation.actions import Action
from mockrun.isolation.linux import attempts, calls, kernel, memory
from mockrun.isolation.linux.attempts import CREATE_NEW, resolve
from mockrun.isolation.linux.calls import Call, PathArgument
from mockrun.isolation.paths import is_within_any, parents
from mockrun.isolation.policy import DEVICES, SYSTEM_FOLDERS, Policy

assert sys.platform == "linux"

_USUAL_PATH = 256
_MOST_REMEMBERED = 10_000
# No program of a scenario can change the links in these, so a path there is resolved only once.
_UNCHANGING = (b"/usr/", b"/lib/", b"/lib64/", b"/bin/", b"/etc/")
_DEVICES = {os.fsencode(path) for path in DEVICES}

# For openat2(2). O_DIRECTORY makes the open of a file fail once it is found, which saves a close.
_OPENAT2 = ctypes.c_long(437)  # the same on x86-64 and aarch64
_RESOLVE_NO_SYMLINKS = 4
_LOOK = os.O_PATH | os.O_DIRECTORY | os.O_CLOEXEC
_HOW_IF_FOLLOWS = {  # struct open_how
    True: struct.pack("=QQQ", _LOOK, 0, _RESOLVE_NO_SYMLINKS),
    False: struct.pack("=QQQ", _LOOK | os.O_NOFOLLOW, 0, _RESOLVE_NO_SYMLINKS),
}
_HOW_SIZE = ctypes.c_size_t(24)
_NO_LINK_MET = (errno.ENOENT, errno.ENOTDIR)


class Shortcut:
    def __init__(self, policy: Policy) -> None:
        self._writable = _beginnings(policy.writable, policy.real_home, policy.root)
        readable = (*SYSTEM_FOLDERS, *policy.readable)
        self._readable = self._writable + _beginnings(readable, policy.real_home)
        self._can_remember = not any(each.startswith(_UNCHANGING) for each in self._writable)
        self._remembered: set[bytes] = set()

    def allows(self, call: Call, thread: int, arguments: tuple[int, ...]) -> bool:
        if call.group == "open" and call.name != "openat2":
            flags = arguments[call.extra]
            follows = not flags & os.O_NOFOLLOW and flags & CREATE_NEW != CREATE_NEW
            only_reads = not flags & attempts.WRITING
            return self._allows(call.paths[0], thread, arguments, follows, only_reads)
        if call.group != "file":
            return False
        for argument in call.paths:
            follows = argument.follows or argument.flags is not None
            if not self._allows(argument, thread, arguments, follows, argument.kind == "read"):
                return False
        return True

    def _allows(
        self,
        argument: PathArgument,
        thread: int,
        arguments: tuple[int, ...],
        follows: bool,
        only_reads: bool,
    ) -> bool:
        if argument.path is None or not arguments[argument.path]:
            return False
        named, end, _ = memory.read(thread, arguments[argument.path], _USUAL_PATH).partition(b"\0")
        if not end or named.endswith(b"passwd"):  # that one has a stand-in
            return False
        if only_reads and follows and self._can_remember and named.startswith(_UNCHANGING):
            return named in self._remembered or self._remember(named, thread)
        if named in _DEVICES and argument.action is Action.OPEN:
            return _meets_no_link(named, follows)
        path = named
        if not named.startswith(b"/"):
            path = attempts.starting_folder(argument, thread, arguments) + b"/" + named
        allowed = self._readable if only_reads else self._writable
        if not path.startswith(allowed) or b".." in named:
            return False
        if not follows and b"/" not in named:
            return True  # the kernel gave the folder with its links resolved
        return _meets_no_link(path, follows)

    def _remember(self, named: bytes, thread: int) -> bool:
        resolved = resolve("", os.fsdecode(named), thread, follows=True) or ""
        is_allowed = all(
            path.startswith(_UNCHANGING) and path.startswith(self._readable)
            for path in (os.path.normpath(named), os.fsencode(resolved))
        )
        if is_allowed and len(self._remembered) < _MOST_REMEMBERED:
            self._remembered.add(named)
        return is_allowed


@functools.lru_cache(8)
def _beginnings(
    folders: tuple[str, ...], homes: tuple[str, ...], root: str = ""
) -> tuple[bytes, ...]:
    """Of the folders in which the same holds for every path."""
    holds_a_home = {*homes}.union(*map(parents, homes))
    found = []
    for folder in folders:
        is_special = folder != root and is_within_any(folder, ("/proc", "/dev"))
        if not is_special and folder not in holds_a_home:
            found.append(os.fsencode(folder) + b"/")
    return tuple(found)


def _meets_no_link(path: bytes, follows: bool) -> bool:
    how = _HOW_IF_FOLLOWS[follows]
    found = kernel.libc.syscall(_OPENAT2, calls.AT_FDCWD, path, how, _HOW_SIZE)
    if found < 0:
        return ctypes.get_errno() in _NO_LINK_MET
    os.close(found)
    return True
