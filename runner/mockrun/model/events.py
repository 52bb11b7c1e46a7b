"""What happens while a scenario is played. The verdict, the reports and the trace are read from it.

`at` is the monotonic clock, in seconds. Programs are numbered from 1, in the order of their start.
"""

from typing import Literal, NamedTuple

from mockrun.model.frame import Frame
from mockrun.model.result import Doubt, Failure, Status
from mockrun.model.scenario import Size

Stream = Literal["terminal", "stdout", "stderr"]
Phase = Literal["set_up", "steps", "cleanup", "teardown"]
# What a step judges of its program: the output, something else of its terminal, or neither.
LooksAt = Literal["output", "terminal", ""]
Cause = Literal["", "interrupt", "violation", "breach", "not_found"]


class StepBegan(NamedTuple):
    at: float
    number: int  # its place in the result's `steps`, from 0
    text: str  # its fields, with the variables put in; kept only for a trace
    looks_at: LooksAt = ""


class StepEnded(NamedTuple):
    at: float
    number: int
    passed: bool
    program: int | None  # the one that it acted on


class Matched(NamedTuple):
    """What a check of the step in progress found. Kept only for a trace."""

    at: float
    text: str
    cells: tuple[tuple[int, int], ...] = ()  # on a screen: rows and columns, from 0


class ProgramStarted(NamedTuple):
    at: float
    program: int
    command: str
    size: Size | None  # None: on pipes
    terminal: str = ""  # the name that the scenario gave it
    emulate: str = "xterm"


class Acting(NamedTuple):
    """A program's time to answer is over: the scenario acts again. Kept only for a trace."""

    at: float
    program: int
    frame: Frame | None  # None: on pipes


class Input(NamedTuple):
    at: float
    program: int
    data: bytes


class OutputRead(NamedTuple):
    """A terminal's output is as its screen got it, echo included."""

    at: float
    program: int
    stream: Stream
    data: bytes


class OutputDropped(NamedTuple):
    """The oldest input and output of a program did not fit the log."""

    at: float
    program: int
    size: int


class Resized(NamedTuple):
    at: float
    program: int
    size: Size


class ProgramEnded(NamedTuple):
    at: float
    program: int
    code: int | None
    signal: int | None


class Denied(NamedTuple):
    """Isolation stopped an attempt."""

    at: float
    outcome: str
    action: str
    path: str
    process: str


class Part(NamedTuple):
    """Of an exchange: its headers, a body, an output."""

    label: str
    text: str  # masked, and then cut to its start


class Exchange(NamedTuple):
    """One side asked and another answered, as with a call of a command or an HTTP request."""

    at: float
    kind: str  # one word, such as call or request
    title: str  # what was asked, in a line
    outcome: str  # how it was answered, in a few words
    is_bad: bool = False
    parts: tuple[Part, ...] = ()
    check: str = ""  # as YAML: a step that would notice if it did not happen


class Noted(NamedTuple):
    at: float
    text: str


class Doubted(NamedTuple):
    at: float
    doubt: Doubt
    phase: Phase = "steps"
    frame: Frame | None = None  # for the failure that it becomes
    program: int | None = None  # the one in doubt, if the step is about another


class Failed(NamedTuple):
    at: float
    status: Status
    failure: Failure
    phase: Phase
    cause: Cause = ""
    program: int | None = None  # the one at fault, if the step is about another


class FailureCleared(NamedTuple):
    """In a live session a failed step is only an answer, and the next one may be tried."""

    at: float


Event = (
    StepBegan
    | StepEnded
    | Matched
    | ProgramStarted
    | Acting
    | Input
    | OutputRead
    | OutputDropped
    | Resized
    | ProgramEnded
    | Denied
    | Exchange
    | Noted
    | Doubted
    | Failed
    | FailureCleared
)
