"""Prints steps.pyi, from which editors and mypy know the methods of a session."""

import textwrap
from collections.abc import Iterator

from mockrun.api.calls import is_duration, parameter_name
from mockrun.api.results import gives_output
from mockrun.api.session import REFUSED_KEYS
from mockrun.language.fields import Schema, types_of
from mockrun.loading.keys import all_keys
from mockrun.loading.schemas import step_schemas

_HEAD = """\
# Made from the declarations of the steps, by .ci/generate. Do not edit it.
# ruff: noqa
# fmt: off
from collections.abc import Mapping, Sequence
from datetime import timedelta
from os import PathLike
from re import Pattern
from typing import Any, Literal, TypeAlias, TypedDict

from mockrun.api.calls import PythonCall
from mockrun.api.results import Finished

Text: TypeAlias = str | int | float | PathLike[str]
Duration: TypeAlias = str | float | timedelta
"""


def stub_text() -> str:
    lines = [_HEAD, "class Keys(TypedDict, total=False):"]
    for name, key in all_keys().items():
        if name.isidentifier() and name not in REFUSED_KEYS:
            lines.append(f"    {name}: {' | '.join(_types(key.reader.schema, name))}")
    lines += ["", "class Steps:"]
    lines.append(
        "    def _step(self, name: str, fields: dict[str, Any], call: PythonCall) -> Any: ..."
    )
    for name, schema in step_schemas().items():
        lines += _method(name, schema)
    return "\n".join(lines) + "\n"


def _method(name: str, schema: Schema) -> Iterator[str]:
    parameters = ["self"]
    for number, (field, own) in enumerate(schema["properties"].items()):
        types = _types(own, field)
        if number == 0:
            types += _stand_ins(schema)
        if number == 1:
            parameters.append("*")
        parameter = f"{parameter_name(field)}: {' | '.join(dict.fromkeys(types))}"
        is_required = field in schema.get("required", ())
        parameters.append(parameter if is_required else f"{parameter} | None = ...")
    yield f"    def {name}("
    yield from (f"        {parameter}," for parameter in parameters)
    yield f"    ) -> {'Finished' if gives_output(name) else 'dict[str, str]'}:"
    words = schema["description"].replace("\\", "\\\\").replace('"', "'")
    yield textwrap.indent(textwrap.fill(f'"""{words}"""', 92), " " * 8)


def _types(schema: Schema, field: str) -> list[str]:
    written = types_of(schema)
    choices = schema.get("enum") or schema.get("anyOf", [{}])[0].get("enum")
    if "keeps_types" in schema:
        return ["Any"]
    if choices:
        return [f"Literal[{', '.join(map(repr, choices))}]"]
    if is_duration(schema):
        return ["Duration"]
    if written == ["boolean"]:
        return ["bool"]
    types = []
    if "string" in written:
        types.append("Text" if {"number", "boolean"} <= set(written) else "str")
    if "integer" in written:
        types.append("int")
    types += {"regex": ["Pattern[str]"], "hex": ["bytes"]}.get(field, [])
    if "array" in written:
        types.append("Sequence[Any]")
    if "object" in written:
        types.append("Mapping[str, Any]")
    if "properties" in schema and "string" in written:
        types += ["float"] if "is_scalar_too" in schema else _stand_ins(schema)
    return list(dict.fromkeys(types))


def _stand_ins(schema: Schema) -> list[str]:
    """The other values that need no name: see `first_field`."""
    fields = schema["properties"]
    possible = {
        "bytes": "hex" in fields and next(iter(fields)) == "text",
        "Pattern[str]": "regex" in fields and next(iter(fields)) == "text",
        "Sequence[Any]": "list_field" in schema,
    }
    return [kind for kind, is_possible in possible.items() if is_possible]


if __name__ == "__main__":
    print(stub_text(), end="")
