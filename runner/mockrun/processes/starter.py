"""The starter: a thread of the keeper that confines itself and then starts the program, on Linux.

Landlock, seccomp and capabilities all belong to a thread, and a program inherits them from the
thread that starts it. That costs far less than a fork of Python. The keeper's first thread stays
free, and answers the watcher. So the starter must make no watched call while it holds the GIL.

1. It confines itself, proves that with the canaries, and starts the program.
2. It stays until the program is over, because a program can ask to die with its parent thread.
3. When asked, it shows whether the program's last call was lost: see `Confinement.make_last_call`.
"""

import _thread
import contextlib
import errno
import functools
import os
import signal
import sys
import termios
from _queue import SimpleQueue
from collections.abc import Callable
from typing import NamedTuple

from mockrun.isolation.enforcement import Confinement
from mockrun.isolation.linux import kernel
from mockrun.processes import new_terminal, spawning
from mockrun.processes.channel import Channel
from mockrun.processes.messages import Launch, NotStarted, Started

assert sys.platform == "linux"

_SIGNALS = signal.valid_signals()


class Listener(NamedTuple):
    """The starter's first message, if its calls are watched."""

    descriptor: int


class Starter:
    def __init__(self, launch: Launch, confinement: Confinement, status: Channel) -> None:
        """It answers `Started` or `NotStarted` on `status`."""
        self.thread = 0  # the kernel's number for it
        self._launch = launch
        self._confinement = confinement
        self._status = status
        self._held = contextlib.ExitStack()  # until the program has started
        self._orders: SimpleQueue[Callable[[], None] | None] = SimpleQueue()

    def start(self, streams: list[int]) -> None:
        """Add the worker's ends to `streams`. Call `finish_start` once the answer has come."""
        launch = self._launch
        spawn = spawning.Spawn(launch.executable, launch.argv, launch.env)
        self._held.callback(spawn.close)
        if launch.size is None:
            self._connect_pipes(spawn, streams)
        else:
            streams += os.openpty()
            slave = streams[-1]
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

    def finish_start(self) -> None:
        self._held.close()
        os.chdir("/")
        _allow_tracing(False)

    def make_last_call(self) -> None:
        self._orders.put(self._confinement.make_last_call)

    def end(self) -> None:
        self._orders.put(None)

    def _connect_pipes(self, spawn: spawning.Spawn, streams: list[int]) -> None:
        for standard in (0, 1, 2):
            ours, theirs = os.pipe()
            if standard == 0:
                ours, theirs = theirs, ours
            streams.append(ours)
            self._held.callback(os.close, theirs)
            spawn.copy_as(theirs, standard)

    def _live(self, spawn: spawning.Spawn) -> None:
        self._status.send(self._start_program(spawn))
        while order := self._orders.get():
            order()

    def _start_program(self, spawn: spawning.Spawn) -> Started | NotStarted:
        launch = self._launch
        try:
            # A signal could interrupt a call of this thread, which would look like a lost one.
            signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
            self.thread = _thread.get_native_id()
            if launch.stdin_path is not None:
                file = os.open(launch.stdin_path, os.O_RDONLY)
                self._held.callback(os.close, file)
                spawn.copy_as(file, 0)
            os.chdir(launch.cwd)
            self._confinement.enter(lambda listener: self._status.send(Listener(listener)))
            return Started(spawn.run())
        except BaseException as error:
            return NotStarted.of(error)


def _allow_tracing(is_allowed: bool) -> None:
    """Landlock lets a program trace what is confined as it is, and so read the starter's memory."""
    if not _hides_untraceable_processes():
        kernel.prctl(kernel.PR_SET_DUMPABLE, is_allowed)


@functools.cache
def _hides_untraceable_processes() -> bool:
    """Then the worker could no longer see its keeper. See "hidepid" in proc(5)."""
    with open("/proc/self/mounts", "rb") as mounts:
        return any(b" /proc proc " in line and b"hidepid=" in line for line in mounts)
