"""Doing one step, and describing how it went."""

import time
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from mockrun.engine.run import Run
from mockrun.language.registry import STEPS
from mockrun.language.values import DURATION
from mockrun.model import events
from mockrun.model.problem import BadValue
from mockrun.model.quoting import step_as_yaml
from mockrun.model.result import StepResult, StepStatus
from mockrun.model.scenario import Step
from mockrun.model.variables import expand

_STATUSES: dict[bool | None, StepStatus] = {True: "passed", False: "failed", None: "skipped"}
_LONGEST_TEXT = 2000  # of a step's field in a trace


def perform(run: Run, step: Step, number: int, latest: float | None) -> None:
    """`latest` is a moment by which it must be over, whatever its timeout."""
    spec = STEPS[step.kind]
    known = run.variables.for_step(step)
    if run.log.is_traced:
        value = spec.shortest(_filled_in(run, step.fields, known)) if step.fields else None
        text = step_as_yaml(step.kind, value).removeprefix("- ")
        run.log.emit(events.StepBegan(time.monotonic(), number, text, _looks_at(step)))
    timeout = run.scenario.timeout
    if "timeout" in step.fields:
        timeout = DURATION.read(step.fields["timeout"], known)
    if latest is not None:
        timeout = min(timeout, max(0, latest - time.monotonic()))
    name = expand(step.fields["terminal"], known) if "terminal" in step.fields else None
    run.step_number = number
    run.begin(step, name, timeout)
    terminal = run.programs.last_terminal if spec.starts == "terminal" else run.chosen_terminal
    if terminal and "pid" not in run.variables.captured:
        run.values["pid"] = str(terminal.pid)
    if terminal:  # in a live session, the loader has not seen the steps before this one
        spec.require_its_kind(step.fields, terminal.is_piped)
    for hooks in run.hooks:
        hooks.before_step(step)
    run.loop.turn()
    spec.function(run, **spec.record.arguments(step.fields, run.variables.for_step(step)))
    for hooks in reversed(run.hooks):
        hooks.after_step(step)


def _looks_at(step: Step) -> events.LooksAt:
    spec = STEPS[step.kind]
    if spec.reads_stream or spec.starts == "program":
        return "output"
    return "terminal" if spec.asserts and spec.needs_terminal(step.fields) else ""


def may_show_a_secret(names: Collection[str], step: Step, upcoming: Sequence[Step]) -> bool:
    """Whether this step, or a later one that starts no new program, is to capture a secret."""
    if not names:
        return False
    secrets = set(names)
    if not secrets.isdisjoint(step.captures):
        return True
    for later in upcoming:
        if STEPS[later.kind].starts:
            return False
        if not secrets.isdisjoint(later.captures):
            return True
    return False


def _filled_in(run: Run, raw: Any, known: Mapping[str, str]) -> Any:
    if isinstance(raw, dict):
        return {key: _filled_in(run, item, known) for key, item in raw.items()}
    if isinstance(raw, list):
        return [_filled_in(run, item, known) for item in raw]
    if not isinstance(raw, str):
        return raw
    try:
        return run.masker.text(expand(raw, known))[:_LONGEST_TEXT]
    except BadValue:
        return raw  # the step itself fails, and says why


def step_result(
    run: Run, step: Step, number: int, passed: bool | None, began: float | None = None
) -> StepResult:
    """`passed` is None for a step that was not run."""
    place = step.location
    frame = None
    if run.log.is_traced and passed is not None:
        terminal = run.chosen_terminal
        frame = terminal.frame() if terminal else None
        program = run.programs.last_started if STEPS[step.kind].starts else terminal
        acted_on = program.number if program else None
        run.log.emit(events.StepEnded(time.monotonic(), number, passed, acted_on))
    return StepResult(
        step=step.kind,
        line=place.line,
        status=_STATUSES[passed],
        duration_ms=milliseconds_since(began) if began else 0,
        file=place.file,
        source=place.step_source,
        cleanup=run.phase == "cleanup",
        frame=frame,
        name=step.name,
    )


def milliseconds_since(moment: float) -> float:
    return round((time.monotonic() - moment) * 10_000) / 10
