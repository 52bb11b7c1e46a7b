"""A command that fails before a "|" in a `shell` is a weak pass: the shell's status hides it."""

from mockrun.engine import exits
from mockrun.engine.hooks import Hooks
from mockrun.engine.run import Run
from mockrun.model.quoting import visible
from mockrun.model.scenario import Step
from mockrun.processes.messages import Finding, PipelineFailed
from mockrun.terminal.program import Program
from mockrun.terminal.terminal import Terminal


class Pipelines(Hooks):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._unjudged: list[tuple[Program, PipelineFailed]] = []

    def found(self, program: Program, finding: Finding) -> None:
        if not isinstance(finding, PipelineFailed) or program.intent.was_interrupted:
            return
        if not exits.is_crash(finding.exit.signal):  # a crash has its own rule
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
