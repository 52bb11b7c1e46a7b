"""What the main process tells a worker, apart from a job, and what an open session answers."""

from typing import TYPE_CHECKING, Any, NamedTuple

from mockrun.model.result import Failure

if TYPE_CHECKING:
    from mockrun.loading.open_scenario import Addition


class Cancel:
    """Interrupt the job in progress."""


class Do(NamedTuple):
    """Do these steps, until one fails."""

    addition: "Addition"


class LookAt(NamedTuple):
    """It is answered even while a step waits."""

    terminal: str | None  # None: the one that was spawned last
    scrollback: bool = False


class Conclude:
    """Judge what only the end can show, and stay open."""


class Close(NamedTuple):
    """The answer is the scenario's result."""

    failure: Failure | None = None  # the caller's own verdict: the scenario then does not pass


class Reply(NamedTuple):
    answer: Any  # whatever the tool's `SessionServer` makes
    is_to_a_look: bool = False
