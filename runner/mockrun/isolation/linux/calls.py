"""The system calls that name a file, a socket, a shared object or a process, and where the name is.

Numbers are from the kernel's syscall_64.tbl (x86-64) and asm-generic/unistd.h (aarch64).
"""

import sys
from typing import Literal, NamedTuple

from mockrun.isolation.actions import Action
from mockrun.isolation.linux import kernel
from mockrun.isolation.policy import Kind

assert sys.platform == "linux"

ARCH = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}.get(kernel.MACHINE, 0)  # AUDIT_ARCH_*
AT_FDCWD = -100
AT_SYMLINK_NOFOLLOW = 0x100
AT_SYMLINK_FOLLOW = 0x400
# The requests of ioctl, fcntl and ptrace that are watched
SET_ATTRIBUTES = (0x40086602, 0x401C5820)  # FS_IOC_SETFLAGS and FS_IOC_FSSETXATTR, as in chattr
SET_SIGNAL_OWNER = (0x8901, 0x8902)  # FIOSETOWN and SIOCSPGRP
TIOCGPTPEER = 0x5441
F_SETOWN = 8
F_SETOWN_EX = 15
PTRACE_TRACEME = 0
BEGIN_TRACING = (PTRACE_TRACEME, 16, 0x4206)  # with PTRACE_ATTACH and PTRACE_SEIZE

Group = Literal["file", "open", "socket", "queue", "ipc", "signal", "ioctl", "timer", "other"]


class PathArgument(NamedTuple):
    """Positions among the call's arguments. Without `path`, the call acts on a descriptor."""

    action: Action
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
    extra: int = 0  # the position of the flags, socket address, message, command, signal or time

    def number(self, machine: str) -> int | None:
        if machine == "x86_64":
            return self.x86_64
        return self.aarch64

    def own_number(self) -> int:
        """On this machine, for a call that every machine has."""
        return self.number(kernel.MACHINE) or 0

    @property
    def is_judged_by_landlock(self) -> bool:
        return self.group in ("file", "open") and not self.paths[0].action.changes_metadata


def _path(
    action: Action, path: int = 0, follows: bool = False, kind: Kind = "change"
) -> tuple[PathArgument]:
    return (PathArgument(action, path, None, follows, None, kind),)


def _at(
    action: Action,
    folder: int = 0,
    follows: bool = False,
    flags: int | None = None,
    kind: Kind = "change",
) -> tuple[PathArgument]:
    return (PathArgument(action, folder + 1, folder, follows, flags, kind),)


def _descriptor(action: Action) -> tuple[PathArgument]:
    return (PathArgument(action, None, 0),)


_SEND = _path(Action.SEND, follows=True, kind="connect")

CONNECT = Call("connect", 42, 203, _path(Action.CONNECT, follows=True, kind="connect"), "socket", 1)
SENDTO = Call("sendto", 44, 206, _SEND, "socket", 4)
PTRACE = Call("ptrace", 101, 117, (), "signal")
CALLS = (
    Call("openat", 257, 56, _at(Action.OPEN), "open", 2),
    Call("open", 2, None, _path(Action.OPEN), "open", 1),
    Call("openat2", 437, 437, _at(Action.OPEN), "open", 2),
    Call("creat", 85, None, _path(Action.WRITE, follows=True, kind="write")),
    Call("execve", 59, 221, _path(Action.RUN, follows=True, kind="read")),
    Call("execveat", 322, 281, _at(Action.RUN, follows=True, flags=4, kind="read")),
    Call("truncate", 76, 45, _path(Action.TRUNCATE, follows=True)),
    Call("mkdir", 83, None, _path(Action.MKDIR)),
    Call("mkdirat", 258, 34, _at(Action.MKDIR)),
    Call("mknod", 133, None, _path(Action.CREATE)),
    Call("mknodat", 259, 33, _at(Action.CREATE)),
    Call("rmdir", 84, None, _path(Action.DELETE)),
    Call("unlink", 87, None, _path(Action.DELETE)),
    Call("unlinkat", 263, 35, _at(Action.DELETE)),
    Call("rename", 82, None, _path(Action.MOVE) + _path(Action.MOVE_TO, 1)),
    Call("renameat", 264, 38, _at(Action.MOVE) + _at(Action.MOVE_TO, 2)),
    Call("renameat2", 316, 276, _at(Action.MOVE) + _at(Action.MOVE_TO, 2)),
    Call("link", 86, None, _path(Action.CREATE_LINK, 1) + _path(Action.LINK_TO)),
    Call("linkat", 265, 37, _at(Action.CREATE_LINK, 2) + _at(Action.LINK_TO, flags=4)),
    Call("symlink", 88, None, _path(Action.CREATE_LINK, 1)),
    Call("symlinkat", 266, 36, _at(Action.CREATE_LINK, 1)),
    Call("chmod", 90, None, _path(Action.CHMOD, follows=True)),
    Call("fchmod", 91, 52, _descriptor(Action.CHMOD)),
    Call("fchmodat", 268, 53, _at(Action.CHMOD, follows=True)),
    Call("fchmodat2", 452, 452, _at(Action.CHMOD, follows=True, flags=3)),
    Call("chown", 92, None, _path(Action.CHOWN, follows=True)),
    Call("lchown", 94, None, _path(Action.CHOWN)),
    Call("fchown", 93, 55, _descriptor(Action.CHOWN)),
    Call("fchownat", 260, 54, _at(Action.CHOWN, follows=True, flags=4)),
    Call("utime", 132, None, _path(Action.CHANGE_TIMES, follows=True)),
    Call("utimes", 235, None, _path(Action.CHANGE_TIMES, follows=True)),
    Call("futimesat", 261, None, _at(Action.CHANGE_TIMES, follows=True)),
    Call("utimensat", 280, 88, _at(Action.CHANGE_TIMES, follows=True, flags=3)),
    Call("setxattr", 188, 5, _path(Action.CHANGE_ATTRIBUTES, follows=True)),
    Call("lsetxattr", 189, 6, _path(Action.CHANGE_ATTRIBUTES)),
    Call("fsetxattr", 190, 7, _descriptor(Action.CHANGE_ATTRIBUTES)),
    Call("setxattrat", 463, 463, _at(Action.CHANGE_ATTRIBUTES, follows=True, flags=2)),
    Call("removexattr", 197, 14, _path(Action.CHANGE_ATTRIBUTES, follows=True)),
    Call("lremovexattr", 198, 15, _path(Action.CHANGE_ATTRIBUTES)),
    Call("fremovexattr", 199, 16, _descriptor(Action.CHANGE_ATTRIBUTES)),
    Call("removexattrat", 466, 466, _at(Action.CHANGE_ATTRIBUTES, follows=True, flags=2)),
    Call("file_setattr", 469, 469, _at(Action.CHANGE_ATTRIBUTES, follows=True, flags=4)),
    Call("ioctl", 16, 29, _descriptor(Action.CHANGE_ATTRIBUTES), "ioctl"),
    Call("bind", 49, 200, _path(Action.CREATE_SOCKET), "socket", 1),
    Call("listen", 50, 201, (), "socket"),
    CONNECT,
    SENDTO,
    Call("sendmsg", 46, 211, _SEND, "socket", 1),
    Call("sendmmsg", 307, 269, _SEND, "socket", 1),
    Call("mq_open", 240, 180, _path(Action.OPEN), "queue", 1),
    Call("mq_unlink", 241, 181, _path(Action.DELETE), "queue"),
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
    Call("kill", 62, 129, (), "signal", 1),
    Call("tkill", 200, 130, (), "signal", 1),
    Call("tgkill", 234, 131, (), "signal", 2),
    Call("rt_sigqueueinfo", 129, 138, (), "signal", 1),
    Call("rt_tgsigqueueinfo", 297, 240, (), "signal", 2),
    Call("pidfd_send_signal", 424, 424, (), "signal", 1),
    Call("fcntl", 72, 25, (), "signal"),
    PTRACE,
)
BY_NUMBER = {call.number(kernel.MACHINE): call for call in CALLS}
PRCTL = Call("prctl", 157, 167, group="other")
SECCOMP = Call("seccomp", 317, 277, group="other")
IO_URING_SETUP = Call("io_uring_setup", 425, 425, group="other")
ALARM = Call("alarm", 37, None, group="timer")
SETITIMER = Call("setitimer", 38, 103, group="timer", extra=1)
TIMERS = (ALARM, SETITIMER, Call("timer_settime", 223, 110, group="timer", extra=2))
WRITE = Call("write", 1, 64, group="other")
CLONE = Call("clone", 56, 220, group="other")
