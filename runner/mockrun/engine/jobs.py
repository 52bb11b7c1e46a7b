"""What the main process and a worker tell each other."""

from typing import NamedTuple

from mockrun.isolation.real_home import Caller
from mockrun.result import Failure, ScenarioResult, Status, StepResult
from mockrun.scenario import Scenario, Settings


class Job(NamedTuple):
    """Run a scenario. The worker sends the `Root` that it makes, then the `ScenarioResult`."""

    scenario: Scenario
    settings: Settings
    caller: Caller
    parent: str  # of the scratch root
    number: int = 1
    repetition: int = 1

    def result(self, status: Status, failure: Failure | None = None, reason: str = "") -> ScenarioResult:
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
            repetition=self.repetition,
        )


class Open(NamedTuple):
    """Set a job up, and keep it open for `Perform` and `Look` until `Finish`. Answered by `Progress`."""

    job: Job


class Perform(NamedTuple):
    """Do the steps of `scenario` from `first` on. Answered by `Progress`."""

    scenario: Scenario
    first: int


class Look(NamedTuple):
    """Answered by `Progress`, with the screen of that terminal, or of the one spawned last."""

    terminal: str | None


class Progress(NamedTuple):
    status: Status
    failure: Failure | None
    steps: tuple[StepResult, ...]
    screen: str
    captures: dict[str, str]
    output: str  # of a program that these steps ran on pipes


class Finish(NamedTuple):
    pass


class Cancel(NamedTuple):
    pass
