"""Forking one of mockrun's own processes. That saves imports, but needs a parent with no thread."""

import contextlib
import gc
import os
import signal
import sys
from collections.abc import Callable, Iterable
from typing import NoReturn

from mockrun.model.problem import explained
from mockrun.processes.channel import Channel

assert sys.platform != "win32"


class Forked:
    """As much of subprocess.Popen as is needed."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.returncode: int | None = None

    def poll(self) -> int | None:
        return self._reap(os.WNOHANG)

    def wait(self) -> int:
        return self._reap(0) or 0

    def kill(self) -> None:
        if self.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)

    def _reap(self, options: int) -> int | None:
        if self.returncode is None:
            try:
                pid, status = os.waitpid(self.pid, options)
                if pid:
                    self.returncode = os.waitstatus_to_exitcode(status)
            except ChildProcessError:  # our caller had SIGCHLD ignored, so the status is lost
                self.returncode = 1
        return self.returncode


def fork(main: Callable[[Channel], None], name: str) -> tuple[Forked, Channel]:
    """Run `main` in a session of its own, with no descriptor but its channel and standard error."""
    ours, theirs = Channel.pair()
    try:
        pid = os.fork()
    except OSError:
        ours.close()
        theirs.close()
        raise
    if pid == 0:
        _live(main, theirs, name)
    theirs.close()
    return Forked(pid), ours


def _live(main: Callable[[Channel], None], channel: Channel, name: str) -> NoReturn:
    try:
        gc.freeze()  # the parent's garbage owns descriptor numbers that will mean other files here
        gc.enable()
        os.setsid()
        signal.set_wakeup_fd(-1)
        close_all_but([channel.fileno()])
        nothing = os.open(os.devnull, os.O_RDWR)
        os.dup2(nothing, 0)
        os.dup2(nothing, 1)
        os.close(nothing)
        # Under another name, it outlives a "killall mockrun" and can clean up.
        with contextlib.suppress(OSError), open("/proc/self/comm", "r+b", buffering=0) as own_name:
            own_name.write(name.encode())
        main(channel)
        os._exit(0)
    except Exception as error:
        os.write(2, f"mockrun: {explained(error).message}\n".encode(errors="replace"))
    finally:
        os._exit(1)


def close_all_but(keep: Iterable[int]) -> None:
    first = 3
    for descriptor in [*sorted(keep), min(os.sysconf("SC_OPEN_MAX"), 1 << 20)]:
        if first < descriptor:
            os.closerange(first, descriptor)
        first = descriptor + 1
