"""Bringing nodes into the one form that the schema and the steps expect.

Text stays as typed: a scalar becomes a number or a flag only where the schema asks for one. Names are taken in
any letter case, a single value stands for a list of one, and a short form becomes its first field.
"""

import re

from mockrun.loading.parsing import repeated
from mockrun.loading.schemas import Schema, types_of
from mockrun.loading.source import Node
from mockrun.model.problem import Problem

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_WHOLE_NUMBER = re.compile(r"\d{1,18}", re.ASCII)


def keyword(name: str) -> str:
    return re.sub(r"[- ]", "_", name.strip().lower())


def shape(node: Node, schema: Schema, problems: list[Problem]) -> None:
    types = types_of(schema)
    if "properties" in schema and "string" in types and not isinstance(node.value, dict):
        _expand_short_form(node, schema, types)
    elif (
        "array" in types
        and isinstance(node.value, str)
        and len(types) > 1
        and "minItems" not in schema
    ):
        node.value = [node.with_value(node.value)]
    if isinstance(node.value, dict):
        _shape_mapping(node, schema, problems)
    elif isinstance(node.value, list):
        for child in node.value if "items" in schema else ():
            shape(child, schema["items"], problems)
    elif node.value is None:
        _shape_nothing(node, schema, types)
    elif isinstance(node.value, str):
        _shape_scalar(node, schema, types)


def _expand_short_form(node: Node, schema: Schema, types: list[str]) -> None:
    first = next(iter(schema["properties"]))
    says_null = node.value in ("null", "Null", "NULL", "~") and not node.style and first != "text"
    if node.value is None or (says_null and "null" in types):
        if "null" in types:
            node.value = {first: node.with_value("")} if "then" in schema else {}
    elif not isinstance(node.value, list) or "array" in types:
        node.value = {first: node.with_value(node.value)}
    if isinstance(node.value, dict):
        node.keys = dict.fromkeys(node.value, node)


def _shape_mapping(node: Node, schema: Schema, problems: list[Problem]) -> None:
    known = schema.get("properties", {})
    if known and not node.value.keys() <= known.keys():
        values: dict[str, Node] = {}
        keys: dict[str, Node] = {}
        for typed, child in node.value.items():
            name = keyword(typed) if keyword(typed) in known else typed
            if name in values:
                problems.append(repeated(node.keys[typed], keys[name]))
            else:
                values[name], keys[name] = child, node.keys[typed]
        node.value, node.keys = values, keys
    for name, child in node.value.items():
        if isinstance(child_schema := known.get(name, schema.get("additionalProperties")), dict):
            shape(child, child_schema, problems)


def _shape_nothing(node: Node, schema: Schema, types: list[str]) -> None:
    if "null" in types:
        node.value = ""
    elif types == ["object"] and "then" not in schema:
        node.value = {}
    elif "array" in types and "minItems" not in schema and "properties" not in schema:
        node.value = []


def _shape_scalar(node: Node, schema: Schema, types: list[str]) -> None:
    text = node.value
    if types == ["boolean"]:
        node.value = _FLAGS.get(text.lower(), text)
    elif "integer" in types and _WHOLE_NUMBER.fullmatch(text):
        node.value = int(text)
    elif text.lower() in schema.get("enum", schema.get("anyOf", [{}])[0].get("enum", ())):
        node.value = text.lower()
