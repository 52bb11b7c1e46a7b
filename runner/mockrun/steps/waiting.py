"""Steps that wait: for a condition, or as a last resort for the clock."""

import time
from collections.abc import Callable
from typing import Annotated

from mockrun.language import values
from mockrun.language.table import step
from mockrun.language.values import Duration, OptionalPath
from mockrun.model.problem import StepFailed
from mockrun.processes.tree import Process
from mockrun.runtime import explaining
from mockrun.runtime.run import ScenarioRun
from mockrun.runtime.servers import wait_for_port, wait_for_socket
from mockrun.terminal.terminal import Terminal

TERMINAL_CONDITIONS = ("input", "foreground", "quiet")
_INPUT_MODES = {"raw": "key by key", "hidden": "a hidden line", "line": "a visible line"}
_SHORTEST_SYSTEM_NAME = 15  # Linux cuts a process's name there


@step("wait")
def wait(run: ScenarioRun, duration: Duration) -> None:
    run.pause(duration)


@step("wait_for", asserts=True)
def wait_for(
    run: ScenarioRun,
    input_: Annotated[str | None, values.word(*_INPUT_MODES)] = None,
    foreground: Annotated[str | None, values.parsed(str)] = None,
    quiet: Annotated[float | None, values.parsed(values.duration)] = None,
    socket_: OptionalPath = None,
    port: Annotated[int | None, values.whole_number("a port", 1, 65535)] = None,
) -> None:
    if input_:
        _input_mode(run, run.terminal, input_)
    if foreground is not None:
        _foreground(run, run.terminal, foreground)
    if socket_:
        wait_for_socket(run, socket_)
    if port:
        wait_for_port(run, port)
    if quiet and not wait_for_quiet(
        run, run.terminal, quiet, max(run.deadline, time.monotonic() + 2 * quiet)
    ):
        raise StepFailed(
            f"The program kept printing: it was never quiet for {values.spoken(quiet)}.",
            'Wait for text that it prints when it is done, with "expect".',
        )


def wait_for_quiet(run: ScenarioRun, terminal: Terminal, seconds: float, deadline: float) -> bool:
    began = time.monotonic()

    def is_quiet() -> bool:
        terminal.read()
        quiet_at = max(began, terminal.last_activity) + seconds
        run.loop.wake_at(quiet_at)
        return terminal.output.ended or time.monotonic() >= quiet_at

    return run.loop.wait_until(is_quiet, deadline)


def _on_live_terminal(
    run: ScenarioRun, terminal: Terminal, holds: Callable[[], bool], goal: str
) -> bool:
    if not run.loop.wait_until(lambda: not terminal.is_open or holds(), run.deadline, poll=True):
        return False
    if not terminal.is_open:
        run.await_exit_status(terminal)
        raise StepFailed(
            f"{explaining.ending(terminal)} before {goal}.",
            "See on the screen why it ended so early.",
        )
    return True


def _input_mode(run: ScenarioRun, terminal: Terminal, wanted: str) -> None:
    def mode() -> str:
        # A shell's line editor has the echo off too, and must not pass for the password prompt that follows it.
        line = terminal.device.line_modes()
        return "raw" if not line.canonical else "line" if line.echo else "hidden"

    if not _on_live_terminal(
        run, terminal, lambda: mode() == wanted, f"it asked for {wanted} input"
    ):
        raise StepFailed(
            f"The program did not ask for {wanted} input {run.within}. It reads {_INPUT_MODES[mode()]}.",
            f'If that is how it asks, write "input: {mode()}". {explaining.WAIT_LONGER}',
        )


def _foreground(run: ScenarioRun, terminal: Terminal, wanted: str) -> None:
    def names() -> list[str]:
        processes = map(Process, terminal.device.foreground(terminal.members()))
        return [
            name for process in processes if not process.has_exited() for name in process.names()
        ]

    spellings = {wanted, wanted[:_SHORTEST_SYSTEM_NAME]}
    if not _on_live_terminal(
        run, terminal, lambda: bool(spellings & set(names())), f"{wanted} was in the foreground"
    ):
        raise StepFailed(
            f"{wanted} did not come to the foreground {run.within}. "
            f"There now: {', '.join(dict.fromkeys(names())) or 'nothing'}.",
            "Check the name. A command that ends at once may be gone before it is seen.",
        )
