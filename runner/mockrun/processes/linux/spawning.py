"""Starting a program on Linux without a copy of this process. See posix_spawn(3).

Python's own os.posix_spawn keeps the interpreter locked until the exec. The exec is a watched
call, so another thread must be free to answer it.
"""

import ctypes
import os
import sys
from collections.abc import Iterable, Mapping, Sequence

from mockrun.isolation.linux import kernel

assert sys.platform == "linux"

libc = kernel.libc

# These flags are the same in glibc and musl.
_SETSIGDEF = 0x04
_SETSIGMASK = 0x08
_SETSID = 0x80

_SIGSET_SIZE = 128
_NO_SIGNAL = bytes(_SIGSET_SIZE)
_EVERY_SIGNAL = b"\xff" * _SIGSET_SIZE  # sigfillset leaves out two, which glibc would then ignore
_Opaque = ctypes.c_long * 64  # room for posix_spawnattr_t or posix_spawn_file_actions_t

# A program gets a session of its own, and no signal that is blocked or ignored.
_attributes = _Opaque()
libc.posix_spawnattr_init(_attributes)
libc.posix_spawnattr_setflags(_attributes, _SETSID | _SETSIGDEF | _SETSIGMASK)
libc.posix_spawnattr_setsigdefault(_attributes, _EVERY_SIGNAL)
libc.posix_spawnattr_setsigmask(_attributes, _NO_SIGNAL)


class Spawn:
    """One start. All its memory is taken beforehand, so that `run` makes no other call."""

    def __init__(self, executable: str, argv: Sequence[str], env: Mapping[str, str]) -> None:
        if any("=" in name[1:] for name in env):
            raise ValueError("illegal environment variable name")
        self._executable = _c_string(executable)
        self._argv = _c_strings(argv)
        self._env = _c_strings(f"{name}={value}" for name, value in env.items())
        self._actions = _Opaque()
        _check(libc.posix_spawn_file_actions_init(self._actions))

    def open_as(self, path: str, flags: int, number: int) -> None:
        """The program opens it itself. That is how a terminal becomes its session's."""
        add = libc.posix_spawn_file_actions_addopen
        _check(add(self._actions, number, _c_string(path), flags, 0))

    def copy_as(self, descriptor: int, number: int) -> None:
        _check(libc.posix_spawn_file_actions_adddup2(self._actions, descriptor, number))

    def run(self) -> int:
        """The program's PID. It inherits the limits of the thread that calls this."""
        pid = ctypes.c_int()
        how = (self._actions, _attributes, self._argv, self._env)
        _check(libc.posix_spawn(ctypes.byref(pid), self._executable, *how))
        return pid.value

    def close(self) -> None:
        libc.posix_spawn_file_actions_destroy(self._actions)


def _check(error: int) -> None:
    if error:
        raise OSError(error, os.strerror(error))


def _c_string(text: str) -> bytes:
    if "\0" in text:
        raise ValueError("embedded null byte")  # C would cut the text there
    return os.fsencode(text)


def _c_strings(texts: Iterable[str]) -> "ctypes.Array[ctypes.c_char_p]":
    strings = [_c_string(text) for text in texts]
    return (ctypes.c_char_p * (len(strings) + 1))(*strings, None)
