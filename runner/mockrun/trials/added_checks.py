"""Replaying a scenario a few times, to learn the checks that it lacks."""

import time
from collections.abc import Mapping

from mockrun.model.observed import Observed
from mockrun.model.problem import BadValue
from mockrun.model.result import ScenarioResult
from mockrun.model.scenario import Scenario, Settings
from mockrun.pool.pool import Pool, Stop
from mockrun.trials.pacing import Pace
from mockrun.trials.replays import Replays, observed_in
from mockrun.trials.trial import Trial
from mockrun.trials.writing.checks import Checks
from mockrun.trials.writing.writer import write_checks

_RUNS_AT_ONCE = 2
_CLOCK_TICK = 1.0


def added_checks(
    pool: Pool,
    scenario: Scenario,
    settings: Settings,
    stop: Stop | None = None,
    paces: Mapping[int, Pace] | None = None,
) -> Checks:
    """None of them needs a stored file. Raises BadValue if the scenario does not pass."""
    runs = observe(Replays(pool, settings, stop), scenario, paces or {})
    if isinstance(runs, ScenarioResult):
        reason = runs.reason or runs.status
        if runs.failure:
            reason = f"line {runs.failure.line}: {runs.failure.message}"
        raise BadValue(
            f"No checks can be added, because a replay did not pass ({reason})",
            runs.failure.hint if runs.failure else "",
        )
    return write_checks(scenario, runs)


def observe(
    replays: Replays, scenario: Scenario, paces: Mapping[int, Pace]
) -> list[Observed] | ScenarioResult:
    """Four runs, or the first result that is no pass.

    Two of them start in a later second, so that what depends on the clock shows that it changes.
    """
    trials = [Trial(scenario, paces=paces)] * _RUNS_AT_ONCE
    began = time.monotonic()
    results = replays.play(trials)
    if all(map(observed_in, results)):
        time.sleep(max(0, began + _CLOCK_TICK - time.monotonic()))
        results += replays.play(trials)
    runs = []
    for result in results:
        observed = observed_in(result)
        if observed is None:
            return result
        runs.append(observed)
    return runs
