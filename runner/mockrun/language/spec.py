"""Declaring a step or a key. The loader, the engine and the reference know only this."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from mockrun.language import values
from mockrun.language.fields import (
    Field,
    Fields,
    Reader,
    Record,
    Schema,
    Values,
    field,
    with_short_form,
)
from mockrun.language.registry import STEPS
from mockrun.model.problem import BadValue

if TYPE_CHECKING:
    from mockrun.engine.hooks import Hooks

Function = TypeVar("Function", bound=Callable[..., None])
Arguments = dict[str, Any]  # by parameter, as the step's function gets them
Rule = Callable[[Arguments], None]  # raises BadValue
# A function, so that the modules of the hooks are loaded only where a scenario is played.
HookClasses = Callable[[], Sequence[type["Hooks"]]]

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


class Earlier(NamedTuple):
    """What stands before a step in its scenario."""

    kinds: Collection[str]  # of steps
    names: Mapping[str, Collection[str]]  # for each family's key, those of its entries
    values: Values  # of the variables that are known before the run


class StepSpec(NamedTuple):
    name: str
    module: str
    function: Callable[..., None]
    record: Record
    schema: Schema
    needs_terminal: Callable[[Fields], bool]
    on_pipes: Callable[[Fields], bool]
    needs_pipes: bool
    needs_program: bool
    starts: Literal["terminal", "program"] | None
    asserts: bool
    sends_input: bool
    reads_stream: bool
    reads_screen: bool
    redraws: bool
    checks_exit: bool
    hooks: HookClasses
    follows: Callable[[Fields, Earlier], None] | None
    validate: Rule | None
    on_windows: Rule | None
    warning: tuple[str, str] | None

    @property
    def main_field(self) -> str:
        """The one whose name may be left out."""
        return str(next(iter(self.schema["properties"])))

    def shortest(self, fields: Fields) -> Any:
        """The value that a person would write for these."""
        return fields[self.main_field] if list(fields) == [self.main_field] else dict(fields)

    def parts(self, fields: Fields) -> Iterator[tuple[str, Callable[[Values], Any]]]:
        """Those of its record, and the two fields that the engine reads for every step."""
        yield from self.record.parts(fields)
        yield from _COMMON.parts(fields)

    def require_its_kind(self, fields: Fields, is_piped: bool) -> None:
        """Of the program that it would act on."""
        if is_piped and self.needs_terminal(fields) and not self.on_pipes(fields):
            raise BadValue(
                f'This "{self.name}" needs a terminal, but its program is on pipes.',
                'Use "write", "write_line", "expect" and "close_input", '
                'or remove "pipes" from the "spawn".',
            )
        if self.needs_pipes and not is_piped:
            raise BadValue(
                f'"{self.name}" needs a program on pipes, but this one has a terminal.',
                'Add "pipes: true" to its "spawn". In a terminal, "press: ctrl+d" ends the input.',
            )


class KeySpec(NamedTuple):
    """A family's key at the top of a scenario. It is a list, or a mapping of names.

    The project's entries come first, and the scenario's replace those of the same name. The
    family's hooks find them in `Scenario.entries`.
    """

    name: str
    module: str
    field: Field
    hooks: HookClasses
    names: Reader | None = None  # of a mapping's entries
    is_read_late: bool = False  # when it is used, so it may hold what steps or it itself capture
    reaches_the_setup: bool = True  # from the project's defaults


def step(
    name: str,
    *examples: Any,
    terminal: bool | Callable[[Fields], bool] = False,
    on_pipes: bool | Callable[[Fields], bool] = False,
    needs_pipes: bool = False,
    needs_program: bool = False,
    starts: Literal["terminal", "program"] | None = None,
    waits: bool = True,
    asserts: bool = False,
    sends_input: bool = False,
    reads_stream: bool = False,
    reads_screen: bool = False,
    redraws: bool = False,
    checks_exit: bool = False,
    hooks: HookClasses = tuple,
    follows: Callable[[Fields, Earlier], None] | None = None,
    needs_one_of: Sequence[str] = (),
    exclusive: Sequence[Sequence[str]] = (),
    validate: Rule | None = None,
    on_windows: Rule | None = None,
    warning: tuple[str, str] | None = None,
    **annotations: Any,
) -> Callable[[Function], Function]:
    """Register a function of the run and of its fields. Its docstring is the step's help.

    terminal       It acts on a terminal, always or for some fields. It gets the field `terminal`.
    on_pipes       It works too if that "terminal" is a `spawn` on pipes, always or for some fields.
    needs_pipes    It works only there.
    needs_program  A `run` or a `spawn` must come before it.
    starts         What later steps can rely on. A terminal also gives `${pid}` its value.
    waits          It gets the field `timeout`.
    asserts        It can fail because of what the program did.
    sends_input    It types or clicks, so `falsify` can withhold it.
    reads_stream   It looks at the output, which is unreliable on Windows after a step that redraws.
    reads_screen   It looks at cells, among which there is no escape sequence.
    redraws        The program draws its screen again after it.
    checks_exit    It looks at how a terminal's program ended.
    hooks          What joins a scenario that has this step, from its start.
    follows        Refuses the step, as written, if something that it needs does not come before it.
    validate       Refuses fields that contradict each other.
    on_windows     Refuses what Windows cannot do, so that it never passes there by accident.
    warning        What `mockrun check` says of every use: a message and a hint.
    """

    def needs_terminal(fields: Fields) -> bool:
        return terminal(fields) if callable(terminal) else terminal

    def register(function: Function) -> Function:
        if not examples:
            raise TypeError(f"the step {name} needs an example")
        if not callable(hooks):
            raise TypeError(f"the step {name} must give its hooks as:  hooks=lambda: [...]")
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
        spec = StepSpec(
            name=name,
            module=function.__module__,
            function=function,
            record=record,
            schema=schema,
            needs_terminal=needs_terminal,
            on_pipes=on_pipes if callable(on_pipes) else lambda _: bool(on_pipes or needs_pipes),
            needs_pipes=needs_pipes,
            needs_program=needs_program,
            starts=starts,
            asserts=asserts,
            sends_input=sends_input,
            reads_stream=reads_stream,
            reads_screen=reads_screen,
            redraws=redraws,
            checks_exit=checks_exit,
            hooks=hooks,
            follows=follows,
            validate=validate,
            on_windows=on_windows,
            warning=warning,
        )
        STEPS.add(spec)
        return function

    return register
