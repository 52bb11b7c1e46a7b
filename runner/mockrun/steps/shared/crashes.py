"""The crash of a process that a program started. `exit_status` judges the program's own end.

1. It fails the scenario, even if a shell or a pipeline hides it.
2. It is excused by `allow.crash`, by a step that sent that signal to the same program, or by one
   that expects of that program the signal, or the status 128 plus its number.
3. It is judged after the step in which it is seen. While an `expect_exit` may still excuse it, it
   waits for that step, or for the end.
"""

from typing import NamedTuple

from mockrun.engine import explaining
from mockrun.engine.hooks import Hooks
from mockrun.engine.run import Run
from mockrun.language.registry import STEPS
from mockrun.model.problem import StepFailed
from mockrun.model.quoting import visible
from mockrun.model.scenario import Step
from mockrun.processes.messages import Crashed, Finding, signal_name
from mockrun.terminal.program import Program
from mockrun.terminal.terminal import Terminal

_MOST_DESCRIBED = 3


class _Crash(NamedTuple):
    program: Program
    crashed: Crashed

    def __str__(self) -> str:
        process, pid, number, _ = self.crashed
        return f"{visible(process)} (PID {pid}) crashed with {signal_name(number)}."


def is_allowed(run: Run, signal: int) -> bool:
    return signal_name(signal).removeprefix("SIG") in run.scenario.allow.crash


def is_the_end(run: Run) -> bool:
    """After the last step, no step of the cleanup is still to look at an exit."""
    to_come = () if run.phase == "cleanup" else run.scenario.cleanup
    return not any(STEPS[step.kind].checks_exit for step in to_come)


class Crashes(Hooks):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._unjudged: list[_Crash] = []
        steps = run.scenario.all_steps
        is_live = not run.scenario.steps
        self._may_be_expected = is_live or any(STEPS[step.kind].checks_exit for step in steps)

    def found(self, program: Program, finding: Finding) -> None:
        if not isinstance(finding, Crashed) or finding.pid == program.pid:
            return
        was_sent = finding.signal in program.intent.signals_sent
        if not was_sent and not is_allowed(self.run, finding.signal):
            self._unjudged.append(_Crash(program, finding))

    def after_step(self, step: Step) -> None:
        if self._unjudged:
            self._fail_for([each for each in self._unexcused() if not self._may_wait(each)])

    def after_last_step(self) -> None:
        if is_the_end(self.run):
            self._fail_for(self._unexcused())

    def explain(self) -> list[str]:
        """They then fail no later step."""
        found = [str(each) for each in self._unexcused()[:_MOST_DESCRIBED]]
        self._unjudged = []
        return found

    def _unexcused(self) -> list[_Crash]:
        return [
            each
            for each in self._unjudged
            if each.crashed.signal not in each.program.intent.signals_expected
        ]

    def _may_wait(self, crash: _Crash) -> bool:
        return self._may_be_expected and not crash.program.intent.is_exit_checked

    def _fail_for(self, due: list[_Crash]) -> None:
        if not due:
            return
        self._unjudged = [each for each in self._unjudged if each not in due]
        program, crashed = due[0]
        name = signal_name(crashed.signal).removeprefix("SIG")
        failure = StepFailed(
            " ".join(map(str, due[:_MOST_DESCRIBED])),
            "Correct the program. If it is meant to crash, add this to the scenario:  "
            f"allow: {{crash: [{name}]}}",
            location=program.location,
        )
        if isinstance(program, Terminal):
            raise explaining.about(self.run, program, failure)
        raise failure
