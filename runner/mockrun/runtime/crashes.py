"""The crash of a process that a program started. `exits` judges the end of the program itself.

1. It fails the scenario, even if a shell or a pipeline hides it.
2. It is excused by `allow.crash`, by a step that sent that signal to the same program, or by one
   that expects of that program the signal, or the status 128 plus its number.
3. It is judged after the step in which it is seen. While an `expect_exit` may still excuse it, it
   waits for that step, or for the end.
"""

from typing import NamedTuple

from mockrun.model.problem import StepFailed
from mockrun.model.quoting import visible
from mockrun.processes.messages import Crashed, signal_name
from mockrun.runtime import explaining
from mockrun.runtime.run import ScenarioRun
from mockrun.terminal.program import Program
from mockrun.terminal.terminal import Terminal

_MOST_DESCRIBED = 3


class _Crash(NamedTuple):
    program: Program
    crashed: Crashed

    def __str__(self) -> str:
        process, pid, number = self.crashed
        return f"{visible(process)} (PID {pid}) crashed with {signal_name(number)}."


class _Crashes:
    def __init__(self) -> None:
        self.is_followed = False
        self.unjudged: list[_Crash] = []


def is_allowed(run: ScenarioRun, signal: str) -> bool:
    return signal.removeprefix("SIG") in run.scenario.allow.crash


def note(run: ScenarioRun, program: Program, crashed: Crashed) -> None:
    if crashed.pid == program.pid or crashed.signal in program.signals_sent:
        return
    if is_allowed(run, signal_name(crashed.signal)):
        return
    crashes = run.scope.get(_Crashes)
    crashes.unjudged.append(_Crash(program, crashed))
    if not crashes.is_followed:
        crashes.is_followed = True
        run.after_step.append(lambda: judge(run, is_final=False))


def judge(run: ScenarioRun, is_final: bool) -> None:
    due = [each for each in _unexcused(run) if is_final or not _may_be_excused(run, each.program)]
    if not due:
        return
    crashes = run.scope.get(_Crashes)
    crashes.unjudged = [each for each in crashes.unjudged if each not in due]
    program, crashed = due[0]
    name = signal_name(crashed.signal).removeprefix("SIG")
    failure = StepFailed(
        " ".join(map(str, due[:_MOST_DESCRIBED])),
        "Correct the program. If it is meant to crash, add this to the scenario:  "
        f"allow: {{crash: [{name}]}}",
        location=program.location,
    )
    if isinstance(program, Terminal):
        raise explaining.about(run, program, failure)
    raise failure


def take_described(run: ScenarioRun) -> list[str]:
    """For a failure that they may explain. They then fail no later step."""
    found = [str(each) for each in _unexcused(run)[:_MOST_DESCRIBED]]
    run.scope.get(_Crashes).unjudged = []
    return found


def _unexcused(run: ScenarioRun) -> list[_Crash]:
    unjudged = run.scope.get(_Crashes).unjudged
    return [each for each in unjudged if each.crashed.signal not in each.program.signals_expected]


def _may_be_excused(run: ScenarioRun, program: Program) -> bool:
    return not program.is_exit_checked and run.will_use("expect_exit")
