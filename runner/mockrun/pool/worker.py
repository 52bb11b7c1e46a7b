"""A worker: it plays one scenario at a time, and tears down when the main process goes away."""

import contextlib
import os
import sys
import time

from mockrun.model.problem import Interrupted, StepFailed, explained
from mockrun.model.result import Failure
from mockrun.play.attempts import play
from mockrun.play.host import Host
from mockrun.play.job import Job
from mockrun.play.play import Play
from mockrun.pool.messages import Cancel, Finish, Look, Open, Perform, Progress
from mockrun.processes.channel import Channel
from mockrun.runtime.explaining import printed
from mockrun.steps.waiting import wait_for_quiet
from mockrun.terminal.loop import Handlers
from mockrun.terminal.output import SETTLE
from mockrun.terminal.piped import PipedProgram

_FOREVER = float("inf")


class _Parent:
    """The main process, as a source of interrupts."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel

    def attend(self, readers: Handlers, writers: Handlers) -> None:
        self._stop_if_told()
        readers[self.channel.fileno()] = self._hear

    def _hear(self) -> None:
        self.channel.read()
        self._stop_if_told()

    def _stop_if_told(self) -> None:
        messages = self.channel.messages
        if messages and isinstance(messages[0], Cancel):
            messages.popleft()
            raise Interrupted
        if self.channel.ended:
            raise Interrupted


def main(channel: Channel) -> None:
    level = channel.receive()
    if level is None:
        return
    parent = _Parent(channel)
    try:
        with contextlib.closing(Host("checked" if level == "checked" else "enforced")) as host:
            while (message := channel.receive()) is not None:
                if isinstance(message, Job):
                    channel.send(play(host, message, parent, channel.send))
                elif isinstance(message, Open):
                    _serve_live(host, message.job, parent)
    except Exception as error:
        sys.exit(f"mockrun: {explained(error).message}")
    os._exit(0)  # the main process waits for this, and nothing is left to flush


def _serve_live(host: Host, job: Job, parent: _Parent) -> None:
    channel = parent.channel
    try:
        playing = Play(host, job, parent, channel.send)
    except OSError as error:
        return channel.send(job.result("error", Failure.of(job.scenario.location, error)))
    try:
        playing.set_up()
        channel.send(_progress(playing, 0, {}))
        while playing.status == "passed":
            with playing.judged():
                playing.run.loop.wait_until(lambda: channel.messages, _FOREVER)
            message = channel.messages.popleft() if playing.status == "passed" else Finish()
            if not isinstance(message, Perform | Look):
                break
            done, before = len(playing.steps), dict(playing.run.values)
            playing.run.last_program = None
            if isinstance(message, Look):
                _turn_to(playing, message.terminal)
            else:
                _perform(playing, message)
            if playing.status in ("passed", "failed"):
                channel.send(_progress(playing, done, before))
                playing.clear_failure()
        playing.end_of_steps()
    finally:
        channel.send(playing.finish())
    return None


def _perform(playing: Play, message: Perform) -> None:
    run = playing.run
    run.scenario = message.scenario
    for name, value in message.scenario.constants.items():
        run.values.setdefault(name, value)
    playing.perform_all(message.scenario.steps[message.first :])


def _turn_to(playing: Play, name: str | None) -> None:
    run = playing.run
    run.terminal_name = name
    with playing.judged():
        if name and name not in run.terminals:
            raise StepFailed(
                f'No terminal is named "{name}".',
                f"Named so far: {', '.join(run.terminals) or 'none'}.",
            )


def _progress(playing: Play, done: int, values_before: dict[str, str]) -> Progress:
    run = playing.run
    if playing.status == "passed" and run.last_terminal:
        with playing.judged():
            # Whoever explores wants to see the answer to what was just typed.
            wait_for_quiet(
                run, run.chosen_terminal or run.last_terminal, SETTLE, time.monotonic() + 1
            )
    terminal = run.chosen_terminal or run.last_terminal
    screen = run.masker.frame(terminal.frame()).text if terminal else ""
    captures = {
        name: run.masker.text(value)
        for name, value in run.values.items()
        if values_before.get(name) != value and name not in run.scenario.constants
    }
    output = printed(run, run.last_program) if isinstance(run.last_program, PipedProgram) else ""
    hide = run.masker.everywhere
    return Progress(
        playing.status,
        hide(playing.failure),
        hide(tuple(playing.steps[done:])),
        screen,
        captures,
        output,
    )
