"""The search, in the main process.

1. Tries are played in rounds. A round is planned from the seed and from the rounds before it, so
   it does not matter which try ends first.
2. A fault that seems new is shrunk. If it still seems new, its scenario is loaded from the text
   that will be written, and must fail three times with that very fault.
3. When the time is up, faults that are in hand get a little longer to be shrunk and replayed.
"""

import time
from collections import Counter
from collections.abc import Sequence

from mockrun import waits
from mockrun.engine.job import Driver
from mockrun.fuzz import findings, tries
from mockrun.fuzz.corpus import Corpus
from mockrun.fuzz.findings import FoundFault, Report, identity
from mockrun.fuzz.shrinking import Inputs, shrink
from mockrun.fuzz.tries import Try, TryOutcome, outcome_of
from mockrun.live.draft import Draft
from mockrun.live.workspace import Workspace
from mockrun.model.problem import BadValue, Unsafe
from mockrun.model.result import ScenarioResult
from mockrun.model.scenario import Scenario
from mockrun.pool.pool import RunListener, Stop
from mockrun.pool.workers import usable_cores
from mockrun.steps.faults.expect_no_fault import ProgramFault

REPLAYS = 3
MOST_FINDINGS = 20
_SMALLEST_ROUND = 8
_MOST_NOTES = 10
_MOST_IN_VAIN = 6  # for one fault: shrinkings that gave nothing new
_MOST_AT_ONE_PLACE = 2  # the same for one place


class Follower(RunListener):
    """Told of a search as it goes. This base does nothing."""

    def found(self, finding: FoundFault) -> FoundFault:
        """Return it with its `file`, if it is written."""
        return finding


class FaultSearch:
    def __init__(
        self, workspace: Workspace, start: Draft, report: Report, stop: Stop, follower: Follower
    ) -> None:
        """It fills in `report` as it goes."""
        if workspace.settings.isolation != "enforced":
            raise Unsafe(tries.ONLY_ISOLATED, "Start mockrun without --isolation checked.")
        self._workspace = workspace
        self._start = start
        self._report = report
        self._stop = stop
        self._follower = follower
        with_check = start.with_steps([*start.steps, "- expect_no_fault\n"])
        self._scenario = workspace.load(with_check, {}).valid()[0]
        self._jobs = workspace.settings.jobs or usable_cores()
        self._corpus = Corpus(report.seed)
        self._known: set[tuple[ProgramFault, str]] = set()
        self._in_vain: Counter[object] = Counter()
        self._until = 0.0

    def run(self, seconds: float) -> None:
        report = self._report
        began = time.monotonic()
        self._until = began + seconds
        with self._workspace.pool_for([self._scenario]) as self._pool:
            can_go_on = self._begin()
            while can_go_on and time.monotonic() < self._until and not self._must_stop():
                size = max(_SMALLEST_ROUND, 2 * self._jobs)
                plans = [self._corpus.plan(self._until) for _ in range(size)]
                can_go_on = self._take(self._play([plan.play for plan in plans]))
        if len(report.findings) >= MOST_FINDINGS:
            self._note(f"The search ends at {MOST_FINDINGS} findings. Mend some, and run it again.")
        report.seconds = time.monotonic() - began
        report.stopped_by = self._stop.signal

    def _must_stop(self) -> bool:
        is_late = time.monotonic() > self._until + waits.FINISHING_A_SEARCH
        return bool(self._stop.signal) or is_late or len(self._report.findings) >= MOST_FINDINGS

    def _play(
        self, drivers: Sequence[Driver], scenario: Scenario | None = None
    ) -> Sequence[ScenarioResult]:
        scenarios = [scenario or self._scenario] * len(drivers)
        settings = self._workspace.settings
        return self._pool.run(scenarios, settings, self._follower, self._stop, drivers).scenarios

    def _begin(self) -> bool:
        """One try without input shows whether there is anything to search."""
        result = self._play([Try().play])[0]
        outcome = outcome_of(result)
        is_explained = outcome.fault or outcome.limit or outcome.wants_light_watch
        if result.failure and not is_explained:
            self._report.obstacle = None if self._stop.signal else result
            return False
        if not self._take([result]):
            return False
        if outcome.exit and not outcome.fault:
            hint = "Give it the arguments with which it asks for input."
            if len(self._start.steps) > 1:
                hint = "Leave out the steps that end it."
            words = f"The program {outcome.exit} before any input was tried. {hint}"
            self._note(f"{words}\n{outcome.last_words}".strip())
        return bool(outcome.shapes)

    def _take(self, results: Sequence[ScenarioResult]) -> bool:
        """Return whether the search can go on."""
        outcomes = [outcome_of(result) for result in results]
        if self._stop.signal:
            self._report.inputs += sum(len(outcome.inputs) for outcome in outcomes)
            return False
        if not any(each.has_started or each.fault or each.limit for each in outcomes):
            self._report.obstacle = results[0]
            return False
        if any(each.wants_light_watch for each in outcomes):
            # Its findings would go on failing for that, once they are mended.
            raise BadValue(
                "The program tried to trace a process, as sanitizers do.",
                "Pass --light-watch, or give its scenario:  isolation: {watch: light}",
            )
        for result, outcome in zip(results, outcomes, strict=True):
            self._corpus.add(outcome)
            self._report.inputs += len(outcome.inputs)
            self._report.screens = self._corpus.screens
            self._note_trouble(result, outcome)
        faulty = [outcome for outcome in outcomes if outcome.fault]
        for outcome in sorted(faulty, key=lambda each: len(each.inputs)):
            if not self._seems_new(outcome):
                continue
            if self._must_stop():
                self._note(f"Seen, but not followed up: {findings.name_of(outcome)}.")
            else:
                self._follow_up(outcome)
        return True

    def _note_trouble(self, result: ScenarioResult, outcome: TryOutcome) -> None:
        if outcome.limit:
            self._note(f"The program {outcome.limit}, and was stopped.")
        elif result.failure and not outcome.fault:
            words = result.failure.message.partition("\n")[0]
            self._note(f"A try was cut short, which is no finding: {words}")

    def _note(self, text: str) -> None:
        if text not in self._report.notes and len(self._report.notes) < _MOST_NOTES:
            self._report.notes.append(text)

    def _seems_new(self, outcome: TryOutcome) -> bool:
        return (
            identity(outcome) not in self._known
            and self._in_vain[identity(outcome)] < _MOST_AT_ONE_PLACE
            and self._in_vain[outcome.fault] < _MOST_IN_VAIN
        )

    def _follow_up(self, found: TryOutcome) -> None:
        small = shrink(found, self._outcomes, self._jobs, self._scenario.size)
        if identity(small) not in self._known and (finding := self._proved(small)):
            self._known.add(identity(small))
            self._report.findings.append(self._follower.found(finding))
        else:
            self._in_vain.update([identity(found), found.fault])

    def _outcomes(self, batch: list[Inputs]) -> list[TryOutcome]:
        if self._must_stop():
            return []
        latest = self._until + waits.FINISHING_A_SEARCH
        return list(map(outcome_of, self._play([Try(each, until=latest).play for each in batch])))

    def _proved(self, outcome: TryOutcome) -> FoundFault | None:
        assert outcome.fault
        name = findings.name_of(outcome)
        draft = findings.as_draft(self._start, outcome)
        scenario = self._workspace.load(draft, {}).valid()[0]
        results = self._play([tries.replay] * REPLAYS, scenario)
        same = [each for each in results if outcome_of(each).fault == outcome.fault]
        if len(same) == REPLAYS and (failure := same[0].failure):
            steps = tuple(findings.steps_of(outcome))
            return FoundFault(outcome.fault.kind, name, steps, draft.text(), failure.message)
        if not self._stop.signal:
            self._note(f"Not written, as it came in {len(same)} of {REPLAYS} replays: {name}.")
        return None
