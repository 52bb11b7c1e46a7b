"""Steps that start programs."""

import time
from typing import Annotated

from mockrun.language import values
from mockrun.language.commands import Command, CommandOrShell
from mockrun.language.matchers import NestedMatcher
from mockrun.language.table import step
from mockrun.language.values import Environment, ExitCode, Flag, OptionalPath, Text
from mockrun.model.problem import StepFailed
from mockrun.model.scenario import Size
from mockrun.runtime import explaining
from mockrun.runtime.launching import run_to_exit, start_terminal
from mockrun.runtime.run import ScenarioRun
from mockrun.steps.output import find_in_whole
from mockrun.terminal.piped import PipedProgram
from mockrun.vt.matcher import Matcher

_FIRST_RETRY, _SLOWEST_RETRY = 0.01, 0.25


@step("spawn")
def spawn(
    run: ScenarioRun,
    command: CommandOrShell,
    env: Environment = None,
    cwd: OptionalPath = None,
    size: Annotated[Size | None, values.parsed(values.size)] = None,
) -> None:
    run.values["pid"] = str(start_terminal(run, command, env, cwd, size).pid)


@step("run", asserts=True)
def run_command(
    run: ScenarioRun,
    command: CommandOrShell,
    stdin: Text = "",
    env: Environment = None,
    cwd: OptionalPath = None,
    exit_: ExitCode = 0,
    stdout: NestedMatcher = None,
    stderr: NestedMatcher = None,
    retry: Flag = False,
) -> None:
    pause, earlier = _FIRST_RETRY, None
    while True:
        program = run_to_exit(run, command, env, cwd, values.encoded(stdin))
        try:
            check_exit(run, command, program, exit_)
            _check_stream(run, command, program, "output", stdout)
            _check_stream(run, command, program, "error output", stderr)
            return
        except StepFailed as failure:
            if program.exit is None:
                run.kill([program])
                raise (
                    earlier or failure
                ) from None  # a try that the clock cut short says less than the one before
            earlier = failure
            if not retry or time.monotonic() + pause >= run.deadline:
                raise
        finally:
            program.forget_output()
            run.release(program)
        run.pause(pause)
        pause = min(pause * 2, _SLOWEST_RETRY)


def check_exit(run: ScenarioRun, command: Command, program: PipedProgram, wanted: int) -> None:
    if program.exit is None:
        raise StepFailed(
            f"{command.name} did not finish {run.within}.",
            f'{explaining.WAIT_LONGER} Start a program that stays, or that needs a terminal, with "spawn".',
            detail=explaining.printed(run, program),
        )
    code = program.exit.code
    if code != wanted:
        hint = (
            f'If that is right, add "exit: {code}" to this step.'
            if code is not None
            else "It crashed, or was killed."
        )
        if command.script is not None and code == 127:
            hint = "A shell gives this status when a program was not found. Install it, or check its name."
        raise StepFailed(
            f"{command.name} {program.exit}, but status {wanted} was expected.",
            hint,
            detail=explaining.printed(run, program),
        )


def _check_stream(
    run: ScenarioRun, command: Command, program: PipedProgram, name: str, matcher: Matcher | None
) -> None:
    output, other = (
        (program.stdout, program.stderr) if name == "output" else (program.stderr, program.stdout)
    )
    if matcher is None or find_in_whole(run, output, matcher):
        return
    text = output.recent_text()
    hint = explaining.spelling_hint(matcher, text)
    if matcher.kind == "text" and matcher.text in other.recent_text():
        hint = f'It is in the other stream. Use "{"stderr" if name == "output" else "stdout"}".'
    raise StepFailed(
        f"The {name} of {command.name.replace('The shell', 'the shell')} {matcher.mismatch}."
        + explaining.closest_sentence(run, matcher, text),
        hint or "Compare it with what was printed, and correct the step or the program.",
        detail=explaining.printed(run, program),
    )
