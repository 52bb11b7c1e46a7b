"""Steps that end processes, and that check whether they live."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mockrun.engine import exits
from mockrun.language import values
from mockrun.language.exits import EXIT_SET, SUCCESS, ExitSet
from mockrun.language.fields import REQUIRED, field
from mockrun.language.spec import Arguments, step
from mockrun.model.problem import BadValue, StepFailed
from mockrun.processes import messages, tree
from mockrun.steps.shared import exit_status, hints
from mockrun.terminal import terminal
from mockrun.vt import restoring

if TYPE_CHECKING:
    from mockrun.engine.run import Run
    from mockrun.terminal.terminal import Terminal

_HIGHEST_PID = 2**32 - 1


def _code_or_signal(arguments: Arguments) -> None:
    if arguments["code"] and arguments["signal"]:
        raise BadValue(
            'A program ends with a "code" or by a "signal", never both.', "Keep one of them."
        )


def _endings_on_windows(arguments: Arguments) -> None:
    if arguments["signal"] not in (None, messages.KILL):
        raise BadValue(
            "On Windows no signal ends a program, except KILL from the kill step.",
            'Expect a "code".',
        )
    if arguments["restored"]:
        raise BadValue(
            "A Windows console cannot be asked for its modes once its program has ended.",
            'Leave out "restored".',
        )


@step(
    "expect_exit",
    0,
    "nonzero",
    {"signal": "KILL"},
    terminal=True,
    on_pipes=lambda fields: not fields.get("restored"),
    asserts=True,
    checks_exit=True,
    validate=_code_or_signal,
    on_windows=_endings_on_windows,
)
def expect_exit(
    run: Run,
    code: ExitSet | None = field(
        EXIT_SET, "The exit status: a number, a list, nonzero or any. The default is 0.", 2
    ),
    signal: int | None = field(values.SIGNAL, "The signal that ended it.", "TERM"),
    restored: bool = field(
        values.FLAG,
        "It left every mode of the terminal as it began, such as echo, the cursor and the colour.",
        True,
        default=False,
    ),
) -> None:
    """Wait for the program's exit, and check how it ended."""
    terminal = run.terminal
    if not run.wait_for(lambda: terminal.exit):
        raise StepFailed(
            f"The program did not exit{run.within}.", hints.waiting_hint(run, terminal)
        )
    actual = terminal.exit
    assert actual
    terminal.intent.is_exit_checked = True
    exit_status.note_expected(terminal, code, signal)
    if signal:
        is_right = actual.signal == signal
    else:
        is_right = exit_status.accepts(run, code or SUCCESS, actual, exits.is_shell(terminal))
    if not is_right:
        wanted = messages.signal_name(signal) if signal else code or SUCCESS
        raise StepFailed(
            f"The program {actual}, but {wanted} was expected.",
            f'If that is right, write "expect_exit: {exit_status.as_expected(actual)}".',
        )
    if restored:
        _check_restored(run, terminal)


def _check_restored(run: Run, terminal: Terminal) -> None:
    if terminal.modes_at_exit is None:
        raise StepFailed(
            "The terminal was closed before the program ended, so its state cannot be checked.",
            'End the program with a key or a "signal", or leave out "restored".',
        )
    run.settle([terminal])  # the last of its output may still be on the way
    if faults := restoring.left_changed(terminal.display, terminal.modes_at_exit):
        raise StepFailed(
            f"The program left {restoring.in_words(faults)}.",
            "It must put the terminal back before it exits, or the shell after it is hard to use. "
            'If that does not matter here, leave out "restored".',
        )


def _no_signals_on_windows(arguments: Arguments) -> None:
    raise BadValue("Windows has no signals.", 'Use "press: ctrl+c", "hang_up" or "kill".')


@step(
    "signal",
    "TERM",
    terminal=lambda fields: "pid" not in fields,
    on_pipes=True,
    waits=False,
    on_windows=_no_signals_on_windows,
)
def send_signal(
    run: Run,
    name: int = field(values.SIGNAL, "The signal.", "TERM", default=REQUIRED),
    pid: int | None = field(
        values.whole_number("a process ID", 0, _HIGHEST_PID),
        "A process of this scenario. Any other PID fails the step.",
        "${child}",
    ),
) -> None:
    """Send a signal to the terminal's program alone, or to one process of this scenario."""
    run.let_react(run.programs)
    if pid is None:
        if run.terminal.exit:
            raise StepFailed(
                f"The program {run.terminal.exit} before the signal.",
                "See on the screen why it ended.",
            )
        pid = run.terminal.pid or 0
    process = tree.Process(pid)
    owner = next((each for each in run.programs if pid in each.members()), None)
    if isinstance(owner, terminal.Terminal):
        owner.read()
        owner.begin_input()  # a check after it judges the answer
    if owner is None or process.has_exited() or not process.send_signal(name):
        raise StepFailed(
            f"PID {pid} is not a running process of this scenario, so no signal was sent.",
            "Only a process that the scenario started can be signalled. "
            "Check where the PID comes from.",
        )
    owner.note_signal(name)


@step("hang_up", None, terminal=True, waits=False)
def hang_up(run: Run) -> None:
    """Close the terminal, as closing its window does."""
    run.let_react([run.terminal])
    run.terminal.hang_up()


@step("kill", None, terminal=True, on_pipes=True)
def kill(run: Run) -> None:
    """Kill all that this terminal ever started, daemons too, and wait until it is gone."""
    if run.terminal in run.programs.owing_an_answer():
        run.let_react([run.terminal])
    run.kill([run.terminal])


@step(
    "check_pid", "${pid}", {"pid": "${pid}", "is": "dead"}, terminal=lambda _: False, asserts=True
)
def check_pid(
    run: Run,
    pid: int = field(
        values.whole_number("a process ID", 1, _HIGHEST_PID),
        "The process.",
        "${child}",
        default=REQUIRED,
    ),
    state: str = field(
        values.word("alive", "dead"), "The default is alive.", "alive", key="is", default="alive"
    ),
) -> None:
    """Check that a process is alive, or wait until it is dead. A zombie is dead."""
    process = tree.Process(pid)
    if state == "dead":
        is_a_stranger = pid not in run.programs.members()
        if not run.wait_for(process.has_exited, poll=True, from_outside=is_a_stranger):
            raise StepFailed(
                f"{process} is still running.",
                "The program must end it, or a step before this one.",
            )
        return
    run.settle(run.programs.owing_an_answer())
    if process.has_exited():
        raise StepFailed(
            f"The process with PID {pid} is no longer running.", 'If that is right, add "is: dead".'
        )


@step("expect_no_orphans", None, asserts=True)
def expect_no_orphans(run: Run) -> None:
    """Wait until no process outlives the program that started it.

    Without this step, orphans are still killed at the end, and noted.
    """
    # Without a subreaper, the keeper tells of an orphan a moment after it is made.
    run.settle(run.programs)

    def none_left() -> bool:
        # After an exit only the keeper's word counts: a scan can miss a process that keeps forking.
        run.loop.turn()
        return all(each.is_gone if each.exit else not each.orphans() for each in run.programs)

    if not run.wait_for(none_left, poll=True):
        names = ", ".join(str(orphan) for program in run.programs for orphan in program.orphans())
        raise StepFailed(
            "Still running, after the program that started it has ended: "
            f"{names or 'a process that keeps forking'}.",
            "The program must end what it starts before it exits.",
        )
