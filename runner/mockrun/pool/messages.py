"""What the main process and a worker tell each other."""

from typing import NamedTuple

from mockrun.model.result import Failure, Status, StepResult
from mockrun.model.scenario import Scenario
from mockrun.play.job import Job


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
