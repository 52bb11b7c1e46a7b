"""Noting that a check has passed on a program's answer, after which Ctrl-C need not wait."""

from mockrun.engine.hooks import Hooks
from mockrun.language.registry import STEPS
from mockrun.model.scenario import Step
from mockrun.terminal.terminal import Terminal


class Answers(Hooks):
    def after_step(self, step: Step) -> None:
        run = self.run
        spec = STEPS[step.kind]
        if not spec.asserts:
            return
        # A file or a request may be the answer of any program.
        checked = [run.chosen_terminal] if spec.needs_terminal(step.fields) else run.programs
        for terminal in checked:
            if isinstance(terminal, Terminal):
                has_read_on = terminal.output.position.offset > terminal.typing.printed_before
                terminal.typing.is_answered |= has_read_on or not spec.reads_stream
