"""Failures that have one cause, and those that `review` can settle."""

import dataclasses
from collections.abc import Collection, Hashable, Iterator, Sequence

from mockrun.checks.rewording import words_changed
from mockrun.model.result import ScenarioResult
from mockrun.report.lines import Line, heading, place, safe, scenario_lines, title
from mockrun.report.rerun import review_command


def cause_of(result: ScenarioResult) -> Hashable | None:
    """Equal for two failures if the second would tell a person nothing new."""
    failure = result.failure
    if result.status != "failed" or failure is None:
        return None
    if failure.rewording and not failure.wants_update:
        return words_changed(*failure.rewording)
    return failure.message, failure.detail, failure.diff, failure.screen


def same_cause_lines(results: Sequence[ScenarioResult], without: Collection[str]) -> Iterator[Line]:
    """The first has been reported in full. `without` holds the remarks that were shown there."""
    first, *others = results
    assert first.failure
    words = f"{len(others)} more failed for the same cause as {title(first)} ({place(first)}):"
    yield [(safe(words), "bold")]
    yield [("  " + safe(first.failure.message.partition("\n")[0]), "")]
    for result in others:
        yield heading(result)
        _, *remarks = scenario_lines(dataclasses.replace(result, failure=None), without=without)
        yield from remarks
    yield []


def review_lines(
    results: Sequence[ScenarioResult], options: str, is_updating: bool
) -> Iterator[Line]:
    near = [each for each in results if _may_be_settled(each)]
    if not near:
        return
    if is_updating:
        yield [("--update writes only snapshots. It does not change the text of a check.", "")]
    command = review_command([each.file for each in near], options)
    yield [("If the wording has changed on purpose: ", ""), (safe(command), "bold")]
    yield []


def _may_be_settled(result: ScenarioResult) -> bool:
    is_a_file = not result.file.startswith("<")
    return bool(
        result.status == "failed" and is_a_file and result.failure and result.failure.rewording
    )
