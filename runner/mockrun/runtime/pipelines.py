"""A command that fails before a "|" in a `shell` is a weak pass: the shell's status hides it."""

from mockrun.model.quoting import visible
from mockrun.model.scenario import Step
from mockrun.processes.messages import PipelineFailed
from mockrun.runtime import exits
from mockrun.runtime.run import ScenarioRun
from mockrun.terminal.program import Program
from mockrun.terminal.terminal import Terminal


class _Hidden:
    def __init__(self) -> None:
        self.is_followed = False
        self.unjudged: list[tuple[Program, Step | None, PipelineFailed]] = []


def note(run: ScenarioRun, program: Program, step: Step | None, failed: PipelineFailed) -> None:
    """`step` started the program."""
    if program.was_interrupted or exits.is_crash(failed.exit.signal):  # a crash has its own rule
        return
    hidden = run.scope.get(_Hidden)
    hidden.unjudged.append((program, step, failed))
    if not hidden.is_followed:
        hidden.is_followed = True
        run.after_step.append(lambda: _judge(run))
        run.after_last_step.append(lambda: _judge(run))


def _judge(run: ScenarioRun) -> None:
    hidden = run.scope.get(_Hidden)
    unjudged, hidden.unjudged = hidden.unjudged, []
    for program, step, failed in unjudged:
        if step is run.step and program is not run.last_program:
            continue  # an earlier try of a step with `retry`
        name = visible(failed.name)
        run.doubt(
            "exit",
            f'{name or "A command"} {failed.exit} before a "|", where the shell hides that.',
            "Correct the command. If it may fail, write it as:  "
            f"{{ {name or 'command'} ... || true; }} | ...",
            program.location,
            program if isinstance(program, Terminal) else None,
        )
