"""Playing trials, with the settings under which they change nothing."""

from collections.abc import Sequence

from mockrun.model.observed import Observed
from mockrun.model.result import NotRun, ScenarioResult
from mockrun.model.scenario import Scenario, Settings
from mockrun.pool.pool import Pool, RunListener, Stop
from mockrun.trials.trial import Trial


class Replays:
    def __init__(
        self,
        pool: Pool,
        settings: Settings,
        stop: Stop | None = None,
        listener: RunListener | None = None,
    ) -> None:
        self._pool = pool
        self._stop = stop
        self._listener = listener
        self._settings = settings._replace(
            update=False,
            fail_fast=False,
            repeat=1,
            retries=0,
            keep=False,
            artifacts=None,
            driver=None,
            step_screens=True,  # for the events
        )

    @property
    def stopped_by(self) -> int | None:
        return self._stop.signal if self._stop else None

    def play(self, plays: Sequence[Scenario | Trial]) -> list[ScenarioResult]:
        """A result for each. One that a failed setup or a refused root kept back gets that one."""
        if not plays:
            return []
        scenarios = [each.scenario if isinstance(each, Trial) else each for each in plays]
        drivers = [each.play if isinstance(each, Trial) else None for each in plays]
        run = self._pool.run(scenarios, self._settings, self._listener, self._stop, drivers)
        results = run.scenarios
        if len(results) < len(scenarios):
            return [results[0]] * len(scenarios)
        failed_setups = results[: len(results) - len(scenarios)]
        own = list(results[len(failed_setups) :])
        for index, result in enumerate(own):
            if failed_setups and result.not_run is NotRun.SETUP_FAILED:
                own[index] = failed_setups[0]
        return own


def observed_in(result: ScenarioResult) -> Observed | None:
    """None unless it passed."""
    if isinstance(result.extra, Observed) and result.status == "passed":
        return result.extra
    return None
