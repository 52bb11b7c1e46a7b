"""A step's declaration. The loader, the schema and the reference know a step only by this."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from mockrun.language import values
from mockrun.language.fields import Fields, Record, Schema, Values, field, with_short_form

Function = TypeVar("Function", bound=Callable[..., None])
Arguments = dict[str, Any]  # by parameter, as the step's function gets them
Rule = Callable[[Arguments], None]  # raises BadValue

TIMEOUT = field(
    values.DURATION, "How long a step may wait. It needs a unit.", "30s", "500ms", "2 minutes"
)
_TERMINAL = field(
    values.NAME, "The name of the terminal to act on. Without it, the one spawned last.", "server"
)
_NEW_TERMINAL = field(
    values.NAME, "A name for this terminal, so that later steps can choose it.", "server"
)


def _common(timeout: float = TIMEOUT, terminal: str = _TERMINAL) -> None:
    pass


_COMMON = Record(_common)


class StepSpec(NamedTuple):
    name: str
    function: Callable[..., None]
    record: Record
    schema: Schema
    needs_terminal: Callable[[Fields], bool]
    needs_program: bool
    starts: Literal["terminal", "program"] | None
    asserts: bool
    sends_input: bool
    reads_stream: bool
    reads_screen: bool
    redraws: bool
    validate: Rule | None
    on_windows: Rule | None
    warning: tuple[str, str] | None

    def parts(self, fields: Fields) -> Iterator[tuple[str, Callable[[Values], Any]]]:
        """Those of its record, and the two fields that the play reads for every step."""
        yield from self.record.parts(fields)
        yield from _COMMON.parts(fields)


REGISTRY: dict[str, StepSpec] = {}


def step(
    name: str,
    *examples: Any,
    terminal: bool | Callable[[Fields], bool] = False,
    needs_program: bool = False,
    starts: Literal["terminal", "program"] | None = None,
    waits: bool = True,
    asserts: bool = False,
    sends_input: bool = False,
    reads_stream: bool = False,
    reads_screen: bool = False,
    redraws: bool = False,
    needs_one_of: Sequence[str] = (),
    exclusive: Sequence[Sequence[str]] = (),
    validate: Rule | None = None,
    on_windows: Rule | None = None,
    warning: tuple[str, str] | None = None,
    **annotations: Any,
) -> Callable[[Function], Function]:
    """Register a function of the run and of its fields. Its docstring is the step's help.

    terminal       It acts on a terminal, always or for some fields. It gets the field `terminal`.
    needs_program  A `run` or a `spawn` must come before it.
    starts         What later steps can rely on. A terminal also gives `${pid}` its value.
    waits          It gets the field `timeout`.
    asserts        It can fail because of what the program did.
    sends_input    It types or clicks, so `falsify` can withhold it.
    reads_stream   It looks at the output, which is unreliable on Windows after a step that redraws.
    reads_screen   It looks at cells, among which there is no escape sequence.
    validate       Refuses fields that contradict each other.
    on_windows     Refuses what Windows cannot do, so that it never passes there by accident.
    warning        What `mockrun check` says of every use: a message and a hint.
    """

    def needs_terminal(fields: Fields) -> bool:
        return terminal(fields) if callable(terminal) else terminal

    def register(function: Function) -> Function:
        if name in REGISTRY:
            raise TypeError(f"the step {name} is declared twice")
        if not examples:
            raise TypeError(f"the step {name} needs an example")
        record = Record(function, skip=1)
        if starts == "terminal":
            record.add_property("terminal", _NEW_TERMINAL.reader.schema)
        elif terminal:
            record.add_property("terminal", _TERMINAL.reader.schema)
        if waits:
            record.add_property("timeout", TIMEOUT.reader.schema)
        help = " ".join((function.__doc__ or "").split())
        schema = {"description": help, "examples": list(examples)}
        schema |= with_short_form(record.schema(needs_one_of, exclusive) | annotations)
        REGISTRY[name] = StepSpec(
            name=name,
            function=function,
            record=record,
            schema=schema,
            needs_terminal=needs_terminal,
            needs_program=needs_program,
            starts=starts,
            asserts=asserts,
            sends_input=sends_input,
            reads_stream=reads_stream,
            reads_screen=reads_screen,
            redraws=redraws,
            validate=validate,
            on_windows=on_windows,
            warning=warning,
        )
        return function

    return register
