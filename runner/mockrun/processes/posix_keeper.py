"""The keeper: it starts one program at a time, answers its watcher, and outlives all of it.

On Linux it is a child subreaper, so no descendant can leave it. Elsewhere it follows their lineage.
It kills by "kill my children, reap, repeat until none". When its worker goes away it does the same,
removes the scratch root and exits.
"""

import contextlib
import os
import signal
import sys
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Protocol

from mockrun import waits
from mockrun.isolation.platforms import confinement
from mockrun.isolation.scratch import Root
from mockrun.processes import posix_launch
from mockrun.processes.channel import Channel
from mockrun.processes.messages import Emptied, Exited, Launch, MemberList, NotStarted, Started
from mockrun.processes.readiness import wait_ready
from mockrun.processes.reaper import adopt_orphans, news_of_children
from mockrun.processes.tree import children

assert sys.platform != "win32"

if TYPE_CHECKING:
    from mockrun.processes.lineage import Lineage


def load_modules() -> None:
    """Those with which a program is usually started."""
    if sys.platform == "linux":
        import_module("mockrun.processes.linux.supervision")
    else:
        import_module("mockrun.processes.posix_launch")


def main(worker: Channel) -> None:
    os.umask(0o022)
    os.chdir("/")
    _reset_signals()
    load_modules()
    _Keeper(worker, is_subreaper=adopt_orphans()).serve()


def _reset_signals() -> None:
    """An ignored or blocked signal stays so through exec, and would change a program."""
    for number in signal.valid_signals():
        with contextlib.suppress(OSError, ValueError):
            signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    signal.signal(signal.SIGPIPE, signal.SIG_IGN)


class Supervision(Protocol):
    """How a program is started and watched, where the keeper does that itself."""

    def start(self, streams: list[int]) -> Started | NotStarted: ...

    def wait(self, descriptors: list[int], timeout: float | None) -> list[int]:
        """Answer the program's calls until one of these can be read."""

    def hear_children(self, on_end: Callable[[int, int], None]) -> bool:
        """Serve those that have stopped, and reap. True while any is left."""

    def note_killing(self) -> None: ...

    def close(self) -> None: ...


class _Keeper:
    def __init__(self, worker: Channel, is_subreaper: bool) -> None:
        self._worker = worker
        self._is_subreaper = is_subreaper
        self._lineage: Lineage | None = None
        self._member_list = MemberList()  # as the worker knows it
        self._root: Root | None = None
        self._program: int | None = None  # until it is reaped
        self._occupied = False
        self._supervision: Supervision | None = None
        self._told_to_leave = False
        self._wakeups, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, self._leave)

    def _leave(self, *_: object) -> None:
        self._told_to_leave = True

    def serve(self) -> None:
        try:
            while not self._worker.ended and not self._told_to_leave:
                if self._wait():
                    self._worker.read()
                while self._worker.messages:
                    message = self._worker.messages.popleft()
                    if isinstance(message, Launch):
                        self._launch(message)
                    else:
                        self._kill_all()
        finally:
            worker_has_gone = self._worker.ended
            self._worker.close()  # first, or it would take our kill for the program's own end
            self._occupied = False
            self._program = None
            self._kill_all()
            if self._root and worker_has_gone:
                # Another keeper's program may still write there. The last keeper succeeds.
                with contextlib.suppress(OSError):
                    self._root.remove()

    def _wait(self) -> bool:
        """Serve the watcher and reap children for one round. True when the worker has written."""
        watched = [self._worker.fileno(), self._wakeups]
        timeout = None
        if self._lineage:
            watched += self._lineage.descriptors
            timeout = waits.DESCENDANTS_POLL
        if self._supervision:
            ready = self._supervision.wait(watched, timeout)
        else:
            ready = wait_ready(watched, timeout=timeout)[0]
        if self._wakeups in ready:
            os.read(self._wakeups, 4096)
        if self._wakeups in ready or self._lineage:
            self._reap()
        return self._worker.fileno() in ready

    def _launch(self, launch: Launch) -> None:
        self._root = launch.root
        streams: list[int] = []
        try:
            if not self._is_subreaper:
                from mockrun.processes.lineage import MARKER, Lineage

                self._lineage = Lineage()
                launch = launch._replace(env={**launch.env, MARKER: self._lineage.token})
            answer = self._start(launch, streams)
        except OSError as error:
            answer = NotStarted(error.errno or 1, error.strerror or str(error), own_fault=True)
        except ValueError as error:
            answer = NotStarted.of(error)
        if isinstance(answer, Started):
            self._program = answer.pid
            self._occupied = True
            self._worker.send(answer, streams)
        else:
            self._kill_all()
            self._worker.send(answer)
        for descriptor in streams:
            os.close(descriptor)

    def _start(self, launch: Launch, streams: list[int]) -> Started | NotStarted:
        if sys.platform == "linux" and launch.enforcement.blocks:
            from mockrun.processes.linux.supervision import LinuxSupervision

            self._supervision = LinuxSupervision(launch, self._worker.send)
            answer = self._supervision.start(streams)
            if self._lineage and isinstance(answer, Started):
                self._lineage.add(answer.pid)
            return answer
        return self._fork(launch, streams)

    def _fork(self, launch: Launch, streams: list[int]) -> Started | NotStarted:
        confined = confinement(launch.policy, launch.enforcement)
        status, childs_end = Channel.pair()
        with contextlib.closing(status):
            with contextlib.closing(childs_end):
                pid, ends = posix_launch.fork_program(launch, confined, childs_end)
            streams += ends
            if self._lineage:
                self._lineage.add(pid)
            while (message := status.receive()) is not None:  # it closes when the program starts
                if isinstance(message, NotStarted):
                    return message
                if not status.descriptors:
                    return NotStarted(1, "Too many open files", own_fault=True)
                streams += status.take_descriptors()
        return Started(pid)

    def _reap(self) -> bool:
        """True when nothing of the program is left."""
        has_children = self._reap_ended()
        has_members = self._follow_lineage()
        if has_children or has_members:
            return False
        if self._lineage:
            self._lineage.close()
            self._lineage = None
        if self._supervision:
            self._supervision.close()
            self._supervision = None
        if self._occupied:
            self._occupied = False
            self._worker.send(Emptied())
        return True

    def _reap_ended(self) -> bool:
        """True while any child is left. Traced threads count as children, and tell of stops too."""
        if self._supervision:
            return self._supervision.hear_children(self._note_end)
        ended, has_children = news_of_children()
        for pid, status in ended:
            self._note_end(pid, status)
        return has_children

    def _note_end(self, pid: int, status: int) -> None:
        if pid == self._program:
            self._program = None
            self._worker.send(Exited.of(status))

    def _follow_lineage(self) -> bool:
        """True while it has members."""
        if self._lineage is None:
            return False
        members = self._lineage.scan()
        member_list = MemberList(strays=tuple(self._lineage.strays()))
        if self._occupied and member_list != self._member_list:
            self._member_list = member_list
            self._worker.send(member_list)
        return bool(members)

    def _kill_all(self) -> None:
        if self._supervision:
            self._supervision.note_killing()
        while not self._reap():
            if self._lineage:
                self._lineage.kill()
            for child in children(os.getpid()):
                # A child's PID cannot be reused before we reap it, so this reaches no stranger.
                with contextlib.suppress(OSError):
                    os.kill(child, signal.SIGKILL)
            # No signal tells of a process that is handed to us, so the wait is bounded.
            if wait_ready([self._wakeups], timeout=waits.ORPHAN_POLL)[0]:
                os.read(self._wakeups, 4096)
