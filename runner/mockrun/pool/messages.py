"""What the main process tells a worker, apart from a job, and what an open session answers."""

from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from mockrun.model.result import Failure
from mockrun.processes.channel import Channel

if TYPE_CHECKING:
    from mockrun.loading.open_scenario import Addition

_STEPS_IN_A_MESSAGE = 1000

Item = TypeVar("Item")


class FirstSteps(NamedTuple):
    """Of the next job or result. Pickling a long one whole would double its memory."""

    steps: tuple[Any, ...]


def send_first_steps(channel: Channel, steps: tuple[Item, ...]) -> tuple[Item, ...]:
    """Return the rest, which are few enough for one message."""
    while len(steps) > _STEPS_IN_A_MESSAGE:
        channel.send(FirstSteps(steps[:_STEPS_IN_A_MESSAGE]))
        steps = steps[_STEPS_IN_A_MESSAGE:]
    return steps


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
