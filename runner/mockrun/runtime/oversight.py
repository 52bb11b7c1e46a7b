"""What is judged of every program, whatever the steps check, and the moments at which it is."""

from __future__ import annotations

from mockrun.model.variables import expand
from mockrun.runtime import exits, never, unwatched
from mockrun.runtime.run import ScenarioRun
from mockrun.terminal.program import Program
from mockrun.terminal.terminal import Terminal


class Oversight:
    def __init__(self) -> None:
        self.has_begun = False
        self.never: never.Never | None = None
        self.have_steps_passed = False


def oversee(run: ScenarioRun, program: Program) -> None:
    """Before the program has printed anything."""
    oversight = run.scope.get(Oversight)
    if not oversight.has_begun:
        oversight.has_begun = True
        run.after_step.append(lambda: _after_step(run, oversight))
        run.after_last_step.insert(0, lambda: _after_last_step(run, oversight))
        run.before_release.append(lambda program: _before_release(run, oversight, program))
        if run.scenario.never:
            oversight.never = never.Never(run)
            run.loop.sources.append(oversight.never)
    if oversight.never:
        oversight.never.follow(program)
    if isinstance(program, Terminal):
        unwatched.begin_first_turn(run, program)


def check_streams(run: ScenarioRun) -> None:
    """Before a step fails for a reason that a forbidden text would explain better."""
    oversight = run.scope.get(Oversight)
    if oversight.never:
        oversight.never.check_streams()


def before_input(run: ScenarioRun, terminal: Terminal) -> None:
    output = terminal.output
    unwatched.begin_next_turn(run, terminal)
    output.stale = output.seen_on_screen
    if output.stale.offset > output.position.offset:
        output.consume(output.stale)


def _after_step(run: ScenarioRun, oversight: Oversight) -> None:
    step = run.step
    assert step
    if step.kind in ("expect_screen", "snapshot"):
        _note_screen_check(run, run.terminal)
    if oversight.never:
        oversight.never.check_all()
    if oversight.have_steps_passed and step is run.scenario.cleanup[-1]:
        _settle(run, oversight)
        exits.judge_unchecked(run)


def _note_screen_check(run: ScenarioRun, terminal: Terminal) -> None:
    assert run.step
    terminal.output.seen_on_screen = terminal.output.end()
    if not run.will_use("expect_not"):
        return
    if run.step.kind == "snapshot" or "snapshot" in run.step.fields:
        text = terminal.frame().text
    else:
        text = expand("\n".join(_texts_asked_for(run.step.fields)), run.values_for(run.step))
    unwatched.note_seen_on_screen(run, terminal, text)


def _texts_asked_for(written: object) -> list[str]:
    """A check that rules a text out has not asked for it."""
    if isinstance(written, list):
        return [text for item in written for text in _texts_asked_for(item)]
    if not isinstance(written, dict):
        return [str(written)]
    if written.get("absent") or written.get("count") == "0":
        return []
    return _texts_asked_for([item for key, item in written.items() if key != "not"])


def _after_last_step(run: ScenarioRun, oversight: Oversight) -> None:
    _settle(run, oversight)
    for program in run.programs:
        _conclude(run, program)
    if not any(step.kind == "expect_exit" for step in run.scenario.cleanup):
        exits.judge_unchecked(run)
    oversight.have_steps_passed = bool(run.scenario.cleanup)


def _settle(run: ScenarioRun, oversight: Oversight) -> None:
    run.settle(run.programs)
    if oversight.never:
        oversight.never.check_all(last_look=True)


def _before_release(run: ScenarioRun, oversight: Oversight, program: Program) -> None:
    """Its output is about to be dropped."""
    if oversight.never and not run.loop.is_undisturbed:
        oversight.never.check_all()
    _conclude(run, program)


def _conclude(run: ScenarioRun, program: Program) -> None:
    if isinstance(program, Terminal):
        unwatched.conclude(run, program)
