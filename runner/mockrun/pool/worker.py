"""A worker: it plays one scenario at a time, and tears down when the main process goes away."""

from __future__ import annotations

import contextlib
import gc
import os
import sys
from typing import TYPE_CHECKING

from mockrun.engine.job import Job
from mockrun.model.problem import Interrupted, explained
from mockrun.pool.messages import Cancel, FirstSteps, send_first_steps
from mockrun.processes.channel import Channel

if TYPE_CHECKING:
    from mockrun.engine.host import Host
    from mockrun.model.scenario import Step
    from mockrun.terminal.loop import Handlers


class _Parent:
    """The main process, as a source of interrupts."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def attend(self, readers: Handlers, writers: Handlers) -> None:
        self._stop_if_told()
        readers[self._channel.fileno()] = self._hear

    def _hear(self) -> None:
        self._channel.read()
        self._stop_if_told()

    def _stop_if_told(self) -> None:
        messages = self._channel.messages
        if messages and isinstance(messages[0], Cancel):
            messages.popleft()
            raise Interrupted
        if self._channel.ended:
            raise Interrupted


def main(channel: Channel) -> None:
    # The main process forks as early as it can, and loads scenarios while we load the engine.
    gc.disable()  # What imports make is never garbage.
    from mockrun.engine.host import Host

    level = channel.receive()
    if level is None:
        return
    try:
        with contextlib.closing(Host("checked" if level == "checked" else "enforced")) as host:
            _serve(host, channel)
    except Exception as error:
        sys.exit(f"mockrun: {explained(error).message}")
    os._exit(0)  # The main process waits for this, and nothing is left to flush.


def _serve(host: Host, channel: Channel) -> None:
    host.keepers.warm_up()  # before the engine is loaded, so that it need not wait for that
    from mockrun.pool.attempts import play

    gc.freeze()
    gc.enable()
    parent = _Parent(channel)
    while job := _next_job(channel):
        result = play(host, job, parent, channel)
        channel.send(result._replace(steps=send_first_steps(channel, result.steps)))
        del job, result  # or two long scenarios would be in memory at once


def _next_job(channel: Channel) -> Job | None:
    steps: list[Step] = []
    while (message := channel.receive()) is not None:
        if isinstance(message, FirstSteps):
            steps += message.steps
        elif isinstance(message, Job):  # A `Cancel` may come just after its job has ended.
            return message.with_steps((*steps, *message.scenario.steps))
    return None
