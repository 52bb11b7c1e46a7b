"""Steps that wait: for a condition, or as a last resort for the clock."""

import time
from collections.abc import Callable

from mockrun.engine import explaining
from mockrun.engine.run import Run
from mockrun.language import values
from mockrun.language.fields import REQUIRED, Values, field
from mockrun.language.spec import Arguments, step
from mockrun.model.problem import BadValue, StepFailed
from mockrun.processes.tree import Process
from mockrun.steps.shared import hints
from mockrun.steps.shared.ports import wait_for_port, wait_for_socket
from mockrun.terminal.terminal import Terminal

_TERMINAL_CONDITIONS = ("input", "foreground", "quiet")
_INPUT_MODES = {"hidden": "a hidden line", "raw": "key by key", "line": "a visible line"}
_INPUT_MODE = values.word(*_INPUT_MODES)
_SHORTEST_SYSTEM_NAME = 15  # Linux cuts a process's name there


_NO_CONDITION = {
    "input": (
        "A Windows program sets its input mode only for the moment that it reads.",
        "Expect its prompt.",
    ),
    "foreground": (
        "A Windows console has no foreground process.",
        "Expect something that the program prints.",
    ),
    "socket": ("Python cannot connect to a Unix socket on Windows.", 'Wait for a "port".'),
}


def _refuse_on_windows(arguments: Arguments) -> None:
    for name, limit in _NO_CONDITION.items():
        if arguments[name] is not None:
            raise BadValue(*limit)


@step(
    "wait",
    "500ms",
    waits=False,
    warning=(
        "A fixed wait is too short on a slow machine, and too long on a fast one.",
        'Wait for what happens instead, with "expect" or "wait_for".',
    ),
)
def wait(
    run: Run,
    duration: float = field(values.DURATION, "How long.", "500ms", default=REQUIRED),
) -> None:
    """Wait for a fixed time. It is the last resort: prefer expect or wait_for."""
    run.pause(duration)


def _read_input_mode(raw: object, known: Values) -> object:
    """It is the step's short form, so people write there whatever they want to wait for."""
    try:
        return _INPUT_MODE.read(raw, known)
    except BadValue as error:
        if str(raw).lower() == "settled":
            error.hint = "Write it as:  - wait_for: {settled: true}"
        else:
            error.hint += ' To wait for a text, use "expect".'
        raise


def _refuse_unsettled(arguments: Arguments) -> None:
    if arguments["settled"] is False:
        raise BadValue(
            '"settled: false" waits for nothing.', 'Write "settled: true", or leave it out.'
        )


@step(
    "wait_for",
    {"settled": True},
    {"input": "hidden"},
    {"quiet": "100ms"},
    terminal=lambda fields: any(name in fields for name in _TERMINAL_CONDITIONS),
    on_pipes=lambda fields: "input" not in fields and "foreground" not in fields,
    asserts=True,
    needs_one_of=(*_TERMINAL_CONDITIONS, "socket", "port", "settled"),
    validate=_refuse_unsettled,
    on_windows=_refuse_on_windows,
)
def wait_for(
    run: Run,
    input: str | None = field(
        _INPUT_MODE._replace(read=_read_input_mode),
        "How the program reads: key by key (raw), a line without echo (hidden), "
        "or a visible line (line).",
        "hidden",
    ),
    foreground: str | None = field(
        values.NAME,
        "The name of a process that has the terminal, and so would get Ctrl-C.",
        "sleep",
    ),
    quiet: float | None = field(values.DURATION, "No output has come for this long.", "300ms"),
    socket: str | None = field(
        values.PATH, "A Unix socket that accepts connections.", "${root}/app.sock"
    ),
    port: int | None = field(
        values.whole_number("a port", 1, 65535),
        "A port on this machine's loopback address that accepts connections.",
        8080,
    ),
    settled: bool | None = field(
        values.FLAG, "The scenario's programs have finished reacting.", True
    ),
) -> None:
    """Wait for a condition, in place of a sleep."""
    if input:
        _input_mode(run, run.terminal, input)
    if foreground is not None:
        _foreground(run, run.terminal, foreground)
    if socket:
        wait_for_socket(run, socket)
    if port:
        wait_for_port(run, port)
    if settled:
        run.settle([run.terminal] if run.terminal_name else run.programs)
    if quiet:
        _quiet(run, run.terminal, quiet)


def _quiet(run: Run, terminal: Terminal, seconds: float) -> None:
    began = time.monotonic()

    def is_quiet() -> bool:
        terminal.read()
        quiet_at = max(began, terminal.last_activity) + seconds
        run.loop.wake_at(quiet_at)
        return terminal.output.ended or time.monotonic() >= quiet_at

    if not run.loop.wait_until(is_quiet, max(run.deadline, began + 2 * seconds)):
        raise StepFailed(
            f"The program kept printing: it was never quiet for {values.spoken(seconds)}.",
            'Wait for text that it prints when it is done, with "expect".',
        )


def _on_live_terminal(run: Run, terminal: Terminal, holds: Callable[[], bool], goal: str) -> bool:
    if not run.wait_for(lambda: not terminal.is_open or holds(), poll=True):
        return False
    if not terminal.is_open:
        run.await_exit_status(terminal)
        raise StepFailed(
            f"{explaining.ending(terminal)} before {goal}.",
            "See on the screen why it ended so early.",
        )
    return True


def _input_mode(run: Run, terminal: Terminal, wanted: str) -> None:
    def mode() -> str:
        return terminal.device.line_modes().input_mode

    if not _on_live_terminal(
        run, terminal, lambda: mode() == wanted, f"it asked for {wanted} input"
    ):
        raise StepFailed(
            f"The program did not ask for {wanted} input{run.within}. "
            f"It reads {_INPUT_MODES[mode()]}.",
            f'If that is how it asks, write "input: {mode()}". {hints.waiting_hint(run, terminal)}',
        )


def _foreground(run: Run, terminal: Terminal, wanted: str) -> None:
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
            f"{wanted} did not come to the foreground{run.within}. "
            f"There now: {', '.join(dict.fromkeys(names())) or 'nothing'}.",
            "Check the name. A command that ends at once may be gone before it is seen.",
        )
