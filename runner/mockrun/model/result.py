"""What a run found out. Secrets are already masked in every value here."""

from collections import Counter
from enum import Enum
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from mockrun.model.frame import Frame
from mockrun.model.problem import (
    BadValue,
    Compared,
    Explained,
    Location,
    Problem,
    Rewording,
    Unsafe,
    explained,
)

if TYPE_CHECKING:
    from mockrun.model.events import Event

Status = Literal[
    "passed", "failed", "flaky", "known_failure", "skipped", "invalid", "unsafe", "error"
]
StepStatus = Literal["passed", "failed", "skipped"]
STATUSES: tuple[Status, ...] = get_args(Status)
EXIT_CODES: dict[Status, int] = {"failed": 1, "invalid": 2, "unsafe": 3, "error": 4}


def status_of(cause: Explained) -> Status:
    """Of a command or a call that could not do its work."""
    if isinstance(cause, BadValue):
        return "invalid"
    return "unsafe" if isinstance(cause, Unsafe) else "error"


class NotRun(Enum):
    """What kept a scenario from running, though it was meant to."""

    INVALID_FILE = "a file is invalid"
    INTERRUPTED = "the run was interrupted"
    FAILED_FAST = "-x stops at the first failure"
    BREACH = "another scenario breached isolation, and nothing blocks at the level checked"
    SETUP_FAILED = "the setup failed"
    SETUP_SKIPPED = "the setup was skipped"

    @property
    def reason(self) -> str:
        return f"not run: {self.value}"


class Failure(NamedTuple):
    """Where a scenario went wrong, why, and what to do."""

    location: Location
    message: str
    hint: str = ""
    detail: str = ""  # what came instead, when it was not on a screen
    diff: str = ""
    frame: Frame | None = None
    step_name: str = ""  # the label of the step that failed
    compared: Compared | None = None  # the texts behind `diff`, or a text and the closest to it
    wants_update: bool = False  # a snapshot is missing or differs
    rewording: Rewording | None = None  # what `review` would propose

    @staticmethod
    def of(location: Location, error: Exception) -> "Failure":
        cause = explained(error)
        return Failure(location, cause.message, cause.hint)

    @property
    def line(self) -> int:
        return self.location.line

    @property
    def screen(self) -> str:
        return self.frame.text if self.frame else ""


class Doubt(NamedTuple):
    """Why a pass may be wrong, and how to settle it. `kind` is one of the documented words."""

    kind: str
    location: Location
    message: str
    hint: str

    @property
    def line(self) -> int:
        return self.location.line


class StepResult(NamedTuple):
    """`source` is its line as written. `frame` is kept only for `Settings.step_screens`."""

    step: str
    line: int
    status: StepStatus
    duration_ms: float = 0
    file: str = ""
    source: str = ""
    cleanup: bool = False
    frame: Frame | None = None
    name: str = ""  # its label


class Violation(NamedTuple):
    """An attempt outside the roots, and the step during which it was made."""

    action: str
    path: str
    process: str
    pid: int = 0
    step: str = ""
    line: int = 0


class Server(NamedTuple):
    """An address on this machine. An abstract socket has no `port`, and `address` is its name."""

    address: str  # as reports show it
    protocol: str = ""  # TCP or UDP
    port: int = 0


class IsolationReport(NamedTuple):
    """What held a scenario in, what it was given, and what it tried."""

    level: Literal["enforced", "checked", "none"] = "none"  # none: nothing ran
    watched: bool = False
    violations: tuple[Violation, ...] = ()
    read: tuple[str, ...] = ()  # the scenario's own grants
    write: tuple[str, ...] = ()
    tolerate: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()  # the project and installations, readable without asking
    denials: tuple[str, ...] = ()  # blocked attempts that are no violation
    connect: tuple[str, ...] = ()
    network: str = "offline"
    watch: str = "full"
    unprotected: tuple[str, ...] = ()  # what this machine cannot guard, such as "local servers"

    @property
    def is_breached(self) -> bool:
        """Nothing blocked a violation, so harm may have been done."""
        return bool(self.violations) and self.level == "checked"


class StoredSnapshot(NamedTuple):
    """A screen as an update stored it, and the step that did."""

    path: str
    text: str
    location: Location


class ScenarioResult(NamedTuple):
    """One run of one scenario, or one problem in an invalid file."""

    name: str
    file: str
    status: Status
    line: int = 0
    duration_ms: float = 0
    failure: Failure | None = None
    reason: str = ""  # why it was skipped, or is known to fail
    not_run: NotRun | None = None
    steps: tuple[StepResult, ...] = ()
    isolation: IsolationReport = IsolationReport()
    notes: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    attempts: int = 1
    repetition: int = 1
    kept_root: str | None = None
    artifacts: tuple[str, ...] = ()
    snapshots: tuple[StoredSnapshot, ...] = ()  # those that an update wrote or kept
    doubts: tuple[Doubt, ...] = ()
    strangers: tuple[Server, ...] = ()  # servers that it was kept from, to name who holds them
    events: tuple["Event", ...] = ()  # only for `Settings.step_screens`
    theme: str = "dark"
    has_secrets: bool = False  # so a screen that is replayed from `events` may show one
    extra: object = None  # what the driver of a tool adds, for that tool

    @property
    def ok(self) -> bool:
        return self.status not in EXIT_CODES

    @staticmethod
    def of_problem(problem: Problem, status: Status = "invalid") -> "ScenarioResult":
        where = problem.location
        failure = Failure(where, problem.message, problem.hint)
        return ScenarioResult(where.file, where.file, status, where.line, failure=failure)


class RunResult(NamedTuple):
    """Every result, in the order of the scenarios."""

    scenarios: tuple[ScenarioResult, ...]
    duration_ms: float = 0
    interrupted_by: int | None = None  # the signal's number
    warnings: tuple[Problem, ...] = ()  # about the run as a whole, such as a file that was left out

    @property
    def entries(self) -> tuple[ScenarioResult, ...]:
        """For a format that has no field for an interruption, and would otherwise look green."""
        if not self.interrupted_by or not all(scenario.ok for scenario in self.scenarios):
            return self.scenarios
        problem = Problem(
            Location("mockrun"), "The run was interrupted, so this report is partial."
        )
        return (*self.scenarios, ScenarioResult.of_problem(problem, "error"))

    @property
    def summary(self) -> dict[Status, int]:
        counts = Counter(scenario.status for scenario in self.scenarios)
        return {status: counts[status] for status in STATUSES}

    @property
    def exit_code(self) -> int:
        if self.interrupted_by:
            return 128 + self.interrupted_by
        return max(
            (EXIT_CODES.get(scenario.status, 0) for scenario in self.scenarios),
            default=EXIT_CODES["invalid"],
        )

    @property
    def ok(self) -> bool:
        return self.exit_code == 0
