"""Where a live session's text is loaded, and its export is replayed."""

from collections.abc import Mapping, Sequence

from mockrun.live.draft import Draft
from mockrun.loading.building import Overrides
from mockrun.loading.loader import Loaded, Loader
from mockrun.model.problem import Unsafe
from mockrun.model.result import RunResult, ScenarioResult
from mockrun.model.scenario import Scenario, Settings
from mockrun.pool.pool import Pool, Stop


class Workspace:
    """This one sets no limits of its own. The agent server's does."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def loader(self, variables: Mapping[str, str]) -> Loader:
        return Loader(Overrides(variables), lints=True)

    def refusal(self, scenario: Scenario) -> ScenarioResult | None:
        """The result of a scenario that may not start."""
        return None

    def load(self, draft: Draft, variables: Mapping[str, str]) -> Loaded:
        return self.loader(variables).text(draft.text_in_place(), draft.name, draft.folder)

    def run(self, scenarios: Sequence[Scenario], stop: Stop) -> RunResult:
        """Those that are refused come first."""
        refusals = []
        allowed = []
        for scenario in scenarios:
            if refusal := self.refusal(scenario):
                refusals.append(refusal)
            else:
                allowed.append(scenario)
        with Pool(self.settings.isolation) as pool:
            run = pool.run(allowed, self.settings, stop=stop)
        return RunResult((*refusals, *run.scenarios), run.duration_ms, run.interrupted_by)

    def pool_for(self, scenarios: Sequence[Scenario]) -> Pool:
        """For running them again and again. Raises if one is refused."""
        for scenario in scenarios:
            refusal = self.refusal(scenario)
            if refusal and (failure := refusal.failure):
                raise Unsafe(f"{failure.location}: {failure.message}", failure.hint)
        return Pool(self.settings.isolation, keeps_setups=True)
