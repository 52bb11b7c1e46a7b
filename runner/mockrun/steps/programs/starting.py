"""Steps that start programs."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING

from mockrun import waits
from mockrun.checks import content, misses
from mockrun.checks.evidence import Evidence
from mockrun.checks.reading import CHECK
from mockrun.engine import explaining, launching
from mockrun.language import values
from mockrun.language.amounts import DURATIONS, Amount
from mockrun.language.commands import COMMAND_OR_SHELL, ENV, UNSET, Command, Surroundings
from mockrun.language.exits import EXIT_SET, SUCCESS, ExitSet
from mockrun.language.fields import REQUIRED, beside, field, mapping, one_of
from mockrun.language.spec import Arguments, step
from mockrun.model.problem import BadValue, StepFailed
from mockrun.model.scenario import Size
from mockrun.steps.shared import checking, exit_status, files

if TYPE_CHECKING:
    from mockrun.checks.check import Check
    from mockrun.engine.run import Run
    from mockrun.terminal.piped import PipedProgram

_STREAM_NAMES = {"stdout": "the output", "stderr": "the error output"}


def _surroundings(
    env: Mapping[str, str] = ENV,
    unset: tuple[str, ...] = UNSET,
    cwd: str | None = field(
        values.PATH, "The folder to start in. The default is ${work}.", "${project}"
    ),
) -> Surroundings:
    if both := [name for name in unset if name in env]:
        raise BadValue(f'{both[0]} is both in "env" and in "unset".', "Keep one of them.")
    return Surroundings(env, unset, cwd)


_SURROUNDINGS = beside(mapping(_surroundings), Surroundings())


def _no_size_on_pipes(arguments: Arguments) -> None:
    if arguments["pipes"] and arguments["size"]:
        raise BadValue('Pipes have no "size".', 'Keep one of "pipes" and "size".')


def _one_line_on_windows(arguments: Arguments) -> None:
    if re.search(r"[\r\n]", (arguments["command"].script or "").strip()):
        raise BadValue(
            "On Windows, cmd runs only the first line of a shell command.",
            'Join the lines with "&&".',
        )


@step(
    "spawn",
    "mock echo",
    {"command": "mock echo", "terminal": "second", "size": "100x30"},
    starts="terminal",
    validate=_no_size_on_pipes,
    hooks=lambda: exit_status.HOOKS,
    on_windows=_one_line_on_windows,
)
def spawn(
    run: Run,
    command: Command = beside(COMMAND_OR_SHELL, REQUIRED),
    surroundings: Surroundings = _SURROUNDINGS,
    size: Size | None = field(
        values.SIZE, "The terminal's columns by rows, up to 1000x1000.", "100x30"
    ),
    pipes: bool = field(
        values.FLAG,
        'Talk to it over pipes, with no terminal. "expect" then reads its standard output alone.',
        True,
        default=False,
    ),
) -> None:
    """Start a program in a new terminal."""
    if pipes:
        terminal = launching.start_dialogue(run, command, surroundings)
    else:
        terminal = launching.start_terminal(run, command, surroundings, size)
    if "pid" not in run.variables.captured:
        run.values["pid"] = str(terminal.pid)


def _stdin(
    text: str | None = field(values.TYPED_OR_NOTHING, "This text, through a pipe.", "yes\n"),
    file: str | None = field(values.PATH, "This file, as with < in a shell.", "input.txt"),
    hex: bytes | None = field(values.HEX, "These bytes, in hexadecimal.", "00 ff"),
    none: bool | None = field(values.FLAG, "The null device.", True),
    open: bool | None = field(values.FLAG, "A pipe that stays open and empty.", True),
) -> bytes | str | None:
    """The input itself, the path of a file, or None for a pipe that stays open."""
    if none is False or open is False:
        name = "none" if none is False else "open"
        raise BadValue(f'"{name}: false" says nothing.', 'Leave "stdin" out, or give it a text.')
    if open:
        return None
    if none:
        return os.devnull
    return file or hex or values.encoded(text or "")


@step(
    "run",
    "mock exit 0",
    {"command": "mock echo", "stdin": "hello", "stdout": ["hello", {"not": "Error"}]},
    starts="program",
    hooks=lambda: exit_status.HOOKS,
    asserts=True,
    on_windows=_one_line_on_windows,
)
def run_command(
    run: Run,
    command: Command = beside(COMMAND_OR_SHELL, REQUIRED),
    stdin: bytes | str | None = field(
        one_of(_stdin, short=True),
        "The program's standard input. The default is an empty pipe.",
        "yes\n",
        {"file": "input.txt"},
        default=b"",
    ),
    surroundings: Surroundings = _SURROUNDINGS,
    exit: ExitSet = field(
        EXIT_SET,
        "The exit status that it must have: a number, a list, nonzero or any. The default is 0.",
        1,
        "nonzero",
        default=SUCCESS,
    ),
    stdout: Check | None = field(
        CHECK, "A check on its standard output.", "ok", {"json": "items[0].name", "equals": "Ada"}
    ),
    stderr: Check | None = field(CHECK, "A check on its error output.", {"empty": True}),
    stdout_to: str | None = field(values.PATH, "Also write its output to this file.", "out.txt"),
    took: Amount | None = field(DURATIONS, "How long it may have run.", {"at_most": "2s"}),
    retry: bool = field(
        values.FLAG,
        "Run it again and again until the checks hold, or the time is up.",
        True,
        default=False,
    ),
) -> None:
    """Run a program on pipes until it exits, and check its status and output.

    A daemon that it starts lives until the scenario ends.
    """
    run.let_react(run.programs.owing_an_answer())
    if stdout_to:
        run.sandbox.writable(stdout_to)  # refused before the program has done anything
    if isinstance(stdin, str) and stdin != os.devnull:
        stdin = files.existing_file(run, stdin)
    pause = waits.RETRY_FIRST
    earlier = None
    while True:
        program = launching.run_to_exit(run, command, surroundings, stdin)
        seconds = time.monotonic() - program.started_at
        try:
            if stdout_to:
                _write_output(run, program, stdout_to)
            exit_status.check_exit(run, command, program, exit)
            evidence = _check_stream(run, command, program, "stdout", stdout)
            if stdout and stdout_to:
                evidence.weaknesses += checking.compared_with_itself(run, stdout, stdout_to)
            evidence.add(_check_stream(run, command, program, "stderr", stderr))
            _check_time(command, seconds, took)
            checking.accept(run, evidence)
            return
        except StepFailed as failure:
            if program.exit is None:
                run.kill([program])
                # A try that the clock cut short says less than the one before.
                raise earlier or failure from None
            earlier = failure
            if not retry or time.monotonic() + pause >= run.deadline:
                raise
        finally:
            program.forget_output()
            run.release(program)
        run.pause(pause)
        pause = min(pause * 2, waits.RETRY_SLOWEST)


def _content(program: PipedProgram, stream: str, name: str) -> content.Content:
    spool = (program.stdout if stream == "stdout" else program.stderr).spool
    return content.Content(name, spool.read, spool.end)


def _write_output(run: Run, program: PipedProgram, path: str) -> None:
    with files.create(run, path) as file:
        file.writelines(_content(program, "stdout", path).blocks())


def _check_stream(
    run: Run, command: Command, program: PipedProgram, stream: str, check: Check | None
) -> Evidence:
    if check is None:
        return Evidence()
    whose = command.name if command.script is None else "the shell command"
    name = f"{_STREAM_NAMES[stream]} of {whose}"
    printed = _content(program, stream, name)
    try:
        return checking.judge_once(run, lambda judge: judge.require(check, printed))
    except misses.Miss as miss:
        failure = checking.explained(run, miss)
    other = "stderr" if stream == "stdout" else "stdout"
    if _is_in(run, check, _content(program, other, name)):
        failure.hint = f'It is in the other stream. Use "{other}".'
    failure.hint = failure.hint or explaining.COMPARE
    failure.detail = explaining.printed(run, program)
    raise failure


def _is_in(run: Run, check: Check, printed: content.Content) -> bool:
    """Whether the check finds something there. One that only rules things out does not."""
    try:
        evidence = checking.judge_once(run, lambda judge: judge.require(check, printed))
    except (misses.Miss, StepFailed):
        return False
    return any(match.text for match in evidence.matches)


def _check_time(command: Command, seconds: float, took: Amount | None) -> None:
    if took and not took.allows(seconds):
        raise StepFailed(
            f"{command.name} took {values.spoken(round(seconds, 3))}, "
            f"not {took.spoken(values.spoken)}.",
            'Correct the program, or "took". A busy machine is slower, so leave a wide margin.',
        )
