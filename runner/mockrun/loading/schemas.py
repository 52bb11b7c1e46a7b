"""The schemas. The scenario's is made from the declarations, and is committed for editors.

In memory a schema may hold itself, as a check holds checks. Only the published one has references.
"""

import json
import os
from collections import Counter
from collections.abc import Iterator
from typing import Any

from mockrun.language.fields import ANNOTATIONS, Schema, types_of
from mockrun.language.registry import STEPS
from mockrun.loading.keys import INCLUDE, LABEL, STEP_LISTS, all_keys

_OWN_TO_A_FIELD = ("description", "examples")


def step_schema(name: str) -> Schema | None:
    if name == "include":
        return INCLUDE.reader.schema
    spec = STEPS.get(name)
    return spec.schema if spec else None


def step_schemas() -> dict[str, Schema]:
    return {name: spec.schema for name, spec in STEPS.items()} | {"include": INCLUDE.reader.schema}


def scenario_schema() -> Schema:
    properties = {name: key.reader.schema for name, key in all_keys().items()}
    step = _step()
    for name in STEP_LISTS:
        properties[name] = properties[name] | {"items": step}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "mockrun scenario",
        "description": "A test of a terminal program.",
        "type": "object",
        "required": ["steps"],
        "properties": properties,
        "additionalProperties": False,
    }


def _step() -> Schema:
    steps = step_schemas()
    return {
        "name": "step",
        "description": "One step: its name, and its first field's value or a mapping of fields.",
        "examples": [{"spawn": "mock echo"}, "kill"],
        "type": ["object", "string"],
        "properties": steps | {"name": LABEL.reader.schema},
        "additionalProperties": False,
        "anyOf": [
            {"enum": [name for name, schema in steps.items() if "null" in types_of(schema)]},
            {
                "type": "object",
                "minProperties": 1,
                "maxProperties": 1,
                "not": {"required": ["name"]},
            },
            {"type": "object", "minProperties": 2, "maxProperties": 2, "required": ["name"]},
        ],
    }


def schema_text(name: str = "scenario") -> str:
    if name == "scenario":
        return _as_json(_Publisher(scenario_schema()).published()) + "\n"
    from importlib.util import find_spec

    spec = find_spec("mockrun.schema")
    assert spec and spec.origin
    path = os.path.join(os.path.dirname(spec.origin), f"{name}.schema.json")
    with open(path, encoding="utf-8") as file:
        return file.read()


class _Publisher:
    """A schema that has a name, or that several steps share, is written once under `$defs`."""

    def __init__(self, whole: Schema) -> None:
        self._whole = whole
        self._definitions: dict[str, Schema] = {}
        self._names: dict[int, str] = {}
        self._uses: Counter[int] = Counter()
        self._count_uses(whole)

    def published(self) -> Schema:
        return self._written_out(self._whole) | {"$defs": self._definitions}

    def _count_uses(self, schema: Schema) -> None:
        self._uses[id(schema)] += 1
        if self._uses[id(schema)] == 1:
            for inner in _inner_schemas(schema):
                self._count_uses(inner)

    def _publish(self, schema: Schema, key: str) -> Schema:
        is_shared = self._uses[id(schema)] > 1 and ("description" in schema or "oneOf" in schema)
        if not is_shared:
            return self._unshared(schema)
        if id(schema) not in self._names:
            name = key
            while name in self._definitions or name == schema.get("name"):
                name += "_"
            self._names[id(schema)] = name
            self._definitions[name] = {}
            self._definitions[name] = self._unshared(schema)
        return _reference(self._names[id(schema)])

    def _unshared(self, schema: Schema) -> Schema:
        if "name" not in schema:
            return self._written_out(schema)
        name = schema["name"]
        own = {key: schema[key] for key in _OWN_TO_A_FIELD if key in schema}
        if name not in self._definitions:
            self._definitions[name] = {}
            body = {key: value for key, value in schema.items() if key not in own}
            self._definitions[name] = self._written_out(body)
        return own | _reference(name)

    def _written_out(self, schema: Schema) -> Schema:
        written = {}
        for key in sorted(
            schema, key=lambda key: key not in ("$schema", "title", *_OWN_TO_A_FIELD)
        ):
            value = schema[key]
            if key == "properties":
                value = {name: self._publish(each, name) for name, each in value.items()}
            elif key == "dependentSchemas":
                value = {name: self._publish(each, f"only_{name}") for name, each in value.items()}
            elif key in ("items", "additionalProperties") and isinstance(value, dict):
                value = self._unshared(value)
            if key not in ANNOTATIONS:
                written[key] = value
        return written


def _inner_schemas(schema: Schema) -> Iterator[Schema]:
    for key in ("properties", "dependentSchemas"):
        yield from schema.get(key, {}).values()
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            yield schema[key]


def _reference(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def _as_json(value: Any, indent: str = "") -> str:
    """What is short stays on one line, so that a change gives a small diff."""
    flat = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, dict) or len(indent) + len(flat) <= 90:
        return flat
    inner = indent + "  "
    lines = [f"{inner}{json.dumps(key)}: {_as_json(item, inner)}" for key, item in value.items()]
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
