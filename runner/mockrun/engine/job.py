"""A scenario that is to be played, with all that its worker must know."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from mockrun.isolation.real_home import Caller
from mockrun.model.result import Failure, ScenarioResult, Status
from mockrun.model.scenario import Scenario, Settings, Step

if TYPE_CHECKING:
    from mockrun.engine.session import Session
    from mockrun.isolation.installations import Installations
    from mockrun.processes.channel import Channel


class Shared(NamedTuple):
    """What a project's setup leaves to its scenarios. Secrets are not masked in it."""

    folder: str
    values: Mapping[str, str]  # those that it captured or saved
    secrets: tuple[str, ...]  # the values that must stay masked


# Plays a job in its worker: it opens the session, does what steps it likes, and closes it. The
# channel leads to the main process.
Driver = Callable[["Session", "Channel"], ScenarioResult]


class Job(NamedTuple):
    """Run a scenario. The worker sends the `Root` that it makes, then the `ScenarioResult`.

    For a setup that passes, the worker also sends `Shared`, and keeps the root until it exits.
    """

    scenario: Scenario
    settings: Settings
    caller: Caller
    parent: str  # of the scratch root
    number: int = 1
    repetition: int = 1
    driver: Driver | None = None  # by default the settings', or else an ordinary run
    shared: Shared | None = None
    is_setup: bool = False
    installations: "Installations | None" = None  # the caller's, if they are known already

    def with_steps(self, steps: tuple[Step, ...]) -> "Job":
        return self._replace(scenario=self.scenario._replace(steps=steps))

    def result(
        self, status: Status, failure: Failure | None = None, reason: str = ""
    ) -> ScenarioResult:
        """For a job that never got to its steps."""
        scenario = self.scenario
        return ScenarioResult(
            scenario.name,
            scenario.file,
            status,
            scenario.location.line,
            failure=failure,
            reason=reason,
            tags=scenario.tags,
            theme=scenario.theme,
            repetition=self.repetition,
        )
