"""A loaded scenario, and the settings of a run. Texts still hold their `${name}` references."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from mockrun.model.problem import Location

IsolationLevel = Literal["enforced", "checked"]
CRASHES = ("SEGV", "ABRT", "BUS", "FPE", "ILL", "TRAP", "SYS")  # the signals of a crash


class Size(NamedTuple):
    columns: int
    rows: int


class IncludeVars(NamedTuple):
    """The `vars` of one `include`. They are worked out when its first step begins."""

    number: int
    values: tuple[tuple[str, str], ...]


class Step(NamedTuple):
    kind: str
    fields: Mapping[str, Any]
    location: Location
    scopes: tuple[IncludeVars, ...] = ()
    name: str = ""  # its label
    captures: tuple[str, ...] = ()  # the variables that it may give values
    included_at: int = 0  # the line of the scenario's own `include` that brought it

    @property
    def own_line(self) -> int:
        """Where it stands in the scenario's own text. For an included step, that is its include."""
        return self.included_at or self.location.line


class Entry(NamedTuple):
    """Of a key that a family declares."""

    name: str  # empty in a list
    value: Any  # as written
    location: Location
    folder: str  # of the file that holds it, where a fixture's path starts
    is_projects: bool


class Grants(NamedTuple):
    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    tolerate: tuple[str, ...] = ()
    connect: tuple[str, ...] = ()  # ports, and abstract sockets as @name


class Allowed(NamedTuple):
    crash: tuple[str, ...] = ()  # some of CRASHES


class Scenario(NamedTuple):
    """One combination of one document, with its includes and the project's defaults worked in."""

    name: str
    location: Location
    here: str
    project: str
    steps: tuple[Step, ...] = ()
    cleanup: tuple[Step, ...] = ()
    description: str = ""
    tags: tuple[str, ...] = ()
    timeout: float = 10.0
    size: Size = Size(80, 24)
    env: Mapping[str, str] = {}
    vars: Mapping[str, str] = {}
    # From --var and ${env.NAME}. They are never expanded.
    constants: Mapping[str, str] = {}
    isolation: Grants = Grants()
    collect: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    secrets: tuple[str, ...] = ()
    skip: str | None = None
    known_failure: str | None = None
    key_locations: Mapping[str, Location] = {}
    case: str = ""  # a sentence that shows its row of the cases
    unset: tuple[str, ...] = ()
    allow: Allowed = Allowed()
    emulate: str = "xterm"  # or modern
    theme: str = "dark"  # or light
    strict: bool = True  # without it, a weak pass is only a doubt
    network: str = "offline"  # or open, or none
    watch: str = "full"  # or light
    setup: "Scenario | None" = None  # the project's
    lock: str | None = None
    ports: tuple[str, ...] = ()  # the variables that stand for a free port, such as port.api
    entries: Mapping[str, tuple[Entry, ...]] = {}  # by key

    def __repr__(self) -> str:
        """Without its variables, which may be secrets."""
        return f"<Scenario {self.name!r} at {self.location}>"

    @property
    def file(self) -> str:
        return self.location.file

    @property
    def all_steps(self) -> tuple[Step, ...]:
        return (*self.steps, *self.cleanup)

    def written(self) -> list[Any]:
        """The values of its steps, entries and environment, as they were written."""
        values: list[Any] = [step.fields for step in self.all_steps]
        values += [entry.value for entries in self.entries.values() for entry in entries]
        return [*values, self.env]

    def where(self, key: str) -> Location:
        """Where a top-level key stands, for a failure that belongs to no step."""
        return self.key_locations.get(key, self.location)


class Settings(NamedTuple):
    """How scenarios are run. Most fields are the command-line flag of the same name."""

    jobs: int | None = None
    fail_fast: bool = False
    repeat: int = 1
    retries: int = 0
    update: bool = False
    skip_missing: bool = False
    root: str | None = None
    keep: bool = False
    isolation: IsolationLevel = "enforced"
    artifacts: str | None = None
    shard: int | None = None  # which of several this run is: it goes into its artifacts' names
    step_screens: bool = False  # keep the screen after every step, for the HTML report
    sealed: Grants | None = None  # for an agent's scenarios: the most that they may be granted
    sealed_setup: Grants | None = None  # the same for the project's setup, which has its own
    strict: bool = False
    driver: Callable[..., Any] | None = None  # plays each scenario, for --debug: see `Job`
