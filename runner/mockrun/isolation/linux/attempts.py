"""From a system call to what it attempts. Names are read from the caller's memory."""

import os
import re
import sys

from mockrun.isolation.actions import Action
from mockrun.isolation.linux import calls, memory
from mockrun.isolation.linux.calling_thread import link_target
from mockrun.isolation.linux.calls import Call, PathArgument
from mockrun.isolation.policy import MESSAGE_QUEUES, Attempt

assert sys.platform == "linux"

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
CREATE_NEW = os.O_CREAT | os.O_EXCL
_CREATION_BY_ACTION = {
    Action.CREATE: CREATE_NEW,
    Action.MKDIR: CREATE_NEW,
    Action.CREATE_LINK: CREATE_NEW,
    Action.CREATE_SOCKET: CREATE_NEW,
    Action.MOVE_TO: os.O_CREAT,
    Action.WRITE: os.O_CREAT,  # creat; an open has its own flags
}
_NOT_A_FILE = re.compile(r"\w+:|/memfd:")  # how /proc shows pipes, sockets and the like
_MOST_LINKS = 40

Arguments = tuple[int, ...]


def signed(argument: int) -> int:
    """A C int, from the register that held it."""
    return (argument & 0x7FFFFFFF) - (argument & 0x80000000)


def open_flags(call: Call, thread: int, arguments: Arguments) -> int:
    flags = arguments[call.extra]
    if call.name == "openat2":
        flags = int.from_bytes(memory.read(thread, flags, 8), sys.byteorder)
    return flags & 0x7FFFFFFF


def of_open(call: Call, thread: int, arguments: Arguments, flags: int) -> Attempt | None:
    if flags & os.O_PATH:
        return None  # it opens nothing: like stat, it never counts
    (argument,) = call.paths
    named = _named_path(argument, thread, arguments)
    if not named:
        return None
    creation = flags & CREATE_NEW
    follows = not flags & os.O_NOFOLLOW and creation != CREATE_NEW
    paths = _locate(named, argument, thread, arguments, follows)
    if paths is None:
        return None
    if flags & WRITING:
        return Attempt("write", Action.WRITE, *paths, creation)
    if flags & os.O_DIRECTORY:
        return Attempt("read", Action.LIST, *paths)
    return Attempt("read", Action.READ, *paths)


def of_argument(argument: PathArgument, thread: int, arguments: Arguments) -> Attempt | None:
    named = _named_path(argument, thread, arguments)
    if named is None:
        return None
    return of_path(named, argument, thread, arguments)


def of_path(
    named: str, argument: PathArgument, thread: int, arguments: Arguments
) -> Attempt | None:
    follows = argument.follows
    reversing_flag = calls.AT_SYMLINK_NOFOLLOW if follows else calls.AT_SYMLINK_FOLLOW
    if argument.flags is not None and arguments[argument.flags] & reversing_flag:
        follows = not follows
    paths = _locate(named, argument, thread, arguments, follows)
    if paths is None:
        return None
    creation = _CREATION_BY_ACTION.get(argument.action, 0)
    return Attempt(argument.kind, argument.action, *paths, creation)


def of_queue(call: Call, thread: int, arguments: Arguments) -> Attempt:
    """A queue goes by the path that it has where its file system is mounted."""
    path = f"{MESSAGE_QUEUES}/{memory.read_path(thread, arguments[0])}"
    creation = 0
    if call.name == "mq_open":
        creation = arguments[call.extra] & CREATE_NEW
    return Attempt("change", call.paths[0].action, path, path, creation)


def _named_path(argument: PathArgument, thread: int, arguments: Arguments) -> str | None:
    """An empty path stands for the descriptor itself. None if the call names nothing."""
    if argument.path is None:
        return ""
    address = arguments[argument.path]
    if not address:
        return None if argument.folder is None else ""
    named = memory.read_path(thread, address)
    if named or argument.flags is not None:
        return named
    return None


def _locate(
    named: str, argument: PathArgument, thread: int, arguments: Arguments, follows: bool
) -> tuple[str, str] | None:
    """The path with its links resolved, and as it was spelt. None if it is on no file system."""
    start = ""
    if not named.startswith("/"):
        start = os.fsdecode(starting_folder(argument, thread, arguments))
        if _NOT_A_FILE.match(start):
            return None
    resolved = resolve(start.rstrip("/"), named, thread, follows)
    if resolved is None:
        return None
    return resolved, os.path.normpath(os.path.join(start, named))


def starting_folder(argument: PathArgument, thread: int, arguments: Arguments) -> bytes:
    """Where a relative path starts."""
    if argument.folder is not None:
        descriptor = signed(arguments[argument.folder])
        if descriptor != calls.AT_FDCWD:
            return os.readlink(b"/proc/%d/fd/%d" % (thread, descriptor))
    return os.readlink(b"/proc/%d/cwd" % thread)


def resolve(resolved: str, path: str, thread: int, follows: bool) -> str | None:
    """Like realpath, from a folder that is resolved already, but /proc/self is the caller.

    None when the path leads to no file system, or in a circle. See path_resolution(7).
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
            target = link_target(f"{resolved}/{name}") if waiting or follows else ""
            if not target:
                resolved = f"{resolved}/{name}"
                continue
            links += 1
            if links > _MOST_LINKS or (resolved.startswith("/proc/") and _NOT_A_FILE.match(target)):
                return None
            if target.startswith("/"):
                resolved = ""
            waiting += target.split("/")[::-1]
    return resolved or "/"
