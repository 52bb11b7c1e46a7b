"""The keeper: it starts one program at a time, answers its watcher, and outlives all that the program starts.

On Linux it is a child subreaper, so no descendant can leave it; elsewhere it follows their lineage. It kills by
"kill my children, reap, repeat until none". When its worker goes away it does the same, removes the scratch root
and exits.
"""

import contextlib
import os
import select
import signal
import sys
from typing import TYPE_CHECKING

from mockrun.isolation.enforcement import Watcher
from mockrun.isolation.platforms import confinement
from mockrun.isolation.scratch import Root
from mockrun.processes import posix_launch
from mockrun.processes.channel import Channel
from mockrun.processes.messages import Emptied, Exited, Launch, MemberList, NotStarted, Started
from mockrun.processes.readiness import wait_ready
from mockrun.processes.reaper import adopt_orphans
from mockrun.processes.tree import children

assert sys.platform != "win32"

if TYPE_CHECKING:
    from mockrun.processes.lineage import Lineage

_SCAN_EVERY = 0.1


def main(worker: Channel) -> None:
    os.umask(0o022)
    os.chdir("/")
    posix_launch.reset_signals()
    _Keeper(worker, is_subreaper=adopt_orphans()).serve()


class _Keeper:
    def __init__(self, worker: Channel, is_subreaper: bool) -> None:
        self._worker, self._is_subreaper = worker, is_subreaper
        self._lineage: Lineage | None = None
        self._census = MemberList()
        self._root: Root | None = None
        self._program: int | None = None  # until it is reaped
        self._occupied = False
        self._watcher: Watcher | None = None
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
                if self._wait(self._worker):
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
            self._occupied, self._program = False, None
            self._kill_all()
            if self._root and worker_has_gone:
                with contextlib.suppress(
                    OSError
                ):  # another keeper's program may still write; the last one succeeds
                    self._root.remove()

    def _wait(self, channel: Channel, reap: bool = True) -> bool:
        """Serve the watcher and reap children for one round. True when `channel` can be read."""
        watched = [channel.fileno(), self._wakeups] if reap else [channel.fileno()]
        if self._lineage and reap:
            ready = wait_ready(watched + self._lineage.descriptors, timeout=_SCAN_EVERY)[0]
            self._reap()
        elif self._watcher is None:
            ready = wait_ready(watched)[0]
        else:
            ready = self._answer_calls_until_ready(self._watcher, watched)
        if self._wakeups in ready:
            os.read(self._wakeups, 4096)
            self._reap()
        return channel.fileno() in ready

    def _answer_calls_until_ready(self, watcher: Watcher, watched: list[int]) -> list[int]:
        poller, listener = select.poll(), watcher.fileno()
        for descriptor in (listener, *watched):
            poller.register(descriptor, select.POLLIN)
        while True:
            events = dict(poller.poll())
            event = events.pop(listener, 0)
            if event & select.POLLIN:
                watcher.answer()
            elif event:  # no process is left under the filter
                self._close_watcher()
                return list(events)
            if events:
                return list(events)

    def _close_watcher(self) -> None:
        if self._watcher:
            self._watcher.close()
            self._watcher = None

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
        if isinstance(answer, Started):
            self._program, self._occupied = answer.pid, True
            self._worker.send(answer, streams)
        else:
            self._kill_all()
            self._worker.send(answer)
        for descriptor in streams:
            os.close(descriptor)

    def _start(self, launch: Launch, streams: list[int]) -> Started | NotStarted:
        with contextlib.closing(confinement(launch.policy, launch.enforcement)) as confined:
            status, childs_end = Channel.pair()
            with contextlib.closing(status):
                with contextlib.closing(childs_end):
                    pid, ends = posix_launch.fork_program(launch, confined, childs_end)
                streams += ends
                if self._lineage:
                    self._lineage.add(pid)
                while not status.ended:
                    if self._wait(status, reap=False):
                        status.read()
                    while status.messages:
                        message = status.messages.popleft()
                        if isinstance(message, NotStarted):
                            return message
                        if not status.descriptors:
                            return NotStarted(1, "Too many open files", own_fault=True)
                        if message == posix_launch.SLAVE:
                            streams.append(status.descriptors.pop(0))
                        elif message == posix_launch.LISTENER:
                            self._watcher = confined.watch(
                                status.descriptors.pop(0), self._worker.send
                            )
        return Started(pid)

    def _reap(self) -> bool:
        """True when nothing of the program is left."""
        try:
            while (reaped := os.waitpid(-1, os.WNOHANG))[0]:
                if reaped[0] == self._program:
                    self._program = None
                    code = os.waitstatus_to_exitcode(reaped[1])
                    self._worker.send(Exited(code) if code >= 0 else Exited(None, -code))
        except ChildProcessError:
            if self._follow_lineage():
                return False
            if self._lineage:
                self._lineage.close()
                self._lineage = None
            self._close_watcher()
            if self._occupied:
                self._occupied = False
                self._worker.send(Emptied())
            return True
        self._follow_lineage()
        return False

    def _follow_lineage(self) -> bool:
        """True while it has members."""
        if self._lineage is None:
            return False
        members = self._lineage.scan()
        if (census := MemberList(tuple(self._lineage.strays()))) != self._census:
            self._census = census
            if self._occupied:
                self._worker.send(census)
        return bool(members)

    def _kill_all(self) -> None:
        while not self._reap():
            if self._lineage:
                self._lineage.kill()
            for child in children(os.getpid()):
                # A child's PID cannot be reused before we reap it, so this reaches no stranger.
                with contextlib.suppress(OSError):
                    os.kill(child, signal.SIGKILL)
            # No signal tells of a process that is handed to us, so the wait is bounded.
            if wait_ready([self._wakeups], timeout=0.02)[0]:
                os.read(self._wakeups, 4096)
