"""From whatever went wrong to the event that the verdict reads."""

import contextlib
import time

from mockrun.checks.misses import Miss
from mockrun.isolation.sandbox import Breach
from mockrun.model import events
from mockrun.model.frame import Frame
from mockrun.model.problem import (
    Explained,
    Interrupted,
    Location,
    ProgramNotFound,
    Trouble,
    Unsafe,
    explained,
)
from mockrun.model.result import Failure, Status
from mockrun.play import denials
from mockrun.play.set_up import MissingRequirement
from mockrun.runtime.explaining import argument_hint
from mockrun.runtime.run import ScenarioRun

_MOST_CAUSES = 3


class Violated(Exception):
    """The watcher has seen a violation."""


def failed(run: ScenarioRun, error: Exception, place: Location) -> events.Failed:
    status, cause, words = _classify(run, error)
    frame = _frame(run)
    hints = [words.hint]
    if status == "failed":
        output = words.detail or (frame.text if frame else "")
        hints += [argument_hint(run, output), denials.denied_read_hint(run, output)]
        for slip in run.scenario.likely_causes[:_MOST_CAUSES]:
            hints.append(f"{slip.location}: {slip.message} {slip.hint}")
    if run.masker.is_withholding:
        hints.append(
            "The output is withheld, because it may hold a secret that is not captured yet."
        )
    failure = Failure(
        location=words.location or place,
        message=words.message,
        hint="\n".join(filter(None, hints)),
        detail=words.detail,
        diff=words.diff,
        frame=frame,
        step_name=run.step.name if run.step and not words.location else "",
        compared=words.compared,
    )
    return events.Failed(time.monotonic(), status, failure, run.phase, cause)


def _classify(run: ScenarioRun, error: Exception) -> tuple[Status, events.Cause, Explained]:
    if isinstance(error, Violated):
        return "unsafe", "violation", denials.explain_violations(run)
    if isinstance(error, Interrupted):
        words = Explained("The run was interrupted here, so this scenario has no verdict.")
        return "error", "interrupt", words
    if isinstance(error, Breach):
        return "unsafe", "breach", error
    if isinstance(error, Unsafe):
        return "unsafe", "", error
    if isinstance(error, MissingRequirement):
        return "skipped" if run.settings.skip_missing else "failed", "not_found", error
    if isinstance(error, ProgramNotFound):
        return "failed", "not_found", error
    if isinstance(error, Miss):
        return "failed", "", error.explain()
    if isinstance(error, Explained) and not isinstance(error, Trouble):
        return "failed", "", error
    return "error", "", explained(error)


def _frame(run: ScenarioRun) -> Frame | None:
    terminal = run.chosen_terminal or run.last_terminal
    with contextlib.suppress(OSError):  # out of descriptors, the emulator cannot even be imported
        return terminal.frame() if terminal else None
    return None
