"""What a live session's worker answers."""

from typing import NamedTuple

from mockrun.engine.view import View
from mockrun.model.result import Doubt, Failure, Status
from mockrun.processes.messages import Exited


class Pause(NamedTuple):
    """How a terminal's program has answered the steps of an earlier call."""

    screen: str
    seconds: float  # from its last input to its last output
    is_late: bool  # a replay would have gone on before that answer


class UncheckedExit(NamedTuple):
    """A program ended badly by itself, and no step has looked at that."""

    exit: Exited
    terminal: str | None  # its name
    last_line: int  # of the scenario's last step after which a step could still mean it


class Progress(NamedTuple):
    """What has happened since the last answer. Secrets are masked in it."""

    status: Status
    failure: Failure | None = None
    view: View | None = None
    passed: int = 0  # how many of the steps did. An include is one.
    captures: tuple[tuple[str, str], ...] = ()
    output: str = ""  # of a program that these steps ran on pipes
    doubts: tuple[Doubt, ...] = ()
    notes: tuple[str, ...] = ()
    unchecked_exits: tuple[UncheckedExit, ...] = ()  # all, not only the new ones
    waiting_step: str = ""  # the one in progress, if a look came in the middle of it
    pause: Pause | None = None  # before these steps, or up to this look
