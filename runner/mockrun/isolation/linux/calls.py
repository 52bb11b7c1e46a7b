"""The system calls that name a file, a socket or a shared object, and where each keeps the name.

Numbers are from the kernel's syscall_64.tbl (x86-64) and asm-generic/unistd.h (aarch64).
"""

import sys
from typing import Literal, NamedTuple

from mockrun.isolation.linux import kernel
from mockrun.isolation.policy import Kind

assert sys.platform == "linux"

AT_FDCWD = -100
AT_SYMLINK_NOFOLLOW = 0x100
AT_SYMLINK_FOLLOW = 0x400

Group = Literal["file", "open", "socket", "queue", "ipc", "other"]


class PathArgument(NamedTuple):
    """Positions among the call's arguments. Without `path`, the call acts on a descriptor."""

    action: str
    path: int | None
    folder: int | None = None
    follows: bool = False  # a link in the last place
    flags: int | None = None  # AT_* flags that reverse `follows`
    kind: Kind = "change"


class Call(NamedTuple):
    name: str
    x86_64: int
    aarch64: int | None
    paths: tuple[PathArgument, ...] = ()
    group: Group = "file"
    extra: int = 0  # the position of the flags, the socket address, the message or the command

    def number(self, machine: str) -> int | None:
        if machine == "x86_64":
            return self.x86_64
        return self.aarch64

    def own_number(self) -> int:
        """On this machine, for a call that every machine has."""
        return self.number(kernel.MACHINE) or 0

    @property
    def changes_metadata(self) -> bool:
        return self.group == "file" and self.paths[0].action.startswith("change")

    @property
    def is_judged_by_landlock(self) -> bool:
        return self.group in ("file", "open") and not self.changes_metadata


def _path(
    action: str, path: int = 0, follows: bool = False, kind: Kind = "change"
) -> tuple[PathArgument]:
    return (PathArgument(action, path, None, follows, None, kind),)


def _at(
    action: str,
    folder: int = 0,
    follows: bool = False,
    flags: int | None = None,
    kind: Kind = "change",
) -> tuple[PathArgument]:
    return (PathArgument(action, folder + 1, folder, follows, flags, kind),)


def _descriptor(action: str) -> tuple[PathArgument]:
    return (PathArgument(action, None, 0),)


_MODE = "change the permissions of"
_OWNER = "change the owner of"
_TIMES = "change the times of"
_ATTRIBUTES = "change the attributes of"
_SEND = _path("send to", follows=True, kind="connect")

CALLS = (
    Call("openat", 257, 56, _at("open"), "open", 2),
    Call("open", 2, None, _path("open"), "open", 1),
    Call("openat2", 437, 437, _at("open"), "open", 2),
    Call("creat", 85, None, _path("write to", follows=True, kind="write")),
    Call("execve", 59, 221, _path("run", follows=True, kind="read")),
    Call("execveat", 322, 281, _at("run", follows=True, flags=4, kind="read")),
    Call("truncate", 76, 45, _path("truncate", follows=True)),
    Call("mkdir", 83, None, _path("create the folder")),
    Call("mkdirat", 258, 34, _at("create the folder")),
    Call("mknod", 133, None, _path("create")),
    Call("mknodat", 259, 33, _at("create")),
    Call("rmdir", 84, None, _path("delete")),
    Call("unlink", 87, None, _path("delete")),
    Call("unlinkat", 263, 35, _at("delete")),
    Call("rename", 82, None, _path("move") + _path("move a file to", 1)),
    Call("renameat", 264, 38, _at("move") + _at("move a file to", 2)),
    Call("renameat2", 316, 276, _at("move") + _at("move a file to", 2)),
    Call("link", 86, None, _path("create the link", 1) + _path("link to")),
    Call("linkat", 265, 37, _at("create the link", 2) + _at("link to", flags=4)),
    Call("symlink", 88, None, _path("create the link", 1)),
    Call("symlinkat", 266, 36, _at("create the link", 1)),
    Call("chmod", 90, None, _path(_MODE, follows=True)),
    Call("fchmod", 91, 52, _descriptor(_MODE)),
    Call("fchmodat", 268, 53, _at(_MODE, follows=True)),
    Call("fchmodat2", 452, 452, _at(_MODE, follows=True, flags=3)),
    Call("chown", 92, None, _path(_OWNER, follows=True)),
    Call("lchown", 94, None, _path(_OWNER)),
    Call("fchown", 93, 55, _descriptor(_OWNER)),
    Call("fchownat", 260, 54, _at(_OWNER, follows=True, flags=4)),
    Call("utime", 132, None, _path(_TIMES, follows=True)),
    Call("utimes", 235, None, _path(_TIMES, follows=True)),
    Call("futimesat", 261, None, _at(_TIMES, follows=True)),
    Call("utimensat", 280, 88, _at(_TIMES, follows=True, flags=3)),
    Call("setxattr", 188, 5, _path(_ATTRIBUTES, follows=True)),
    Call("lsetxattr", 189, 6, _path(_ATTRIBUTES)),
    Call("fsetxattr", 190, 7, _descriptor(_ATTRIBUTES)),
    Call("setxattrat", 463, 463, _at(_ATTRIBUTES, follows=True, flags=2)),
    Call("removexattr", 197, 14, _path(_ATTRIBUTES, follows=True)),
    Call("lremovexattr", 198, 15, _path(_ATTRIBUTES)),
    Call("fremovexattr", 199, 16, _descriptor(_ATTRIBUTES)),
    Call("removexattrat", 466, 466, _at(_ATTRIBUTES, follows=True, flags=2)),
    Call("file_setattr", 469, 469, _at(_ATTRIBUTES, follows=True, flags=4)),
    Call("ioctl", 16, 29, _descriptor(_ATTRIBUTES)),  # only the requests that chattr uses
    Call("bind", 49, 200, _path("create the socket"), "socket", 1),
    Call("listen", 50, 201, (), "socket"),
    Call("connect", 42, 203, _path("connect to", follows=True, kind="connect"), "socket", 1),
    Call("sendto", 44, 206, _SEND, "socket", 4),
    Call("sendmsg", 46, 211, _SEND, "socket", 1),
    Call("sendmmsg", 307, 269, _SEND, "socket", 1),
    Call("mq_open", 240, 180, _path("open"), "queue", 1),
    Call("mq_unlink", 241, 181, _path("delete"), "queue"),
    Call("shmget", 29, 194, (), "ipc", 2),
    Call("semget", 64, 190, (), "ipc", 2),
    Call("msgget", 68, 186, (), "ipc", 1),
    Call("shmctl", 31, 195, (), "ipc", 1),
    Call("semctl", 66, 191, (), "ipc", 2),
    Call("msgctl", 71, 187, (), "ipc", 1),
    Call("shmat", 30, 196, (), "ipc"),
    Call("semop", 65, 193, (), "ipc"),
    Call("semtimedop", 220, 192, (), "ipc"),
    Call("msgsnd", 69, 189, (), "ipc"),
    Call("msgrcv", 70, 188, (), "ipc"),
)
PRCTL = Call("prctl", 157, 167, group="other")
SECCOMP = Call("seccomp", 317, 277, group="other")
IO_URING_SETUP = Call("io_uring_setup", 425, 425, group="other")
CLONE = Call("clone", 56, 220, group="other")
