"""What a worker and a keeper tell each other.

The worker sends `Launch`. The keeper answers `NotStarted`, or `Started` with the program's streams.
Then come the watcher's denials, the tracer's findings, `Exited` for the program itself, and
`Emptied` when nothing of it is left.
"""

import os
import signal
from collections.abc import Mapping
from typing import NamedTuple

from mockrun.isolation.enforcement import Enforcement
from mockrun.isolation.policy import Policy
from mockrun.isolation.scratch import Root
from mockrun.model.problem import Unsafe
from mockrun.model.scenario import Size

KILL = 9  # what the `kill` step reports, on Windows too


class Launch(NamedTuple):
    executable: str
    argv: tuple[str, ...]
    env: Mapping[str, str]
    cwd: str
    size: Size | None  # None: on pipes
    policy: Policy
    enforcement: Enforcement
    root: Root | None  # to remove if the worker dies
    command_line: str = ""  # on Windows, in place of `argv`
    stdin_path: str | None = None  # a file to read in place of the pipe; resolved, and readable
    is_shell: bool = False  # it runs a step's `shell`, whose pipelines are watched
    stubs: frozenset[str] = frozenset()  # their names
    real_commands: frozenset[str] = frozenset()  # those that the scenario names; resolved


class Handles(NamedTuple):
    """On Windows, before `Launch`: the job to join, and the sockets for the program's streams."""

    job: int
    streams: tuple[bytes, ...]


class Resize(NamedTuple):
    """On Windows, where the keeper holds the terminal."""

    size: Size


class Interrupt(NamedTuple):
    """On Windows: send the Ctrl-C event to all processes on the program's console."""


class MemberList(NamedTuple):
    """What the worker cannot find out about a program's processes by itself."""

    strays: tuple[int, ...] = ()  # without a subreaper: members no longer below the keeper
    own: tuple[int, ...] = ()  # on Windows: helpers that are not the program's


class Kill(NamedTuple):
    pass


class Started(NamedTuple):
    """Sent with the terminal's master and slave, or with the program's three pipes."""

    pid: int


class NotStarted(NamedTuple):
    error: int  # from exec, or 0 when isolation was refused
    message: str
    hint: str = ""
    own_fault: bool = False  # the machine ran out of something: the program is not to blame

    @staticmethod
    def of(error: BaseException) -> "NotStarted":
        if isinstance(error, Unsafe):
            return NotStarted(0, error.message, error.hint)
        if isinstance(error, OSError):
            return NotStarted(error.errno or 1, str(error.strerror))
        return NotStarted(1, str(error) or repr(error), own_fault=True)


class Exited(NamedTuple):
    code: int | None
    signal: int | None = None

    @staticmethod
    def of(wait_status: int) -> "Exited":
        code = os.waitstatus_to_exitcode(wait_status)
        return Exited(None, -code) if code < 0 else Exited(code)

    def __str__(self) -> str:
        if self.signal is None:
            return f"exited with status {self.code}"
        return f"was ended by {signal_name(self.signal)}"

    def as_fields(self) -> dict[str, object]:
        """As a scenario, or a session's answer, spells it."""
        if self.signal:
            return {"signal": signal_name(self.signal).removeprefix("SIG")}
        return {"code": self.code}


class Emptied(NamedTuple):
    pass


class TimersSet(NamedTuple):
    """Whether any process has a timer that will send it a signal, whenever that changes."""

    is_any: bool


class Crashed(NamedTuple):
    process: str
    pid: int
    signal: int
    site: str = ""  # the instruction, if it is in the program's own file


class PipelineFailed(NamedTuple):
    """A command before a "|" has failed."""

    name: str  # empty for a part of the shell itself
    exit: Exited
    stub: str = ""  # whose `shell` it is in, if not a step's


class WentRoundStub(NamedTuple):
    process: str
    stub: str
    path: str  # of the real command, which was not started


class TriedToTrace(NamedTuple):
    process: str
    pid: int


# What only the tracer can see.
Finding = Crashed | PipelineFailed | WentRoundStub | TriedToTrace


def signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        if number == KILL:
            return "SIGKILL"
        return f"signal {number}"
