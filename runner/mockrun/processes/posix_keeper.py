"""The keeper: it starts one program at a time, answers its watcher, and outlives all of it.

On Linux it is a child subreaper, so no descendant can leave it. Elsewhere it follows their lineage.
It kills by "kill my children, reap, repeat until none". When its worker goes away it does the same,
removes the scratch root and exits.
"""

import contextlib
import os
import select
import signal
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Protocol

from mockrun.isolation.enforcement import Confinement, Watcher
from mockrun.isolation.platforms import confinement
from mockrun.isolation.scratch import Root
from mockrun.processes import posix_launch, starter
from mockrun.processes.channel import Channel
from mockrun.processes.messages import Emptied, Exited, Launch, MemberList, NotStarted, Started
from mockrun.processes.readiness import wait_ready
from mockrun.processes.reaper import adopt_orphans
from mockrun.processes.tree import children

assert sys.platform != "win32"

if TYPE_CHECKING:
    from mockrun.processes.lineage import Lineage

_SCAN_EVERY = 0.1
_LAST_CALL_PATIENCE = 5.0


def load_modules() -> None:
    """Those with which a program is usually started."""
    if sys.platform == "linux":
        import_module("mockrun.isolation.linux.confinement")
        import_module("mockrun.processes.starter")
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


class _Starter(Protocol):
    thread: int

    def make_last_call(self) -> None: ...

    def end(self) -> None: ...


class _Keeper:
    def __init__(self, worker: Channel, is_subreaper: bool) -> None:
        self._worker = worker
        self._is_subreaper = is_subreaper
        self._lineage: Lineage | None = None
        self._member_list = MemberList()  # as the worker knows it
        self._root: Root | None = None
        self._program: int | None = None  # until it is reaped
        self._occupied = False
        self._watcher: Watcher | None = None
        self._starter: _Starter | None = None
        self._needs_last_call = False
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
                        self._hear_last_call()  # first, since a kill loses calls too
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

    def _wait(self, channel: Channel, reap: bool = True) -> bool:
        """Serve the watcher and reap children for one round. True when `channel` can be read."""
        watched = [channel.fileno()]
        if reap:
            watched.append(self._wakeups)
        if self._lineage and reap:
            ready = self._answer_until_ready(watched + self._lineage.descriptors, _SCAN_EVERY)
            self._reap()
        else:
            ready = self._answer_until_ready(watched)
        if self._wakeups in ready:
            os.read(self._wakeups, 4096)
            self._reap()
        return channel.fileno() in ready

    def _answer_until_ready(self, watched: list[int], timeout: float | None = None) -> list[int]:
        """With a timeout, it answers one call at the most."""
        watcher = self._watcher
        if watcher is None:
            return wait_ready(watched, timeout=timeout)[0]
        listener = watcher.fileno()
        poller = select.poll()
        for descriptor in (listener, *watched):
            poller.register(descriptor, select.POLLIN)
        only_a_call = [(listener, select.POLLIN)]
        if timeout is None:
            while (found := poller.poll()) == only_a_call:
                watcher.answer()
        else:
            found = poller.poll(timeout * 1000)
        events = dict(found)
        event = events.pop(listener, 0)
        if event & select.POLLIN:
            watcher.answer()
        elif event:  # no process is left under the filter
            self._close_watcher()
        return list(events)

    def _hear_last_call(self) -> None:
        """It shows the watcher whether the call before it was lost."""
        if self._starter and self._watcher and self._needs_last_call:
            self._needs_last_call = False
            self._starter.make_last_call()
            self._watcher.answer_until(self._starter.thread, _LAST_CALL_PATIENCE)

    def _end_starter(self) -> None:
        if self._starter:
            self._hear_last_call()
            self._starter.end()
            self._starter = None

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
        with contextlib.ExitStack() as stack:
            confined = confinement(launch.policy, launch.enforcement)
            stack.callback(confined.close)
            status, other_end = Channel.pair()
            stack.callback(status.close)
            stack.callback(other_end.close)
            start = self._spawn if confined.is_of_a_thread else self._fork
            return start(launch, confined, status, other_end, streams)

    def _spawn(
        self,
        launch: Launch,
        confined: Confinement,
        status: Channel,
        starters_end: Channel,
        streams: list[int],
    ) -> Started | NotStarted:
        if sys.platform != "linux":
            raise NotImplementedError("only Linux can confine a thread")
        thread = starter.Starter(launch, confined, starters_end)
        try:
            thread.start(streams)
            self._starter = thread
            self._needs_last_call = launch.enforcement.loses_calls
            while isinstance(message := self._hear(status), starter.Listener):
                self._watcher = confined.watch(message.descriptor, self._worker.send)
        finally:
            thread.finish_start()
        assert isinstance(message, Started | NotStarted)
        if self._lineage and isinstance(message, Started):
            self._lineage.add(message.pid)
        return message

    def _fork(
        self,
        launch: Launch,
        confined: Confinement,
        status: Channel,
        childs_end: Channel,
        streams: list[int],
    ) -> Started | NotStarted:
        pid, ends = posix_launch.fork_program(launch, confined, childs_end)
        childs_end.close()
        streams += ends
        if self._lineage:
            self._lineage.add(pid)
        while (message := self._hear(status)) is not None:
            if isinstance(message, NotStarted):
                return message
            if not status.descriptors:
                return NotStarted(1, "Too many open files", own_fault=True)
            streams += status.take_descriptors()
        return Started(pid)

    def _hear(self, child: Channel) -> object | None:
        """The next message, or None once a forked child has become the program."""
        while not child.messages and not child.ended:
            if self._wait(child, reap=False):
                child.read()
        return child.receive()

    def _reap(self) -> bool:
        """True when nothing of the program is left."""
        has_children = self._reap_ended()
        has_members = self._follow_lineage()
        if has_children or has_members:
            return False
        if self._lineage:
            self._lineage.close()
            self._lineage = None
        self._end_starter()
        self._close_watcher()
        if self._occupied:
            self._occupied = False
            self._worker.send(Emptied())
        return True

    def _reap_ended(self) -> bool:
        """True while any child is left."""
        while True:
            try:
                pid, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return False
            if pid == 0:
                return True
            if pid == self._program:
                self._program = None
                self._worker.send(_exited(status))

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


def _exited(status: int) -> Exited:
    code = os.waitstatus_to_exitcode(status)
    if code < 0:
        return Exited(None, -code)
    return Exited(code)
