"""The verdict, as a pure function of a scenario's events.

1. A scenario has passed until something fails.
2. The gravest failure stands, and of equal ones the first. The others become notes.
3. A later account of the violations replaces the words of the first, since it names them all.
4. A weak pass is a failure. With `strict: false` it is a doubt, which is only reported.
5. In a live session, a step's failure that was cleared no longer counts.
6. A skipped scenario has a reason in place of a failure.
7. A known failure is one only if a step failed. If the scenario passes, that is a failure.
8. A known failure that only missed its program has tested nothing. That is a weak pass.
"""

from collections.abc import Iterable
from typing import NamedTuple

from mockrun.model import events
from mockrun.model.events import Event, Failed
from mockrun.model.result import Doubt, Failure, Status
from mockrun.model.scenario import Scenario

_SEVERITY: list[Status] = ["passed", "skipped", "failed", "error", "unsafe"]


class Verdict(NamedTuple):
    status: Status = "passed"
    failure: Failure | None = None
    reason: str = ""
    notes: tuple[str, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    has_failed_in_a_step: bool = False
    cause: events.Cause = ""


def failures(happened: Iterable[Event], is_strict: bool) -> list[Failed]:
    """Rule 4."""
    found = []
    for event in happened:
        if isinstance(event, Failed):
            found.append(event)
        elif isinstance(event, events.Doubted) and is_strict:
            found.append(_as_a_failure(event))
    return found


def weigh(standing: Failed | None, event: Event, is_strict: bool) -> tuple[Failed | None, str]:
    """Rules 1 to 5, for one more event: the failure that then stands, and a note."""
    if isinstance(event, events.FailureCleared):
        return None, ""
    for failure in failures([event], is_strict):
        return _graver(standing, failure)
    return standing, event.text if isinstance(event, events.Noted) else ""


def verdict_so_far(happened: Iterable[Event], is_strict: bool) -> Verdict:
    standing: Failed | None = None
    notes = []
    doubts = []
    for event in happened:
        standing, note = weigh(standing, event, is_strict)
        if note:
            notes.append(note)
        if isinstance(event, events.Doubted) and not is_strict:
            doubts.append(event.doubt)
    doubts.sort(key=lambda doubt: (doubt.location.file, doubt.line))  # some are raised late
    verdict = Verdict(notes=tuple(notes), doubts=tuple(dict.fromkeys(doubts)))
    if standing is None:
        return verdict
    in_a_step = standing.status == "failed" and standing.phase == "steps"
    return verdict._replace(
        status=standing.status,
        failure=standing.failure,
        has_failed_in_a_step=in_a_step,
        cause=standing.cause,
    )


def final_verdict(happened: Iterable[Event], is_strict: bool, scenario: Scenario) -> Verdict:
    verdict = verdict_so_far(happened, is_strict)
    if verdict.status == "skipped" and verdict.failure:
        return verdict._replace(failure=None, reason=verdict.failure.message)
    if scenario.known_failure is None:
        return verdict
    if verdict.has_failed_in_a_step and verdict.cause == "not_found":
        verdict = _with_excuse(verdict, is_strict)
        if is_strict:
            return verdict
    if verdict.has_failed_in_a_step:
        return verdict._replace(status="known_failure", reason=scenario.known_failure)
    if verdict.status == "passed":
        message = (
            f"This scenario is marked as a known failure ({scenario.known_failure}), but it passed."
        )
        failure = Failure(scenario.where("known_failure"), message, 'Remove "known_failure".')
        return verdict._replace(status="failed", failure=failure)
    return verdict


def _with_excuse(verdict: Verdict, is_strict: bool) -> Verdict:
    failure = verdict.failure
    assert failure
    message = "This known failure failed only because a program was not found."
    hint = 'Install the program or correct its name. If it does not exist yet, use "skip".'
    if is_strict:
        failure = failure._replace(
            message=f"{failure.message}\n{message}", hint=f"{hint}\n{failure.hint}"
        )
        return verdict._replace(failure=failure)
    doubt = Doubt("excused", failure.location, message, hint)
    return verdict._replace(doubts=(*verdict.doubts, doubt))


def _as_a_failure(event: events.Doubted) -> Failed:
    doubt = event.doubt
    failure = Failure(doubt.location, doubt.message, doubt.hint, frame=event.frame)
    return Failed(event.at, "failed", failure, event.phase)


def _graver(standing: Failed | None, new: Failed) -> tuple[Failed, str]:
    """The one that stands, and a note about the other."""
    if standing is None:
        return new, ""
    old = standing.failure
    if _SEVERITY.index(new.status) > _SEVERITY.index(standing.status):
        return new, f"Before that, line {old.line} failed: {old.message}"
    if standing.cause == new.cause == "violation":
        reworded = old._replace(message=new.failure.message, hint=new.failure.hint)
        return standing._replace(failure=reworded), ""
    if new.status == "unsafe" or standing.phase == "set_up":
        return standing, ""
    return standing, f"Line {new.failure.line} failed too: {new.failure.message}"
