"""Bringing nodes into the one form that the schema and the steps expect.

Text stays as typed: a scalar becomes a number or a flag only where the schema asks for one. Names
are taken in any letter case, a single value stands for a list of one, and a short form becomes its
first field.
"""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from mockrun.checks.parsers import Fraction
from mockrun.language.fields import Schema, types_of
from mockrun.loading.parsing import repeated
from mockrun.loading.source import Node
from mockrun.model.problem import Problem

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_WHOLE_NUMBER = re.compile(r"\d{1,18}", re.ASCII)
_USUAL_NUMBER = r"0|-?[1-9][0-9]{0,999}"
_JSON_NUMBER = r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?"
_JSON_WORDS = {"true": True, "false": False, "null": None}


@functools.lru_cache(256)
def keyword(name: str) -> str:
    return re.sub(r"[- ]", "_", name.strip().lower())


def shape(node: Node, schema: Schema, problems: list[Problem]) -> None:
    if schema.get("keeps_types") == "as_json":
        _shape_a_document(node)
        return
    if "keeps_types" in schema:
        _shape_any_value(node, problems)
        return
    types = types_of(schema)
    has_short_form = "properties" in schema and "string" in types and "is_scalar_too" not in schema
    takes_one_for_a_list = "array" in types and len(types) > 1 and "minItems" not in schema
    if has_short_form:
        _expand_short_form(node, schema, types)
    elif takes_one_for_a_list and _is_an_item(node, types):
        item = node.with_value(node.value)
        item.keys = node.keys
        node.value = [item]
    if isinstance(node.value, dict):
        _shape_mapping(node, schema, problems)
    elif isinstance(node.value, list):
        for child in node.value if "items" in schema else ():
            shape(child, schema["items"], problems)
    elif node.value is None:
        _shape_nothing(node, schema, types)
    elif isinstance(node.value, str):
        _shape_scalar(node, schema, types)


def _shape_any_value(node: Node, problems: list[Problem]) -> None:
    if node.value is None:
        hint = 'For an empty text, write "". A text that starts with # needs quotes.'
        problems.append(node.problem("This field has no value.", hint))
    _give_types(node, is_inside=False)


def _shape_a_document(node: Node) -> None:
    """A text, or a mapping or list that will be written as JSON, where 1.5 must be a number."""
    if node.value is None:
        node.value = ""
    for child in node.children():
        _give_types(child, is_inside=True, has_fractions=True)


def _give_types(node: Node, is_inside: bool, has_fractions: bool = False) -> None:
    """An unquoted 36, true or null becomes that value. Nested, so do True and ~."""
    for child in node.children():
        _give_types(child, True, has_fractions)
    if not isinstance(node.value, str) or node.style:
        return
    word = node.value.lower().replace("~", "null") if is_inside else node.value
    if word in _JSON_WORDS:
        node.value = _JSON_WORDS[word]
    elif re.fullmatch(_USUAL_NUMBER, word):
        node.value = int(word)
    elif has_fractions and re.fullmatch(_JSON_NUMBER, word):
        node.value = Fraction(node.value)


def _is_an_item(node: Node, types: list[str]) -> bool:
    return isinstance(node.value, str) or (isinstance(node.value, dict) and "object" in types)


def _expand_short_form(node: Node, schema: Schema, types: list[str]) -> None:
    if isinstance(node.value, dict):
        return
    first = next(iter(schema["properties"]))
    says_null = node.value in ("null", "Null", "NULL", "~") and not node.style and first != "text"
    if "null" in types and (node.value is None or says_null):
        node.value = {first: node.with_value("")} if "then" in schema else {}
    elif isinstance(node.value, list) and "array" in types:
        node.value = {schema.get("list_field", first): node.with_value(node.value)}
    elif isinstance(node.value, str):
        node.value = {first: node.with_value(node.value)}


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
                values[name] = child
                keys[name] = node.keys[typed]
        node.value = values
        node.keys = keys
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


class Text(NamedTuple):
    """A text of a step or a key, with the role that its declaration gives it."""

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
