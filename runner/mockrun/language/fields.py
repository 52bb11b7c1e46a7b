"""Declaring fields. One declaration gives a field's schema, its help and the code that reads it.

A mapping of fields is a function, and each parameter's default declares one field:

    def place(row: int = field(ROW, "The row, from 1.", 3)) -> Place: ...

The loader tries every value before anything runs, with the very reader that the run will use.
"""

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from mockrun.model.problem import BadValue

Schema = dict[str, Any]
Fields = Mapping[str, Any]  # as written, with their variables still in them
Values = Mapping[str, str]  # of the variables

# YAML reads 007 and `no` as a number and a flag. An editor must accept them as text.
TEXT_TYPES = ["string", "number", "boolean"]
REQUIRED: Any = object()

# Our own keywords in a schema. They guide the loader, and are left out of the published file.
ANNOTATIONS = (
    "name",  # under which it is published once, however often it is used
    "role",  # of a text, such as typed, matched, regex, path or variable: see loading/shaping.py
    "negates",  # what is inside must not hold
    "negated_by",  # the fields, with their values, that turn this mapping's check around
    "list_field",  # the field that a bare list stands for
    "is_scalar_too",  # a bare value is a form of its own, and not short for the first field
    "keeps_types",  # any value will do, and an unquoted 36, true or null is no text
    "refusals",  # fields that a user may expect here, each with a hint
)


class Reader(NamedTuple):
    """A kind of value. `read` puts the variables in, and raises BadValue if it makes no sense."""

    schema: Schema
    read: Callable[[Any, Values], Any]


class Field(NamedTuple):
    reader: Reader
    key: str | None
    default: Any


class Group(NamedTuple):
    """Several fields that stand among the others, and give one parameter its value."""

    reader: Reader
    default: Any


def field(
    reader: Reader, help: str, *examples: Any, key: str | None = None, default: Any = None
) -> Any:
    """`key` is its name in YAML, if that is not the parameter's."""
    if not help or not examples:
        raise TypeError("a field needs its help and an example")
    return Field(annotated(reader, description=help, examples=list(examples)), key, default)


def beside(reader: Reader, default: Any = None) -> Any:
    """The fields of a `mapping`, written beside the others instead of under a key."""
    return Group(reader, default)


def annotated(reader: Reader, **keywords: Any) -> Reader:
    return Reader(reader.schema | keywords, reader.read)


@contextlib.contextmanager
def inside(key: str | int) -> Iterator[None]:
    """Lets an error point at the nested value that caused it."""
    try:
        yield
    except BadValue as error:
        error.path = (key, *error.path)
        raise


class Record:
    """The fields that a function's parameters declare."""

    def __init__(self, function: Callable[..., Any], skip: int = 0) -> None:
        """The first `skip` parameters are not fields."""
        self.properties: Schema = {}
        self.required: list[str] = []
        self.groups: dict[str, Group] = {}
        self._fields: dict[str, tuple[str, Reader]] = {}
        self.defaults: dict[str, Any] = {}
        code = function.__code__
        parameters = code.co_varnames[skip : code.co_argcount]
        declarations = function.__defaults__ or ()
        if len(declarations) != len(parameters) or code.co_kwonlyargcount:
            raise TypeError(f"each parameter of {function.__name__} must be declared with field()")
        for parameter, declared in zip(parameters, declarations, strict=True):
            self._declare(parameter, declared)

    def _declare(self, parameter: str, declared: object) -> None:
        if isinstance(declared, Field):
            key = declared.key or parameter
            self.add_property(key, declared.reader.schema)
            self._fields[key] = (parameter, declared.reader)
            if declared.default is REQUIRED:
                self.required.append(key)
        elif isinstance(declared, Group):
            for key, schema in declared.reader.schema["properties"].items():
                self.add_property(key, schema)
            self.groups[parameter] = declared
        else:
            raise TypeError(f"the parameter {parameter} must be declared with field()")
        self.defaults[parameter] = declared.default

    def add_property(self, key: str, schema: Schema) -> None:
        if key in self.properties:
            raise TypeError(f"the field {key} is declared twice")
        self.properties[key] = schema

    def parts(self, fields: Fields) -> Iterator[tuple[str, Callable[[Values], Any]]]:
        """Each parameter that `fields` gives, and a function that reads it."""
        for key, raw in fields.items():
            if key in self._fields:
                parameter, reader = self._fields[key]
                yield parameter, functools.partial(_read_at, key, reader, raw)
        for parameter, group in self.groups.items():
            own = group.reader.schema["properties"]
            if not own.keys().isdisjoint(fields):
                given = {key: raw for key, raw in fields.items() if key in own}
                yield parameter, functools.partial(group.reader.read, given)

    def arguments(self, fields: Fields, values: Values) -> dict[str, Any]:
        arguments = dict(self.defaults)
        for parameter, read in self.parts(fields):
            arguments[parameter] = read(values)
        return arguments

    def schema(
        self, needs_one_of: Sequence[str] = (), exclusive: Sequence[Sequence[str]] = ()
    ) -> Schema:
        schema: Schema = {"type": "object", "properties": self.properties}
        schema["additionalProperties"] = False
        if self.required:
            schema["required"] = self.required
        dependent: Schema = {}
        for group in self.groups.values():
            inner = group.reader.schema
            dependent |= inner.get("dependentSchemas", {})
            schema |= {key: inner[key] for key in _SHARED_WITH_A_GROUP if key in inner}
            if group.default is REQUIRED:
                schema |= {key: inner[key] for key in ("if", "then")}
        if needs_one_of:
            schema |= {"if": _IS_A_MAPPING, "then": {"anyOf": _each_required(needs_one_of)}}
        for keys in exclusive:
            only_one = {"oneOf": _each_required(keys)}
            dependent |= dict.fromkeys(keys[1:], only_one)
        if dependent:
            schema["dependentSchemas"] = dependent
        return schema


_SHARED_WITH_A_GROUP = ("refusals", "negated_by")
_IS_A_MAPPING = {"type": "object"}


def _each_required(keys: Sequence[str]) -> list[Schema]:
    return [{"required": [key]} for key in keys]


def _read_at(key: str, reader: Reader, raw: Any, values: Values) -> Any:
    try:
        return reader.read(raw, values)
    except BadValue as error:
        error.path = (key, *error.path)
        raise


def mapping(
    build: Callable[..., Any],
    *,
    short: bool = False,
    needs_one_of: Sequence[str] = (),
    exclusive: Sequence[Sequence[str]] = (),
    **annotations: Any,
) -> Reader:
    """A mapping whose fields are the parameters of `build`, and whose value is what that returns.

    With `short`, a bare value stands for the first field. Of each `exclusive` set of keys, at most
    one may be given.
    """
    record = Record(build)
    schema = record.schema(needs_one_of, exclusive) | annotations
    if short:
        schema = with_short_form(schema)
    return Reader(schema, lambda raw, values: build(**record.arguments(raw, values)))


def one_of(build: Callable[..., Any], short: bool = False) -> Reader:
    """A mapping with exactly one of its fields."""
    keys = list(Record(build).properties)
    return mapping(build, short=short, needs_one_of=keys, exclusive=[keys])


def with_short_form(schema: Schema) -> Schema:
    first = next(iter(schema["properties"].values()))
    types = ["object", *TEXT_TYPES]
    if "array" in types_of(first) or "list_field" in schema:
        types.append("array")
    needs_a_field = "required" in schema or "then" in schema
    if not needs_a_field or "null" in types_of(first):
        return schema | {"type": [*types, "null"]}
    return schema | {"type": types, "minLength": 1}


def types_of(schema: Schema) -> list[str]:
    types = schema.get("type", [])
    return [types] if isinstance(types, str) else types


def list_of(item: Reader, may_be_empty: bool = True) -> Reader:
    """A list. If its items can be texts, a single text stands for a list of one."""

    def read(raw: Any, values: Values) -> tuple[Any, ...]:
        if not isinstance(raw, list):
            return (item.read(raw, values),)
        items = []
        for index, each in enumerate(raw):
            with inside(index):
                items.append(item.read(each, values))
        return tuple(items)

    schema: Schema = {"type": ["array", *TEXT_TYPES], "minLength": 1, "items": item.schema}
    if "properties" in item.schema:
        schema["type"] = ["array", *types_of(item.schema)]
    if not may_be_empty:
        schema["minItems"] = 1
    return Reader(schema, read)


def named(item: Reader, pattern: str) -> Reader:
    """A mapping whose keys are the user's own names, each of which must match `pattern`."""

    def read(raw: Fields, values: Values) -> dict[str, Any]:
        items = {}
        for name, each in raw.items():
            with inside(name):
                items[name] = item.read(each, values)
        return items

    names = {"pattern": pattern}
    return Reader(
        {"type": "object", "propertyNames": names, "additionalProperties": item.schema}, read
    )
