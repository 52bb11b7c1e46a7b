"""Judging how a program ended."""

import sys

from mockrun.language.commands import Command
from mockrun.language.exits import ExitSet
from mockrun.model.problem import ProgramNotFound, StepFailed
from mockrun.processes.crash_signals import CRASHES
from mockrun.processes.executables import SHELL
from mockrun.processes.messages import Exited, signal_name
from mockrun.runtime import crashes, explaining
from mockrun.runtime.run import ScenarioRun
from mockrun.terminal.piped import PipedProgram
from mockrun.terminal.program import Program
from mockrun.terminal.terminal import Terminal

# On Windows a crash is an exit status: an NTSTATUS error, or the code of an exception.
_NT_ERRORS = range(0xC000_0000, 0xC001_0000)
_CONTROL_C_EXIT = 0xC000_013A
_EXCEPTIONS = (0x8000_0003, 0xE06D_7363, 0xE043_4352)  # a breakpoint, C++'s and .NET's
_NOT_FOUND = 9009 if sys.platform == "win32" else 127
_NOT_FOUND_HINT = "A shell gives this status when a program was not found."


def check_exit(run: ScenarioRun, command: Command, program: PipedProgram, wanted: ExitSet) -> None:
    if program.exit is None:
        raise StepFailed(
            f"{command.name} did not finish {run.within}.",
            f"{explaining.waiting_hint(run, program)} "
            'Start a program that stays, or that needs a terminal, with "spawn".',
            detail=explaining.printed(run, program),
        )
    code = program.exit.code
    is_script = command.script is not None
    note_expected(program, wanted)
    if accepts(run, wanted, program.exit, is_script):
        return
    kind = StepFailed
    if code is None:
        hint = "It crashed, or was killed."
    elif is_script and code == _NOT_FOUND:
        kind = ProgramNotFound
        hint = f"{_NOT_FOUND_HINT} Install it, or check its name."
    elif crash := _crash_behind(code, is_script):
        hint = f"This status means that a program crashed with {crash}."
    else:
        hint = f'If that is right, add "exit: {code}" to this step.'
    message = f"{command.name} {program.exit}, but {wanted} was expected."
    raise kind(message, hint, detail=explaining.printed(run, program))


def note_expected(program: Program, wanted: ExitSet | None, signal: int | None = None) -> None:
    """That excuses a crash of any of its processes with the same signal."""
    if wanted:
        program.signals_expected.update(code - 128 for code in wanted.codes)
    if signal:
        program.signals_expected.add(signal)


def accepts(run: ScenarioRun, wanted: ExitSet, ended: Exited, is_script: bool) -> bool:
    """A crash, or a program's absence, can become a status that `nonzero` would accept."""
    if not wanted.allows(ended.code):
        return False
    if ended.code is None or ended.code in wanted.codes:
        return True
    if is_script and ended.code == _NOT_FOUND:
        run.doubt(
            "exit",
            f"The shell exited with status {_NOT_FOUND}. {_NOT_FOUND_HINT}",
            f"Check the program's name. If it is right, expect the status {_NOT_FOUND} itself.",
        )
    if crashes.is_allowed(run, signal_name(ended.code - 128)):
        return True
    if _crash_behind(ended.code, is_script):
        return False
    if crash := _crash_behind(ended.code, True):  # the program may be a script that starts another
        run.doubt(
            "exit",
            f"A script gives the status {ended.code} when a program has crashed with {crash}.",
            f"Correct the program. If the status is right, expect {ended.code} itself.",
        )
    return True


def judge_unchecked(run: ScenarioRun) -> None:
    """A crash fails the scenario, and any other bad end that no step looked at is a doubt."""
    crashes.judge(run, is_final=True)
    for program in run.all_programs():
        if not (isinstance(program, Terminal) and program.exit and has_ended_badly(program)):
            continue
        program.is_exit_checked = True
        if crashes.is_allowed(run, signal_name(_ending_signal(program) or 0)):
            continue
        message = f"{program.name} {program.exit}"
        written = _step_that_expects(run, program, program.exit)
        if crash := crash_of(program):
            if program.exit.signal is None:
                message += f", which means that a program crashed with {crash}"
            hint = f"Correct the program. If it is meant to end so, add {written}."
            failure = StepFailed(f"{message}. That is a crash.", hint, location=program.location)
            raise explaining.about(run, program, failure)
        hint = f"If that is right, add {written}. Otherwise correct the program."
        run.doubt(
            "exit", f"{message}, and no step looked at that.", hint, program.location, program
        )


def _step_that_expects(run: ScenarioRun, terminal: Terminal, ended: Exited) -> str:
    fields = as_expected(ended)
    if terminal is run.last_terminal:
        return f'"expect_exit: {fields}"'
    for name, named in run.terminals.items():
        if named is terminal:
            fields = fields.strip("{}") if ended.signal else f"code: {fields}"
            return f'"expect_exit: {{{fields}, terminal: {name}}}"'
    return f'"expect_exit: {fields}" before the next "spawn"'


def has_ended_badly(program: Program) -> bool:
    """And neither did a step look at that, nor did the scenario bring it about."""
    if not program.has_unexplained_exit or _ending_signal(program) in program.signals_sent:
        return False
    return bool(crash_of(program)) or not program.was_interrupted


def was_not_found(program: Program) -> bool:
    return is_shell(program) and program.exit == Exited(_NOT_FOUND)


def is_shell(program: Program) -> bool:
    return program.launch.argv[: len(SHELL)] == SHELL


def as_expected(ended: Exited) -> str:
    """As `expect_exit` takes it."""
    if ended.signal:
        return f"{{signal: {signal_name(ended.signal).removeprefix('SIG')}}}"
    return str(ended.code)


def _ending_signal(program: Program) -> int | None:
    """By custom, a status of 128 plus its number stands for a signal."""
    assert program.exit
    if program.exit.code is not None and program.exit.code > 128:
        return program.exit.code - 128
    return program.exit.signal


def crash_of(program: Program) -> str | None:
    """What it crashed with, if it did."""
    assert program.exit
    if program.exit.code is not None:
        return _crash_behind(program.exit.code, is_shell(program))
    return signal_name(program.exit.signal or 0) if is_crash(program.exit.signal) else None


def is_crash(signal: int | None) -> bool:
    return signal_name(signal or 0).removeprefix("SIG") in CRASHES


def _crash_behind(code: int, is_script: bool) -> str | None:
    """The exception or the signal that an exit status stands for, if that is a crash."""
    if code in _EXCEPTIONS or (code in _NT_ERRORS and code != _CONTROL_C_EXIT):
        return f"the exception 0x{code:08X}"
    if is_script and sys.platform != "win32" and is_crash(code - 128):
        return signal_name(code - 128)
    return None
