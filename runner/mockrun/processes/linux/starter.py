"""The starter: a thread of the keeper that confines itself and then starts the program, on Linux.

Landlock, seccomp and capabilities all belong to a thread, and a program inherits them from the
thread that starts it. That costs far less than a fork of Python. The keeper's first thread stays
free, and answers the watcher. So the starter must make no watched call while it holds the GIL.

1. It confines itself, proves that with the canaries, and starts the program.
2. No thread can trace another of its own process, so the starter is never traced. A program that is
   to be traced waits at a gate, before its first watched call, until the keeper has seized it.
3. It stays until the program is over, because a program can ask to die with its parent thread.
"""

import _thread
import contextlib
import ctypes
import errno
import functools
import os
import signal
import sys
import termios
from _queue import SimpleQueue
from typing import NamedTuple

from mockrun.isolation.linux import kernel, seccomp
from mockrun.isolation.linux.confinement import LinuxConfinement
from mockrun.processes import new_terminal
from mockrun.processes.channel import Channel, framed
from mockrun.processes.linux import spawning
from mockrun.processes.messages import Launch, NotStarted, Started

assert sys.platform == "linux"

_SIGNALS = signal.valid_signals()
_ENVIRONMENT_FIELDS = slice(47, 49)  # env_start and env_end in proc_pid_stat(5), after the name


class ListenerReady(NamedTuple):
    """The starter's first message under the light watch."""

    descriptor: int


class AtTheGate(NamedTuple):
    """The starter's first message under the full watch: its child is about to be there."""


class Starter:
    def __init__(self, launch: Launch, confinement: LinuxConfinement, status: Channel) -> None:
        """It answers `Started` or `NotStarted` on `status`."""
        self._launch = launch
        self._confinement = confinement
        self._status = status
        self._gate = ""
        self._held = contextlib.ExitStack()  # until the program has started
        self._endings: SimpleQueue[None] = SimpleQueue()

    def start(self, streams: list[int]) -> None:
        """Add the worker's ends to `streams`. Call `finish_start` once the answer has come."""
        launch = self._launch
        spawn = spawning.Spawn(launch.executable, launch.argv, launch.env)
        self._held.callback(spawn.close)
        if self._confinement.is_traced:
            gate = _gate(launch.policy.root)
            self._confinement.allow(gate)
            self._gate = f"/proc/self/fd/{gate}"
            spawn.open_as(self._gate, os.O_RDONLY | seccomp.O_UNWATCHED, 0)
        if launch.size is None:
            self._connect_pipes(spawn, streams)
        else:
            streams += os.openpty()
            slave = streams[-1]
            self._confinement.allow(slave)
            termios.tcsetwinsize(slave, (launch.size.rows, launch.size.columns))
            new_terminal.set_modes(slave)
            spawn.open_as(os.ttyname(slave), os.O_RDWR, 0)
            spawn.copy_as(0, 1)
            spawn.copy_as(0, 2)
        _allow_tracing(True)  # until its exec the program shares our memory, and is watched in it
        try:
            _thread.start_new_thread(self._live, (spawn,))  # threading.Thread would wait for it
        except RuntimeError as error:
            raise OSError(errno.EAGAIN, os.strerror(errno.EAGAIN)) from error

    def open_gate(self) -> None:
        self._held.callback(os.close, os.open(self._gate, os.O_RDWR))

    def finish_start(self) -> None:
        self._held.close()
        os.chdir("/")
        _allow_tracing(False)

    def end(self) -> None:
        self._endings.put(None)

    def _connect_pipes(self, spawn: spawning.Spawn, streams: list[int]) -> None:
        for standard in (0, 1, 2):
            ours, theirs = os.pipe()
            if standard == 0:
                ours, theirs = theirs, ours
            streams.append(ours)
            self._held.callback(os.close, theirs)
            spawn.copy_as(theirs, standard)

    def _live(self, spawn: spawning.Spawn) -> None:
        self._tell(self._start_program(spawn))
        self._endings.get()

    def _tell(self, message: object) -> None:
        with contextlib.suppress(OSError):  # the keeper has given up on this start
            os.write(self._status.fileno(), framed(message))  # send() is a watched call

    def _start_program(self, spawn: spawning.Spawn) -> Started | NotStarted:
        launch = self._launch
        try:
            # The first thread must get every signal, and a signal could interrupt a canary.
            signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
            if launch.stdin_path is not None:
                file = os.open(launch.stdin_path, os.O_RDONLY)
                self._held.callback(os.close, file)
                spawn.copy_as(file, 0)
            os.chdir(launch.cwd)
            self._confinement.enter(lambda listener: self._tell(ListenerReady(listener)))
            if self._gate:
                self._tell(AtTheGate())
            return Started(spawn.run())
        except BaseException as error:
            return NotStarted.of(error)


_gates: list[int] = []


def _gate(root: str) -> int:
    """A named pipe whose name is removed. Opening it to read waits until it has a writer."""
    if _gates:
        return _gates[0]
    path = os.path.join(root, f".gate-{os.getpid()}")
    try:
        os.mkfifo(path, 0o600)
    except OSError:  # a folder that is shared with Windows or macOS may not hold one
        path = f"/tmp/mr-gate-{os.urandom(8).hex()}"
        os.mkfifo(path, 0o600)
    try:
        _gates.append(os.open(path, os.O_PATH))
    finally:
        os.unlink(path)
    return _gates[0]


def _allow_tracing(is_allowed: bool) -> None:
    """Landlock lets a program trace what is confined as it is, and so read the starter's memory."""
    _erase_environment()
    if not _hides_untraceable_processes():
        kernel.prctl(kernel.PR_SET_DUMPABLE, is_allowed)


@functools.cache
def _erase_environment() -> None:
    """/proc shows it to a program whenever this process can be traced. A keeper needs none."""
    with open("/proc/self/stat", "rb") as stat:
        start, end = map(int, stat.read().rpartition(b")")[2].split()[_ENVIRONMENT_FIELDS])
    kernel.libc.clearenv()
    ctypes.memset(start, 0, end - start)


@functools.cache
def _hides_untraceable_processes() -> bool:
    """Then the worker could no longer see its keeper. See "hidepid" in proc(5)."""
    with open("/proc/self/mounts", "rb") as mounts:
        return any(b" /proc proc " in line and b"hidepid=" in line for line in mounts)
