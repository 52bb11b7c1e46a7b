"""A quick "yes" for a valid value, straight from the schema.

Importing jsonschema takes as long as all the rest of a short run, so it is asked only about what is
not accepted here: it alone rejects, and says why. A test holds the two to the same answers.
"""

import re
from collections.abc import Callable
from typing import Any

from mockrun.checks.parsers import Fraction
from mockrun.language.fields import ANNOTATIONS, Schema, types_of

_WITHOUT_EFFECT = {"description", "examples", "then", *ANNOTATIONS}
_TYPES = {
    dict: "object",
    list: "array",
    str: "string",
    bool: "boolean",
    int: "integer",
    Fraction: "number",
    type(None): "null",
}


def accepts(schema: Schema | bool, value: Any) -> bool:
    if isinstance(schema, bool):
        return schema
    for keyword, rule in schema.items():
        if keyword in _WITHOUT_EFFECT:
            continue
        if keyword not in _KEYWORDS:
            return False
        applies_to, holds = _KEYWORDS[keyword]
        if applies_to in (None, type(value)) and not holds(rule, value, schema):
            return False
    return True


def _has_type(_: object, value: Any, schema: Schema) -> bool:
    name = _TYPES.get(type(value))
    allowed = types_of(schema)
    return name in allowed or (name == "integer" and "number" in allowed)


def _each(schemas: Schema, value: dict[str, Any], of_the_whole: bool = False) -> bool:
    return all(
        accepts(schemas[name], value if of_the_whole else value[name])
        for name in value
        if name in schemas
    )


def _others(rule: Schema | bool, value: dict[str, Any], schema: Schema) -> bool:
    return all(
        accepts(rule, item)
        for name, item in value.items()
        if name not in schema.get("properties", ())
    )


# Each keyword, the type that it speaks of, and its meaning. Others are left to jsonschema.
_KEYWORDS: dict[str, tuple[type | None, Callable[[Any, Any, Schema], object]]] = {
    "type": (None, _has_type),
    "enum": (
        None,
        lambda rule, value, _: any(type(each) is type(value) and each == value for each in rule),
    ),
    "if": (
        None,
        lambda rule, value, schema: not accepts(rule, value) or accepts(schema["then"], value),
    ),
    "anyOf": (None, lambda rule, value, _: any(accepts(each, value) for each in rule)),
    "oneOf": (None, lambda rule, value, _: sum(accepts(each, value) for each in rule) == 1),
    "minLength": (str, lambda rule, value, _: len(value) >= rule),
    "pattern": (str, lambda rule, value, _: re.search(rule, value)),
    "minimum": (int, lambda rule, value, _: value >= rule),
    "minItems": (list, lambda rule, value, _: len(value) >= rule),
    "items": (list, lambda rule, value, _: all(accepts(rule, item) for item in value)),
    "required": (dict, lambda rule, value, _: all(name in value for name in rule)),
    "properties": (dict, lambda rule, value, _: _each(rule, value)),
    "additionalProperties": (dict, _others),
    "propertyNames": (dict, lambda rule, value, _: all(accepts(rule, name) for name in value)),
    "dependentSchemas": (dict, lambda rule, value, _: _each(rule, value, of_the_whole=True)),
}
