"""Finding all that a review has to propose. Nothing is written here.

1. A scenario is played until a play finds nothing new, so each proposal has held a second time.
2. One that is unsafe, or in which a program crashes, proposes nothing.
3. A value is changed only if all that use it want the same. Otherwise it is pointed out.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from mockrun.loading.loader import Loaded
from mockrun.model.problem import Location
from mockrun.model.result import RunResult, ScenarioResult
from mockrun.model.scenario import Scenario, Settings, Step
from mockrun.pool.pool import Pool, RunListener, Stop
from mockrun.review.amending import Amendment, Path
from mockrun.review.attempt import AttemptResult, ReviewPlay
from mockrun.review.changes import Change, Kind
from mockrun.review.questions import Question, questions_about
from mockrun.review.saving import Files
from mockrun.review.unused import unused_snapshots

_MOST_PLAYS = 50
_UNSTEADY = {
    Kind.EXAMPLE: 'The output changes from run to run. Write "..." for that part.',
    Kind.SNAPSHOT: 'The text changes from run to run. Hide that part with "mask".',
}
_DISPUTED = "Several places use this text, and they do not all need this change."


class Proposals(NamedTuple):
    questions: list[Question]
    pointed_out: list[Change]
    run: RunResult  # how each scenario goes with all the changes
    users: dict[Change, list[Scenario]]
    files: Files

    @property
    def exit_code(self) -> int:
        """For a review that changes nothing."""
        return max(self.run.exit_code, 1 if self.questions or self.pointed_out else 0)


class _Reviewed:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.steps = scenario.all_steps
        self.attempt = ReviewPlay()
        self.renewals: dict[Location, Change] = {}
        self.result: ScenarioResult | None = None
        self.is_settled = False

    def learn(self, result: ScenarioResult) -> None:
        self.result = result
        found = result.extra
        if not isinstance(found, AttemptResult) or not _may_propose(result, found):
            self.attempt, self.renewals, self.is_settled = ReviewPlay(), {}, True
            return
        renewals: dict[Location, Change] = {}
        for change in found.renewals:
            earlier = renewals.get(change.location) or self.renewals.get(change.location, change)
            if earlier.obstacle:
                change = earlier
            elif earlier.new != change.new:
                why = _UNSTEADY.get(change.kind, _UNSTEADY[Kind.SNAPSHOT])
                change = change._replace(obstacle=why)
            renewals[change.location] = change
        is_same = found.attempt == self.attempt
        self.is_settled = is_same and renewals.keys() <= self.renewals.keys()
        self.attempt, self.renewals = found.attempt, renewals

    def passed_steps(self) -> Iterator[tuple[int, Step]]:
        for number, result in enumerate(self.result.steps if self.result else ()):
            if result.status == "passed":
                yield number, self.steps[number]


def _may_propose(result: ScenarioResult, found: AttemptResult) -> bool:
    return result.status in ("passed", "failed") and not found.has_crashed


def propose(
    pool: Pool,
    scenarios: Sequence[Scenario],
    settings: Settings,
    paths: Sequence[str],
    load: Callable[[list[str]], Loaded],
    stop: Stop | None = None,
    listener: RunListener | None = None,
) -> Proposals:
    """`paths` and `load` serve to find the snapshots that nothing uses."""
    subjects = [_Reviewed(scenario) for scenario in scenarios]
    files = Files(step.location.file for each in scenarios for step in each.all_steps)
    run = _play_until_settled(pool, subjects, settings, stop, listener)
    if run.interrupted_by:
        return Proposals([], [], run, {}, files)
    users = _changes_to_checks(subjects, files)
    for subject in subjects:
        for change in subject.renewals.values() if subject.is_settled else ():
            users[change].append(subject.scenario)
    wishes: dict[object, set[str]] = defaultdict(set)
    for change in users:
        wishes[_target(change)].add(change.new)
    changes = {}
    for change, wanted_by in users.items():
        if len(wishes[_target(change)]) > 1 and not change.obstacle:
            change = change._replace(obstacle=_DISPUTED)
        changes[change] = wanted_by
    changes |= {change: [] for change in unused_snapshots(paths, scenarios, load)}
    possible = [change for change in changes if not change.obstacle]
    files.remember(change.location.file for change in possible)
    pointed_out = [change for change in changes if change.obstacle]
    return Proposals(questions_about(possible), pointed_out, run, changes, files)


def _target(change: Change) -> object:
    return change.location.file, change.span or change.location.line


def _play_until_settled(
    pool: Pool,
    subjects: list[_Reviewed],
    settings: Settings,
    stop: Stop | None,
    listener: RunListener | None,
) -> RunResult:
    failed_setups: tuple[ScenarioResult, ...] = ()
    duration_ms = 0.0
    for _ in range(_MOST_PLAYS):
        due = [each for each in subjects if not each.is_settled]
        if not due:
            break
        # What a scenario that is known to fail shows is not what it should show.
        drivers = [None if each.scenario.known_failure else each.attempt.play for each in due]
        run = pool.run([each.scenario for each in due], settings, listener, stop, drivers)
        extra = len(run.scenarios) - len(due)
        if extra < 0 or run.interrupted_by:
            return run
        failed_setups += run.scenarios[:extra]
        duration_ms += run.duration_ms
        for subject, result in zip(due, run.scenarios[extra:], strict=True):
            subject.learn(result)
    results = [each.result for each in subjects if each.result]
    return RunResult((*failed_setups, *results), duration_ms)


def _changes_to_checks(subjects: list[_Reviewed], files: Files) -> dict[Change, list[Scenario]]:
    wanted: dict[tuple[Location, Path], list[tuple[Amendment, Scenario]]] = defaultdict(list)
    passes: dict[Location, int] = defaultdict(int)
    for subject in subjects:
        amendments = subject.attempt.amendments
        for number, step in subject.passed_steps():
            passes[step.location] += 1
            for each in (each for each in amendments if each.place.number == number):
                wanted[step.location, each.place.path].append((each, subject.scenario))
    users: dict[Change, list[Scenario]] = defaultdict(list)
    spans = {key: files.span_of(*key) for key in wanted}
    for (location, path), wishes in wanted.items():
        span = spans[location, path]
        for amendment, scenario in wishes:
            place = Location(os.path.normpath(location.file), span.line if span else location.line)
            change = Change(Kind.CHECK, place, amendment.old, amendment.new, span)
            if names := amendment.lost_variables:
                why = _from_variables(names)
                change = Change(Kind.CHECK, place, *amendment.rewording, obstacle=why)
            elif span is None:
                change = change._replace(obstacle="This text is in no file that can be changed.")
            else:
                sharing = sum(key[0].file == location.file and spans[key] == span for key in spans)
                if len(wishes) < passes[location] or sharing < files.uses(location.file, span):
                    change = change._replace(obstacle=_DISPUTED)
            users[change].append(scenario)
    return users


def _from_variables(names: list[str]) -> str:
    listed = " and ".join(f"${{{name}}}" for name in names)
    return f"This text comes from {listed}. Change it where that gets its value."
