"""Judging how a program ended."""

from mockrun.language.commands import Command
from mockrun.language.exits import ExitSet
from mockrun.model.problem import ProgramNotFound, StepFailed
from mockrun.processes.messages import Exited, signal_name
from mockrun.runtime import explaining
from mockrun.runtime.run import ScenarioRun
from mockrun.terminal.piped import PipedProgram

CRASHES = ("SIGSEGV", "SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGTRAP", "SIGSYS")
_NOT_FOUND = 127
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
    is_shell = command.script is not None
    if accepts(run, wanted, program.exit, is_shell):
        return
    kind = StepFailed
    if code is None:
        hint = "It crashed, or was killed."
    elif is_shell and code == _NOT_FOUND:
        kind = ProgramNotFound
        hint = f"{_NOT_FOUND_HINT} Install it, or check its name."
    elif is_shell and _stands_for_a_crash(code):
        hint = f"A shell gives this status when a program crashed with {signal_name(code - 128)}."
    else:
        hint = f'If that is right, add "exit: {code}" to this step.'
    message = f"{command.name} {program.exit}, but {wanted} was expected."
    raise kind(message, hint, detail=explaining.printed(run, program))


def accepts(run: ScenarioRun, wanted: ExitSet, ended: Exited, is_shell: bool) -> bool:
    """A shell turns its program's crash, or absence, into a status that `nonzero` would accept."""
    if not wanted.allows(ended.code):
        return False
    if not is_shell or ended.code is None or ended.code in wanted.codes:
        return True
    if ended.code == _NOT_FOUND:
        run.doubt(
            "exit",
            f"The shell exited with status {_NOT_FOUND}. {_NOT_FOUND_HINT}",
            f"Check the program's name. If it is right, expect the status {_NOT_FOUND} itself.",
        )
    return not _stands_for_a_crash(ended.code)


def _stands_for_a_crash(code: int) -> bool:
    return code > 128 and signal_name(code - 128) in CRASHES
