"""Steps that end processes, and that check whether they live."""

from typing import Annotated

from mockrun.language import values
from mockrun.language.table import Fields, step
from mockrun.language.values import PID, ExitCode
from mockrun.model.problem import BadValue, StepFailed
from mockrun.processes.messages import Exited, signal_name
from mockrun.processes.tree import Process
from mockrun.runtime import explaining
from mockrun.runtime.run import ScenarioRun

_SIGNAL = values.parsed(values.signal_number)


def _code_or_signal(fields: Fields) -> None:
    if "code" in fields and "signal" in fields:
        raise BadValue(
            'A program ends with a "code" or by a "signal", never both.', "Keep one of them."
        )


@step("expect_exit", needs_terminal=True, asserts=True, check=_code_or_signal)
def expect_exit(
    run: ScenarioRun, code: ExitCode = 0, signal: Annotated[int | None, _SIGNAL] = None
) -> None:
    terminal = run.terminal
    run.wait_until(
        lambda: terminal.exit,
        lambda: StepFailed(
            f"The program did not exit {run.within}.",
            f"It may be waiting for input. {explaining.WAIT_LONGER}",
        ),
    )
    actual = terminal.exit
    if actual and actual != (Exited(None, signal) if signal else Exited(code)):
        wanted = signal_name(signal) if signal else f"status {code}"
        written = (
            f"{{signal: {signal_name(actual.signal).removeprefix('SIG')}}}"
            if actual.signal
            else actual.code
        )
        raise StepFailed(
            f"The program {actual}, but {wanted} was expected.",
            f'If that is right, write "expect_exit: {written}".',
        )


@step("signal")
def send_signal(
    run: ScenarioRun, name: Annotated[int, _SIGNAL], pid: Annotated[int | None, PID] = None
) -> None:
    if pid is None and run.terminal.exit:
        raise StepFailed(
            f"The program {run.terminal.exit} before the signal.", "See on the screen why it ended."
        )
    process = Process(run.terminal.pid or 0 if pid is None else pid)
    if process.pid not in run.members() or process.has_exited() or not process.send_signal(name):
        raise StepFailed(
            f"PID {process.pid} is not a running process of this scenario, so no signal was sent.",
            "Only a process that the scenario started can be signalled. Check where the PID comes from.",
        )


@step("hang_up", needs_terminal=True)
def hang_up(run: ScenarioRun) -> None:
    run.terminal.hang_up()


@step("kill", needs_terminal=True)
def kill(run: ScenarioRun) -> None:
    run.kill([run.terminal])


@step("check_pid", asserts=True)
def check_pid(
    run: ScenarioRun,
    pid: Annotated[int, values.whole_number("a process ID", 1, 2**32 - 1)],
    is_: Annotated[str, values.word("alive", "dead")] = "alive",
) -> None:
    """A zombie counts as dead: it has exited and only waits to be reaped."""
    process = Process(pid)
    if is_ == "dead":
        run.wait_until(
            process.has_exited,
            lambda: StepFailed(
                f"{process} is still running.",
                "The program must end it, or a step before this one.",
            ),
            poll=True,
        )
    elif process.has_exited():
        raise StepFailed(
            f"The process with PID {pid} is no longer running.", 'If that is right, add "is: dead".'
        )


@step("expect_no_orphans", asserts=True)
def expect_no_orphans(run: ScenarioRun) -> None:
    def none_left() -> bool:
        # For a program that has exited only its keeper's word counts: a scan can miss a process that keeps forking.
        run.loop.turn()
        return all(
            program.is_gone if program.exit else not program.orphans() for program in run.programs
        )

    def failure() -> StepFailed:
        names = ", ".join(str(orphan) for program in run.programs for orphan in program.orphans())
        return StepFailed(
            f"Still running, after the program that started it has ended: {names or 'a process that keeps forking'}.",
            "The program must end what it starts before it exits.",
        )

    run.wait_until(none_left, failure, poll=True)
