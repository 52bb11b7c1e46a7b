"""Keeping the snapshots of a check that has passed.

A secret can be masked only once it is captured. So a snapshot that is taken before then is neither
kept nor finally judged until the last step that captures one has passed.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mockrun.checks.snapshots import Comparison, Snapshots
from mockrun.engine.hooks import Hooks
from mockrun.engine.run import Run
from mockrun.model.problem import Location
from mockrun.model.result import StoredSnapshot
from mockrun.model.scenario import Step


def snapshots_of(run: Run) -> Snapshots:
    return Snapshots(
        run.scenario, run.values, run.masker, _is_updating(run), lambda: _last_to_capture(run)
    )


def _is_updating(run: Run) -> bool:
    """What a scenario that is known to fail shows is not what it should show."""
    return run.settings.update and run.scenario.known_failure is None


def _last_to_capture(run: Run) -> Step | None:
    """Of this step and those to come, the last that gives a secret its value."""
    if not run.scenario.secrets or run.step is None:
        return None
    last = None
    for step in (run.step, *_steps_to_come(run)):
        names = set(step.captures)
        for include in step.scopes:
            if include not in run.step.scopes:
                names.update(name for name, _ in include.values)
        if not names.isdisjoint(run.scenario.secrets):
            last = step
    return last


def _steps_to_come(run: Run) -> Sequence[Step]:
    steps = run.scenario.cleanup if run.phase == "cleanup" else run.scenario.steps
    for index, step in enumerate(steps):
        if step is run.step:
            return steps[index + 1 :]
    return ()  # in a live session


def keep_snapshots(run: Run, comparisons: Iterable[Comparison]) -> None:
    if run.step is None:
        return
    for comparison in comparisons:
        if last := _last_to_capture(run):
            run.part(_Postponed).waiting.append(_Waiting(comparison, run.step.location, last))
        else:
            _keep(run, comparison, run.step.location)


def _keep(run: Run, comparison: Comparison, location: Location) -> None:
    """`pool.snapshots` writes it, once the scenario has passed."""
    if overlooked := comparison.overlooked:
        run.doubt(
            "cleaned",
            f"The snapshot holds only for the text as it is read: {comparison.subject.name} "
            f"has {overlooked}.",
            "If they belong there, run again with --update, and the snapshot will say so.",
            location,
        )
    if _is_updating(run):
        run.snapshots.append(StoredSnapshot(comparison.path, comparison.actual, location))


class _Waiting(NamedTuple):
    comparison: Comparison
    location: Location
    until: Step


class _Postponed(Hooks):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.waiting: list[_Waiting] = []

    def after_step(self, step: Step) -> None:
        run = self.run
        due = [each for each in self.waiting if each.until is step]
        self.waiting = [each for each in self.waiting if each.until is not step]
        for waiting in due:
            comparison = snapshots_of(run).compare_again(waiting.comparison)
            if not comparison.is_equal and not _is_updating(run):
                # The secrets are known now, unless the steps before a cleanup have failed.
                run.masker.is_withholding &= run.phase == "cleanup"
                failure = comparison.failure(run.masker)
                failure.location = waiting.location
                raise failure
            _keep(run, comparison, waiting.location)

    def after_teardown(self, has_passed: bool) -> None:
        for waiting in self.waiting:
            if not waiting.comparison.is_equal:
                self.run.note(
                    f"The snapshot {waiting.comparison.shown} was not stored: "
                    "it may hold a secret that was never captured."
                )
