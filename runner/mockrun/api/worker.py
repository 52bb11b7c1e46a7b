"""A worker's half of a Python session. The caller gets real values, and only reports are masked."""

from mockrun.api.results import LARGEST_OUTPUT, CallOutcome, Printed, gives_output
from mockrun.engine.hooks import Hooks
from mockrun.engine.run import Run
from mockrun.loading.open_scenario import Addition
from mockrun.pool.messages import LookAt
from mockrun.pool.serving import SessionServer
from mockrun.terminal.output import Output
from mockrun.terminal.piped import PipedProgram
from mockrun.terminal.program import Program


class PythonServer(SessionServer):
    """Steps follow one another as in a scenario: nothing waits in between."""

    def state(self) -> CallOutcome:
        failure = self.masked(self.session.failure)
        outcome = CallOutcome(self.session.status, failure, values=self.run.values)
        return outcome._replace(awaits_a_secret=self.awaits_a_secret())

    def do(self, addition: Addition) -> CallOutcome:
        run = self.run
        if self.session.status != "passed":
            note = "This failure came before the call, so its step was not done."
            return self.state()._replace(notes=(note,))
        run.part(_Caller).has_company = addition.has_company
        last = run.part(_LastProgram)
        last.printed = None
        captured = run.variables.captured
        names = [name for steps in addition.written for step in steps for name in step.captures]
        earlier = captured.intersection(names)
        captured -= earlier  # A group that takes no part in a match keeps its old value.
        self.perform(addition)
        new = tuple(name for name in names if name in captured)
        captured |= earlier
        return self.state()._replace(captured=new, printed=last.printed)

    def look(self, look: LookAt) -> CallOutcome:
        outcome = CallOutcome("passed", awaits_a_secret=self.awaits_a_secret())
        if self.step is None:
            self.session.settle()
            outcome = self.state()
        view = self.session.look(look.terminal, look.scrollback)
        if view is None:
            return outcome
        return outcome._replace(screen=view.frame.text, masked_screen=self.masked(view.frame))


class _Caller(Hooks):
    has_company = False

    def is_open_to_others(self) -> bool:
        return self.has_company


class _LastProgram(Hooks):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.printed: Printed | None = None

    def program_exited(self, program: Program) -> None:
        step = self.run.step
        is_its_own = step and gives_output(step.kind) and program is self.run.programs.last_started
        if is_its_own and isinstance(program, PipedProgram) and program.exit:
            status = program.exit.code or -(program.exit.signal or 0)
            self.printed = Printed(status, _whole(program.stdout), _whole(program.stderr))


def _whole(output: Output) -> bytes | None:
    spool = output.spool
    return b"".join(spool.blocks(1 << 20)) if spool.end <= LARGEST_OUTPUT else None
