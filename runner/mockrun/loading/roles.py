"""The texts of a step, each with the role that its declaration gives it."""

from collections.abc import Iterator
from typing import NamedTuple

from mockrun.language.fields import Schema
from mockrun.loading.source import Node


class Text(NamedTuple):
    role: str  # empty if it has none
    node: Node
    is_negative: bool  # the step passes when it is not found
    schema: Schema


def texts_in(node: Node, schema: Schema, is_negative: bool = False) -> Iterator[Text]:
    """`node` has been shaped by `schema`."""
    is_negative = is_negative or "negates" in schema
    is_any_value = "keeps_types" in schema
    inside = schema if is_any_value else {}
    if isinstance(node.value, dict):
        for name, value in schema.get("negated_by", {}).items():
            is_negative |= name in node.value and node.value[name].value == value
        for name, child in node.value.items():
            inner = schema.get("properties", {}).get(name) or schema.get("additionalProperties")
            yield from texts_in(child, inner or inside, is_negative)
    elif isinstance(node.value, list):
        for child in node.value:
            yield from texts_in(child, schema.get("items", inside), is_negative)
    elif isinstance(node.value, str):
        own = schema.get("items", schema)
        yield Text(own.get("role", ""), node, is_negative, own)
    elif is_any_value and node.written:  # such as 36, which may be what a # has left of a text
        yield Text("", node.with_value(node.written), is_negative, schema)
