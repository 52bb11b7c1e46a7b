"""A Python call as the loader's input, so that it gets the checks of a file, at its own line."""

import itertools
import keyword
import linecache
import os
import re
from collections.abc import Mapping, Sequence
from datetime import timedelta
from types import FrameType
from typing import Any

from mockrun.language.fields import Schema, types_of
from mockrun.language.values import DURATION
from mockrun.loading.discovery import shown_path
from mockrun.loading.keys import STEP_LISTS, all_keys
from mockrun.loading.schemas import step_schema
from mockrun.loading.source import Node, Source, SourceSpan
from mockrun.model.problem import InvalidScenarios, Location, Problem
from mockrun.model.variables import escape_references

_MOST_LINES_SHOWN = 5
_FLAGS = {"a": re.ASCII, "i": re.IGNORECASE, "s": re.DOTALL, "x": re.VERBOSE}


class PythonCall(Source):
    """Its text is the call as it was typed, and every place in it is the call's own line."""

    def __init__(self, path: str, line: int, last_line: int = 0) -> None:
        last_line = max(line, last_line)
        lines = {n: linecache.getline(path, n).rstrip() for n in range(line - 1, last_line + 1)}
        path = os.path.abspath(path) if not path.startswith("<") else path
        own = "\n".join(text for number, text in lines.items() if number >= line)
        super().__init__(shown_path(path), own, os.path.dirname(path) or os.getcwd())
        shown = [(number, text) for number, text in lines.items() if text][:_MOST_LINES_SHOWN]
        self.location = Location(self.name, line, 0, tuple(shown), last_line)

    @staticmethod
    def made_by(frame: FrameType) -> "PythonCall":
        places = itertools.islice(frame.f_code.co_positions(), frame.f_lasti // 2, None)
        return PythonCall(frame.f_code.co_filename, frame.f_lineno, next(places)[1] or 0)

    def at(self, line: int, column: int = 0, last_line: int = 0) -> Location:
        return self.location

    def invalid(self, message: str, hint: str) -> InvalidScenarios:
        return InvalidScenarios([Problem(self.location._replace(excerpt=()), message, hint)])

    def scenario(self, keys: Mapping[str, Any]) -> Node:
        declared = all_keys()
        nodes = {}
        for name, value in keys.items():
            if name in STEP_LISTS and isinstance(value, list | tuple):
                nodes[name] = self.steps(value)
            elif value is not None:
                schema = declared[name].reader.schema if name in declared else {}
                nodes[name] = self._node(value, schema, name)
        return self._mapping(nodes)

    def steps(self, steps: Sequence[Any]) -> Node:
        """Each is a name, or a mapping of its name to its fields."""
        nodes = []
        for step in steps:
            names = step if isinstance(step, Mapping) else ()
            schemas = {name: step_schema(name) or {} for name in names}
            nodes.append(self._node(step, {"properties": schemas}, "steps"))
        return Node(nodes, self, 1, 1)

    def _node(self, value: Any, schema: Schema, key: str) -> Node:
        if "keeps_types" in schema:
            return self._data(value)
        if is_duration(schema) and isinstance(value, int | float | timedelta):
            seconds = value.total_seconds() if isinstance(value, timedelta) else value
            return self._text(f"{seconds:f}".rstrip("0").rstrip(".") + "s")
        if key == "mode" and isinstance(value, int):
            raise self.invalid("600 and 0o600 are different numbers.", 'Write it as mode="600".')
        if isinstance(value, list | tuple):
            if "properties" in schema and "items" not in schema:  # It is short for a field.
                return self._node({first_field(schema, value): value}, schema, key)
            items = [self._node(item, schema.get("items", {}), key) for item in value]
            return Node(items, self, 1, 1)
        if isinstance(value, Mapping):
            return self._fields(value, schema if "items" not in schema else _own_or_item(schema))
        if isinstance(value, bytes | re.Pattern) and "properties" in schema:
            return self._fields({first_field(schema, value): value}, schema)
        if isinstance(value, bytes) and key == "hex":
            return self._text(value.hex(" "))
        if isinstance(value, re.Pattern) and key in ("regex", "mask"):
            flags = "".join(letter for letter, flag in _FLAGS.items() if value.flags & flag)
            return self._text(f"(?{flags}){value.pattern}" if flags else value.pattern)
        if value is None and "properties" in schema and "null" in types_of(schema):
            return Node(None, self, 1, 1)
        return self._scalar(value, key)

    def _fields(self, fields: Mapping[Any, Any], schema: Schema) -> Node:
        declared = schema.get("properties", {})
        nodes = {}
        for written, value in fields.items():
            name = escape_references(os.fspath(written) if _is_path(written) else str(written))
            if name.removesuffix("_") in declared:
                name = name.removesuffix("_")
            inner = declared.get(name) or schema.get("additionalProperties") or {}
            if value is None and "examples" in inner and "keeps_types" not in inner:
                continue  # as if it were left out
            nodes[name] = self._node(value, inner, name if declared else "")
        return self._mapping(nodes)

    def _data(self, value: Any) -> Node:
        if isinstance(value, Mapping):
            pairs = value.items()
            return self._mapping({escape_references(str(k)): self._data(v) for k, v in pairs})
        if isinstance(value, list | tuple):
            return Node([self._data(item) for item in value], self, 1, 1)
        return Node("null", self, 1, 1) if value is None else self._scalar(value, "equals")

    def _scalar(self, value: Any, key: str) -> Node:
        if isinstance(value, bool | int | float):
            return Node(str(value).lower(), self, 1, 1)
        if isinstance(value, str) or _is_path(value):
            return self._text(os.fsdecode(value))
        kind = "None" if value is None else f"A value of the type {type(value).__name__}"
        place = f'for "{key}"' if key else "here"
        raise self.invalid(f"{kind} makes no sense {place}.", "Give a str.")

    def _text(self, text: str) -> Node:
        """As in a block of YAML, it has no escapes. Slips are looked for in the call as typed."""
        node = Node(escape_references(text), self, 1, 1, style="|")
        node.span = SourceSpan(1, 1, self.line_count, len(self.line(self.line_count)) + 1)
        return node

    def _mapping(self, nodes: dict[str, Node]) -> Node:
        node = Node(nodes, self, 1, 1)
        node.keys = {name: Node(name, self, 1, 1, style="|") for name in nodes}
        return node


def first_field(schema: Schema, value: object) -> str:
    """The field that a value stands for when it has no name."""
    fields: dict[str, Schema] = schema["properties"]
    if isinstance(value, bytes) and "hex" in fields:
        return "hex"
    if isinstance(value, re.Pattern) and "regex" in fields:
        return "regex"
    if isinstance(value, list | tuple) and "list_field" in schema:
        return str(schema["list_field"])
    return next(iter(fields))


def parameter_name(field: str) -> str:
    return f"{field}_" if keyword.iskeyword(field) else field


def is_duration(schema: Schema) -> bool:
    return bool(schema.get("pattern") == DURATION.schema["pattern"])


def _own_or_item(schema: Schema) -> Schema:
    """One item can stand for a list of one."""
    is_own = "properties" in schema or "object" not in types_of(schema)
    return schema if is_own else dict(schema["items"])


def _is_path(value: object) -> bool:
    return isinstance(value, os.PathLike)
