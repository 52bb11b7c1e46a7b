"""The published schemas."""

import functools
import json
import os
from importlib.util import find_spec
from typing import Any

from mockrun.vt.matcher import single_quoted

Schema = dict[str, Any]


def schema_text(name: str = "scenario") -> str:
    spec = find_spec("mockrun.schema")  # importlib.resources would add a tenth to the start-up time
    assert spec and spec.origin
    with open(
        os.path.join(os.path.dirname(spec.origin), f"{name}.schema.json"), encoding="utf-8"
    ) as file:
        return file.read()


@functools.cache
def scenario_schema() -> Schema:
    """With each reference replaced by its target, which makes it faster to check and simpler to walk."""
    whole = json.loads(schema_text())

    def inlined(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        if "$ref" in value:
            return definition(value["$ref"].rpartition("/")[2])
        return {key: inlined(item) for key, item in value.items() if key != "$defs"}

    @functools.cache
    def definition(name: str) -> Any:
        return inlined(whole["$defs"][name])

    return dict(inlined(whole))


def step_schemas() -> dict[str, Schema]:
    return dict(scenario_schema()["properties"]["steps"]["items"]["properties"])


def types_of(schema: Schema) -> list[str]:
    types = schema.get("type", [])
    return [types] if isinstance(types, str) else list(types)


def as_yaml(value: Any) -> str:
    """On one line, as a person would type it."""
    import yaml

    if isinstance(value, str) and not value.isprintable():
        return yaml.safe_dump(value, default_style='"', width=1 << 30, allow_unicode=True).strip()
    if isinstance(value, dict):
        return (
            "{"
            + ", ".join(f"{_in_flow(key)}: {_in_flow(item)}" for key, item in value.items())
            + "}"
        )
    if isinstance(value, list):
        return "[" + ", ".join(map(_in_flow, value)) + "]"
    return yaml.safe_dump(value, width=1 << 30, allow_unicode=True).removesuffix("...\n").strip()


def _in_flow(value: Any) -> str:
    text = as_yaml(value)
    needs_quotes = (
        isinstance(value, str) and text == value and any(each in text for each in ",[]{}?:")
    )
    return single_quoted(text) if needs_quotes else text


def step_as_yaml(name: str, value: Any) -> str:
    return f"- {name}" if value is None else f"- {name}: {as_yaml(value)}"
