"""The one table of steps.

A step is a function of the run and of its fields. Each parameter's annotation says how its field is read, so the
loader can try every value before anything runs, with the very code that the run will use.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

Fields = Mapping[str, Any]
Values = Mapping[str, str]
Function = TypeVar("Function", bound=Callable[..., None])


class Field(NamedTuple):
    """Reads the field that is named like its parameter."""

    read: Callable[[Any, Values], Any]


class OneOf(NamedTuple):
    """Reads whichever of several fields is there."""

    names: tuple[str, ...]
    read: Callable[[str, Any, Values], Any]


class StepKind(NamedTuple):
    function: Callable[..., None]
    needs_terminal: bool
    asserts: bool
    check: Callable[[Fields], None] | None  # for fields that contradict each other; raises BadValue
    readers: dict[
        str, tuple[str, Callable[[Any, Values], Any]]
    ]  # by field: the parameter, and how to read it

    def arguments(self, fields: Fields, values: Values) -> dict[str, Any]:
        readers = self.readers
        return {
            readers[name][0]: readers[name][1](raw, values)
            for name, raw in fields.items()
            if name in readers
        }


STEPS: dict[str, StepKind] = {}


def step(
    name: str,
    *,
    needs_terminal: bool = False,
    asserts: bool = False,
    check: Callable[[Fields], None] | None = None,
) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        readers = {}
        for parameter, annotation in function.__annotations__.items():
            for reader in getattr(annotation, "__metadata__", ()):
                if isinstance(reader, Field):
                    readers[parameter.removesuffix("_")] = (parameter, reader.read)
                else:
                    readers |= {
                        field: (parameter, _reading(reader, field)) for field in reader.names
                    }
        STEPS[name] = StepKind(function, needs_terminal, asserts, check, readers)
        return function

    return register


def _reading(reader: OneOf, field: str) -> Callable[[Any, Values], Any]:
    return lambda raw, values: reader.read(field, raw, values)
