"""Starting one confined program on Linux, and serving its watch, in the keeper's first thread."""

import contextlib
import os
import select
import signal
import sys
import time
from collections.abc import Callable

from mockrun import waits
from mockrun.isolation.linux.confinement import LinuxConfinement
from mockrun.isolation.linux.listener import Listener
from mockrun.isolation.linux.watcher import Watcher
from mockrun.processes.channel import Channel
from mockrun.processes.linux.starter import AtTheGate, ListenerReady, Starter
from mockrun.processes.linux.tracer import Tracer
from mockrun.processes.messages import Launch, NotStarted, Started
from mockrun.processes.readiness import wait_ready
from mockrun.processes.reaper import news_of_children
from mockrun.processes.tree import children

assert sys.platform == "linux"

_SIGCHLD = (int(signal.SIGCHLD),)


class LinuxSupervision:
    def __init__(self, launch: Launch, tell: Callable[[object], None]) -> None:
        self._launch = launch
        self._tell = tell
        self._starter: Starter | None = None
        self._listener: Listener | None = None
        self._tracer: Tracer | None = None

    def start(self, streams: list[int]) -> Started | NotStarted:
        launch = self._launch
        with contextlib.ExitStack() as stack:
            confinement = LinuxConfinement(launch.policy, launch.enforcement)
            stack.callback(confinement.close)
            status, starters_end = Channel.pair()
            stack.callback(status.close)
            stack.callback(starters_end.close)
            starter = self._starter = Starter(launch, confinement, starters_end)
            stack.callback(starter.finish_start)
            starter.start(streams)
            watcher = Watcher(launch.policy, confinement.enforcement, self._tell)
            refusal = None
            while not isinstance(message := self._hear(status), Started | NotStarted):
                if isinstance(message, ListenerReady):
                    self._listener = Listener(message.descriptor, watcher)
                elif isinstance(message, AtTheGate):
                    refusal = self._trace(starter, status, watcher)
            return refusal or message

    def _hear(self, status: Channel) -> object:
        while not status.messages:
            if self.wait([status.fileno()], None):
                status.read()
        return status.receive()

    def _trace(self, starter: Starter, status: Channel, watcher: Watcher) -> NotStarted | None:
        while not (found := children(os.getpid())):
            if status.messages or wait_ready([status.fileno()], (), waits.FIRST_CHILD_POLL)[0]:
                return None  # there was no room for another process
        try:
            self._tracer = Tracer(found[0], self._launch, watcher, self._tell)
        except OSError as error:
            return NotStarted(
                0,
                f"The program could not be traced ({error.strerror}), so it was not started.",
                "To watch it without tracing, add:  isolation: {watch: light}",
            )
        finally:
            starter.open_gate()  # untraced, its exec fails
        self._tracer.serve_until_started()
        return None

    def wait(self, descriptors: list[int], timeout: float | None) -> list[int]:
        """With a timeout, it answers one call of the light watch at the most."""
        if self._listener is None:
            return wait_ready(descriptors, timeout=timeout)[0]
        listener = self._listener
        poller = select.poll()
        for descriptor in (listener.fileno(), *descriptors):
            poller.register(descriptor, select.POLLIN)
        only_a_call = [(listener.fileno(), select.POLLIN)]
        if timeout is None:
            while (found := poller.poll()) == only_a_call:
                listener.answer()
        else:
            found = poller.poll(timeout * 1000)
        events = dict(found)
        event = events.pop(listener.fileno(), 0)
        if event & select.POLLIN:
            listener.answer()
        elif event:  # no process is left under the filter
            self._close_listener()
        return list(events)

    def hear_children(self, on_end: Callable[[int, int], None]) -> bool:
        """Calls come in bursts. Within one, this short loop spares each a signal handler."""
        tracer = self._tracer
        until = time.monotonic() + waits.BURST
        # Waking a processor that has gone idle takes longer than most pauses between two calls.
        awake_for = waits.AWAKE_IN_A_BURST if tracer and _has_a_spare_processor() else 0.0
        sleep_at = 0.0
        signal.pthread_sigmask(signal.SIG_BLOCK, _SIGCHLD)
        try:
            while True:
                # All are heard before any goes on, so that a quick one keeps no other waiting.
                news, has_children = news_of_children()
                for pid, status in news:
                    if tracer and os.WIFSTOPPED(status):
                        tracer.serve(pid, status)
                        continue
                    if tracer:
                        tracer.forget(pid)
                    on_end(pid, status)
                now = time.monotonic()
                if not (tracer and has_children) or now > until:
                    return has_children
                if news:
                    sleep_at = now + awake_for
                if now >= sleep_at and not signal.sigtimedwait(_SIGCHLD, waits.PAUSE_IN_A_BURST):
                    return True
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGCHLD)

    def note_killing(self) -> None:
        if self._tracer:
            self._tracer.is_killing = True

    def close(self) -> None:
        if self._starter:
            self._starter.end()
        self._close_listener()

    def _close_listener(self) -> None:
        if self._listener:
            self._listener.close()
            self._listener = None


def _has_a_spare_processor() -> bool:
    """Without one, a keeper that stays awake holds up its own program. See proc_loadavg(5)."""
    try:
        with open("/proc/loadavg", "rb", buffering=0) as load:
            running = load.read(128).split()[3].partition(b"/")[0]
    except OSError:
        return False
    return int(running) < len(os.sched_getaffinity(0))
