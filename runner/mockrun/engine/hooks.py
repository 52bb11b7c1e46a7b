"""The moments at which a family of steps, or a tool, can join in. The engine knows neither.

1. A step or a key names a subclass in its declaration. A scenario that uses it gets one instance,
   which holds that feature's state. Its steps find it with `run.part`.
2. Any hook may raise `StepFailed` or call `run.doubt`, as a step may.
3. Hooks are called in the order of the families, but those that judge in reverse: `explain`,
   `advise`, `before_release`, and those named `after_`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mockrun.engine.run import Run
    from mockrun.model.scenario import Step
    from mockrun.processes.messages import Finding, Launch
    from mockrun.terminal.program import Program
    from mockrun.terminal.terminal import Terminal
    from mockrun.text.matcher import Matcher
    from mockrun.text.search import StreamMatch


class Hooks:
    def __init__(self, run: Run) -> None:
        self.run = run

    def set_up(self) -> None:
        """The root, the variables and the environment are ready, and no step has begun."""

    def before_step(self, step: Step) -> None:
        """It is `run.step` already."""

    def before_start(self, launch: Launch) -> Launch:
        """A step is about to start a program. What this returns is started."""
        return launch

    def program_started(self, program: Program) -> None:
        """A step has started it, and nothing of its output has been read."""

    def program_exited(self, program: Program) -> None:
        """No step has seen its status yet."""

    def before_input(self, terminal: Terminal) -> None:
        """A step is about to type, signal or resize."""

    def before_typing(self, terminal: Terminal) -> None:
        """Just before `before_input`, if the input is typed or clicked."""

    def found(self, program: Program, finding: Finding) -> None:
        """The watcher has seen one of its processes do this."""

    def output_checked(self, terminal: Terminal, matcher: Matcher, match: StreamMatch) -> None:
        """A check has found this in its output, which is about to be consumed."""

    def screen_checked(self, terminal: Terminal, asked_for: str) -> None:
        """A check on its screen has passed. `asked_for` holds the texts that it looked for."""

    def is_open_to_others(self) -> bool:
        """Whether someone outside could change what it holds. Then no step fails early."""
        return False

    def explain(self) -> list[str]:
        """The scenario is failing. Say what may have caused that, or raise a better failure."""
        return []

    def advise(self, output: str) -> str:
        """A further hint for a failure, which shows this output, or for a violation."""
        return ""

    def before_release(self, program: Program) -> None:
        """Nothing of it is left, and its output is about to be dropped."""

    def after_step(self, step: Step) -> None:
        """It has passed."""

    def after_last_step(self) -> None:
        """All steps have passed, and the programs have settled. Likewise after the cleanup."""

    def after_teardown(self, has_passed: bool) -> None:
        """Nothing runs any more."""
