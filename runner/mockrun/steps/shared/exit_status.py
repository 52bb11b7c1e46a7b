"""Judging how a program ended."""

from mockrun.engine import explaining
from mockrun.engine.exits import (
    NOT_FOUND,
    crash_behind,
    crash_of,
    ending_signal,
    has_ended_badly,
    is_crash,
)
from mockrun.engine.hooks import Hooks
from mockrun.engine.run import Run
from mockrun.language.commands import Command
from mockrun.language.exits import ExitSet
from mockrun.model.problem import ProgramNotFound, StepFailed
from mockrun.model.quoting import as_yaml, visible
from mockrun.model.scenario import Step
from mockrun.processes.activity import Activity
from mockrun.processes.messages import Exited, Finding, PipelineFailed, TriedToTrace
from mockrun.steps.shared import crashes, hints
from mockrun.terminal.piped import PipedProgram
from mockrun.terminal.program import Program
from mockrun.terminal.terminal import Terminal

_NOT_FOUND_HINT = "A shell gives this status when a program was not found."


def check_exit(run: Run, command: Command, program: PipedProgram, wanted: ExitSet) -> None:
    if (
        program.exit is None
        and program.pipes.keeps_input_open
        and program.activity() is Activity.LISTENING
    ):
        raise StepFailed(
            f"{command.name} did not finish{run.within}: it is waiting for input.",
            'Its input stays open, because of "stdin: {open: true}". Correct the program, '
            'or give it a text under "stdin".',
            detail=explaining.printed(run, program),
        )
    if program.exit is None:
        raise StepFailed(
            f"{command.name} did not finish{run.within}.",
            f"{hints.waiting_hint(run, program)} "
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
    elif is_script and code == NOT_FOUND:
        kind = ProgramNotFound
        hint = f"{_NOT_FOUND_HINT} Install it, or check its name."
    elif crash := crash_behind(code, is_script):
        hint = f"This status means that a program crashed with {crash}."
    else:
        hint = f'If that is right, add "exit: {code}" to this step.'
    message = f"{command.name} {program.exit}, but {wanted} was expected."
    raise kind(message, hint, detail=explaining.printed(run, program))


def note_expected(program: Program, wanted: ExitSet | None, signal: int | None = None) -> None:
    """That excuses a crash of any of its processes with the same signal."""
    if wanted:
        program.intent.signals_expected.update(code - 128 for code in wanted.codes)
    if signal:
        program.intent.signals_expected.add(signal)


def accepts(run: Run, wanted: ExitSet, ended: Exited, is_script: bool) -> bool:
    """A crash, or a program's absence, can become a status that `nonzero` would accept."""
    if not wanted.allows(ended.code):
        return False
    if ended.code is None or ended.code in wanted.codes:
        return True
    if is_script and ended.code == NOT_FOUND:
        run.doubt(
            "exit",
            f"The shell exited with status {NOT_FOUND}. {_NOT_FOUND_HINT}",
            f"Check the program's name. If it is right, expect the status {NOT_FOUND} itself.",
        )
    if crashes.is_allowed(run, ended.code - 128):
        return True
    if crash_behind(ended.code, is_script):
        return False
    if crash := crash_behind(ended.code, True):  # the program may be a script that starts another
        run.doubt(
            "exit",
            f"A script gives the status {ended.code} when a program has crashed with {crash}.",
            f"Correct the program. If the status is right, expect {ended.code} itself.",
        )
    return True


class Pipelines(Hooks):
    """A command that fails before a "|" in a `shell` is a weak pass: the shell hides its status."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._unjudged: list[tuple[Program, PipelineFailed]] = []

    def found(self, program: Program, finding: Finding) -> None:
        if not isinstance(finding, PipelineFailed) or program.intent.was_interrupted:
            return
        if not is_crash(finding.exit.signal):  # a crash has its own rule
            self._unjudged.append((program, finding))

    def after_step(self, step: Step) -> None:
        unjudged, self._unjudged = self._unjudged, []
        for program, failed in unjudged:
            is_an_earlier_try = (
                program.location is step.location and program is not self.run.programs.last_started
            )
            if not is_an_earlier_try:
                self._doubt(program, failed)

    def after_last_step(self) -> None:
        unjudged, self._unjudged = self._unjudged, []
        for program, failed in unjudged:
            self._doubt(program, failed)

    def _doubt(self, program: Program, failed: PipelineFailed) -> None:
        name = visible(failed.name)
        shell = f"the shell of the stub {failed.stub}" if failed.stub else "the shell"
        self.run.doubt(
            "exit",
            f'{name or "A command"} {failed.exit} before a "|", where {shell} hides that.',
            "Correct the command. If it may fail, write it as:  "
            f"{{ {name or 'command'} ... || true; }} | ...",
            program.location,
            program if isinstance(program, Terminal) else None,
        )


class Exits(Hooks):
    has_seen_tracing = False

    def found(self, program: Program, finding: Finding) -> None:
        if isinstance(finding, TriedToTrace):
            self.has_seen_tracing = True
            raise StepFailed(
                f"{visible(finding.process)} tried to trace a process, as debuggers and "
                "sanitizers do. It cannot while mockrun traces it.",
                "Add this to the scenario:  isolation: {watch: light}",
                location=program.location,
            )

    def advise(self, output: str) -> str:
        return hints.argument_hint(self.run, output) or hints.staircase_hint(
            self.run.shown_terminal
        )

    def after_last_step(self) -> None:
        if crashes.is_the_end(self.run):
            _judge_unchecked(self.run)


# For every step that starts a program. The last judges first.
HOOKS = (Pipelines, Exits, crashes.Crashes)


def _judge_unchecked(run: Run) -> None:
    """A crash fails the scenario, and any other bad end that no step looked at is a doubt."""
    for program in run.programs.every():
        if not (isinstance(program, Terminal) and program.exit and has_ended_badly(program)):
            continue
        program.intent.is_exit_checked = True
        if crashes.is_allowed(run, ending_signal(program) or 0):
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


def _step_that_expects(run: Run, terminal: Terminal, ended: Exited) -> str:
    fields = as_expected(ended)
    if terminal is run.programs.last_terminal:
        return f'"expect_exit: {fields}"'
    for name, named in run.programs.named.items():
        if named is terminal:
            fields = fields.strip("{}") if ended.signal else f"code: {fields}"
            return f'"expect_exit: {{{fields}, terminal: {name}}}"'
    return f'"expect_exit: {fields}" before the next "spawn"'


def as_expected(ended: Exited) -> str:
    """As `expect_exit` takes it."""
    return as_yaml(ended.as_fields() if ended.signal else ended.code)
