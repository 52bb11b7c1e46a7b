"""Replaying passing scenarios with one fault at a time, to see which faults they would miss.

1. Each program that a step starts is once replaced by one that does nothing (`silent`), and once
   has its own exit status changed (`exit`). Each input step is once withheld (`input`).
   Of the answers that steps mean to check exactly, the first and last get a line more (`extra`).
2. A fault is noticed if the scenario no longer passes. A doubt is not enough.
3. A fault that changes nothing is none. So an unnoticed `silent` is dropped for a program that
   does nothing anyway, and an unnoticed `exit` for one that the scenario told to end.
4. A step is suggested only if, with it, the scenario passes and notices the fault.
"""

import time
from collections.abc import Iterator, Sequence
from itertools import pairwise

from mockrun.falsify.findings import Finding, Findings, ScenarioFindings
from mockrun.falsify.remedies import Remedies, Remedy
from mockrun.falsify.unchecked import unchecked_files, unchecked_lines
from mockrun.language.registry import STEPS
from mockrun.model import events
from mockrun.model.observed import Observed, Outcome
from mockrun.model.problem import Location
from mockrun.model.result import ScenarioResult
from mockrun.model.scenario import Scenario, Settings
from mockrun.pool.pool import Pool, RunListener, Stop
from mockrun.trials.replays import Replays, observed_in
from mockrun.trials.trial import Fault, Trial

_SCENARIOS_AT_ONCE = 64  # what is observed of each is held until its faults are judged
_EXACT_STEPS = ("expect_next", "expect_no_more")
_CONFLICT = (
    "The right answer differs each time that this line is used, so make a variable of what "
    "differs, such as a column of the cases."
)


def falsify(
    pool: Pool,
    scenarios: Sequence[Scenario],
    settings: Settings,
    stop: Stop | None = None,
    listener: RunListener | None = None,
) -> Findings:
    """Give it a pool that keeps its setups. It writes no file, and any thread may call it."""
    began = time.monotonic()
    replays = Replays(pool, settings, stop, listener)
    found: list[ScenarioFindings] = []
    for first in range(0, len(scenarios), _SCENARIOS_AT_ONCE):
        found += _falsify_some(replays, scenarios[first : first + _SCENARIOS_AT_ONCE])
    duration_ms = round((time.monotonic() - began) * 1000, 1)
    return Findings(_with_conflicts_named(found), duration_ms, replays.stopped_by)


def _with_conflicts_named(found: list[ScenarioFindings]) -> tuple[ScenarioFindings, ...]:
    """Cases share their lines, as do the users of an include. One's check may fail another."""
    additions: dict[tuple[Location, str], set[str]] = {}
    for scenario in found:
        for finding in scenario.unnoticed:
            assert finding.remedy
            key = (finding.location, finding.fault.kind)
            additions.setdefault(key, set()).add(finding.remedy.addition)

    def named(finding: Finding) -> Finding:
        remedy = finding.remedy
        if not remedy or not remedy.addition:
            return finding
        if len(additions[finding.location, finding.fault.kind]) == 1:
            return finding
        return finding._replace(remedy=remedy._replace(advice=f"{_CONFLICT} {remedy.advice}"))

    return tuple(each._replace(faults=tuple(map(named, each.faults))) for each in found)


def _falsify_some(replays: Replays, scenarios: Sequence[Scenario]) -> list[ScenarioFindings]:
    trials = [Trial(scenario) for scenario in scenarios]
    subjects = [_Candidate(*pair) for pair in zip(trials, replays.play(trials), strict=True)]

    faulted = [(subject, trial) for subject in subjects for trial in subject.faulted_trials()]
    results = replays.play([trial for _, trial in faulted])
    for (subject, trial), result in zip(faulted, results, strict=True):
        assert trial.fault
        subject.judge(trial.fault, result)

    # A second passing run shows what changes by itself, and so is of no use in a new check.
    weak = [subject for subject in subjects if subject.unnoticed]
    for subject, result in zip(weak, replays.play([each.trial for each in weak]), strict=True):
        if observed := observed_in(result):
            subject.passing_runs.append(observed)
    for subject in weak:
        subject.propose_remedies()
    _try_remedies(replays, weak)
    return [subject.findings() for subject in subjects]


def _try_remedies(replays: Replays, subjects: Sequence["_Candidate"]) -> None:
    """Afterwards, the first remedy that is left for each fault has held, or adds no step."""
    untried = [(subject, fault) for subject in subjects for fault in subject.remedies]
    while untried := [(each, fault) for each, fault in untried if each.remedies[fault][0].mended]:
        trials = [trial for each, fault in untried for trial in each.mended_trials(fault)]
        results = replays.play(trials)
        failed = []
        for (subject, fault), right, wrong in zip(
            untried, results[::2], results[1::2], strict=True
        ):
            if right.status != "passed" or wrong.status != "failed":
                del subject.remedies[fault][0]
                failed.append((subject, fault))
        untried = failed


class _Candidate:
    """One scenario."""

    def __init__(self, trial: Trial, result: ScenarioResult) -> None:
        self.trial = trial
        self.unnoticed: dict[Fault, Observed] = {}
        self.remedies: dict[Fault, list[Remedy]] = {}  # the best first
        self._result = result
        self._judged: list[Fault] = []
        self._trouble: ScenarioResult | None = None
        observed = observed_in(result)
        self.passing_runs = [observed] if observed else []

    def faulted_trials(self) -> list[Trial]:
        faults = sorted(self._faults(), key=lambda fault: fault.step)
        return [self.trial._replace(fault=each, seconds=self._seconds) for each in faults]

    @property
    def _seconds(self) -> tuple[float, ...]:
        return tuple(step.duration_ms / 1000 for step in self._result.steps)

    def propose_remedies(self) -> None:
        for fault, faulted in self.unnoticed.items():
            calls = []
            for outcome in self.passing_runs[0].outcomes:
                if outcome.step <= fault.step <= outcome.last_step:
                    calls += _calls_during(self._result, outcome)
            remedies = Remedies(self.trial.scenario, self.passing_runs, calls)
            self.remedies[fault] = remedies.of(fault, faulted)

    def mended_trials(self, fault: Fault) -> list[Trial]:
        """With the best remedy that is left: without the fault, and with it."""
        mended = self.remedies[fault][0].mended
        assert mended
        # Nothing is known of a new step's time, and it moves the others.
        seconds = (max(self._seconds),) * (len(self._seconds) + 1)
        return [Trial(mended), Trial(mended, fault, seconds)]

    def _faults(self) -> Iterator[Fault]:
        for observed in self.passing_runs:
            for outcome in observed.outcomes:
                yield Fault("silent", outcome.step)
                if outcome.code is not None:
                    yield Fault("exit", outcome.step, outcome.code)
                exact = self._exact_answers(observed, outcome)
                yield from (Fault("extra", step) for step in {*exact[:1], *exact[-1:]})
            for number, step in enumerate(self.trial.scenario.steps):
                if STEPS[step.kind].sends_input:
                    yield Fault("input", number)

    def _exact_answers(self, observed: Observed, outcome: Outcome) -> list[int]:
        steps = self.trial.scenario.steps
        starts = [each.step for each in observed.answers if each.program == outcome.step]
        return [
            start
            for start, end in pairwise([*starts, outcome.last_step + 1])
            if any(step.kind in _EXACT_STEPS for step in steps[start:end])
        ]

    def judge(self, fault: Fault, result: ScenarioResult) -> None:
        if result.status in ("error", "skipped") or result.isolation.is_breached:
            self._trouble = self._trouble or result
            return
        if observed := observed_in(result):
            if self._changes_nothing(fault):
                return
            self.unnoticed[fault] = observed
        self._judged.append(fault)

    def _changes_nothing(self, fault: Fault) -> bool:
        for outcome in self.passing_runs[0].outcomes if fault.kind != "extra" else ():
            if outcome.step == fault.step and fault.kind == "exit":
                return outcome.was_interrupted
            if outcome.step == fault.step:
                return outcome.code == 0 and not self._has_an_effect(outcome)
        return False

    def _has_an_effect(self, outcome: Outcome) -> bool:
        answers = [each for each in self.passing_runs[0].answers if each.program == outcome.step]
        has_shown = any(answer.printed.strip() or answer.is_drawn for answer in answers)
        if has_shown or outcome.stdout.strip() or outcome.stderr.strip() or outcome.files:
            return True
        return bool(_calls_during(self._result, outcome))

    def findings(self) -> ScenarioFindings:
        brief = (self._trouble or self._result)._replace(events=(), steps=())
        if not self.passing_runs or self._trouble:
            return ScenarioFindings(brief, was_tried=False)
        found = []
        for fault in self._judged:
            location = self.trial.scenario.steps[fault.step].location
            remedy = (
                self.remedies[fault][0]._replace(mended=None) if fault in self.remedies else None
            )
            found.append(Finding(fault, location, remedy))
        facts = (self.trial.scenario, self._result, self.passing_runs[0])
        lines = tuple(unchecked_lines(*facts))
        files = tuple(unchecked_files(*facts))
        passes_over = any(step.kind == "expect" for step in self.trial.scenario.steps)
        return ScenarioFindings(brief, True, tuple(found), lines, files, passes_over)


def _calls_during(result: ScenarioResult, outcome: Outcome) -> list[events.Exchange]:
    calls = []
    number = 0
    for event in result.events:
        if isinstance(event, events.StepBegan):
            number = event.number
        is_during = outcome.step <= number <= outcome.last_step
        if is_during and isinstance(event, events.Exchange):
            calls.append(event)
    return calls
