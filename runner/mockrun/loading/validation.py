"""Checking nodes against the schema, and saying what is wrong in plain words."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from mockrun.language.fields import Schema, types_of
from mockrun.loading.quick_check import accepts
from mockrun.loading.shaping import keyword
from mockrun.loading.source import Node
from mockrun.loading.syntax import quoting_hint
from mockrun.model.problem import Problem, did_you_mean, likely
from mockrun.model.quoting import as_yaml, quoted, step_as_yaml

_VALUE_RULES = ("pattern", "enum", "minimum", "anyOf")
_TYPE_WORDS = {
    "object": "a mapping of fields",
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
}


class SchemaFault(NamedTuple):
    node: Node
    problem: Problem
    is_about_a_value: bool  # the shape is right, and the field's own reader can say more


class Validator:
    def __init__(self, name: str, schema: Schema, is_step: bool = False) -> None:
        self.name = name
        self.schema = schema
        self._is_step = is_step

    def faults(self, node: Node, plain: Any) -> list[SchemaFault]:
        if accepts(self.schema, plain):
            return []
        from jsonschema import Draft202012Validator

        errors = list(Draft202012Validator(self.schema).iter_errors(plain))
        # An unknown field is most likely the missing one, misspelt.
        misspelt = {
            tuple(error.path) for error in errors if error.validator == "additionalProperties"
        }
        errors = [
            error
            for error in errors
            if error.validator not in ("required", "oneOf", "anyOf")
            or tuple(error.path) not in misspelt
        ]
        return [fault for error in errors for fault in self._explain(error, node)]

    def _explain(self, error: Any, top: Node) -> Iterator[SchemaFault]:
        node = top.inside(error.absolute_path)
        path = _as_written(top, list(error.absolute_path))
        keys = [part for part in path if isinstance(part, str)]
        name = keys[-1] if keys else self.name
        if "propertyNames" in error.schema_path:
            key = node.keys[error.instance]
            message = f'{quoted(error.instance)} cannot be a name under "{name}".'
            hint = "Use letters, digits and _, and start with a letter."
            yield SchemaFault(key, key.problem(message, hint), is_about_a_value=False)
        elif error.validator == "additionalProperties":
            for unknown in node.value.keys() - error.schema["properties"].keys():
                problem = self._unknown_field(node, unknown, name, error.schema)
                yield SchemaFault(node.keys[unknown], problem, is_about_a_value=False)
        else:
            is_short_form = (node.line, node.column) == (top.line, top.column)
            if self._is_step and is_short_form:
                name = self.name
            words = self._words(error, node, name, self._example(path, name))
            is_value = error.validator in _VALUE_RULES and not isinstance(error.instance, dict)
            yield SchemaFault(node, node.problem(*words), is_value)

    def _example(self, path: list[Any], name: str) -> str:
        if name == self.name and self._is_step:
            return f"For example:  {step_as_yaml(name, self.schema['examples'][0])}"
        schema = self.schema
        for part in path:
            if part not in schema.get("properties", {}):
                break
            schema = schema["properties"][part]
            name = part
        if "examples" not in schema:
            return ""
        return f"For example:  {name}: {as_yaml(schema['examples'][0])}"

    def _unknown_field(self, node: Node, unknown: str, name: str, schema: Schema) -> Problem:
        fields = [each for each in schema["properties"] if each != "$schema"]
        owner = f'"{name}"' if name.islower() and " " not in name else name
        is_cut_at_a_comma = node.style == "flow" and node.value[unknown].value is None
        if is_cut_at_a_comma and not likely(unknown, fields):
            hint = "Inside { }, a text with a comma needs quotes."
            if len(node.value) == 1:
                hint = quoting_hint(node)
        elif node.style == "flow" and node.keys[unknown].style and not likely(unknown, fields):
            hint = quoting_hint(node)  # JSON that was meant as a text
        elif keyword(unknown) in schema.get("refusals", ()):
            hint = schema["refusals"][keyword(unknown)]
        else:
            hint = did_you_mean(unknown, fields, f"It takes: {', '.join(fields)}.")
        message = f"{owner[0].upper()}{owner[1:]} has no field {quoted(unknown)}."
        return node.keys[unknown].problem(message, hint)

    def _words(self, error: Any, node: Node, name: str, example: str) -> tuple[str, str]:
        rule: Any = error.validator_value
        if error.validator == "type":
            message, hint = _wrong_type(node, name, types_of({"type": rule}), example)
            return message, _choices_hint(node, error.schema) + hint
        if error.validator == "required":
            missing = next(each for each in rule if each not in node.value)
            owner = f'"{name}"' if " " not in name else name.capitalize()
            return (
                f'{owner} needs "{missing}".',
                example or 'Add "steps:", and under it a line such as "- spawn: mock echo".',
            )
        if error.validator in ("oneOf", "anyOf") and isinstance(node.value, dict):
            choices = [each["required"][0] for each in rule]
            if given := [f'"{each}"' for each in choices if each in node.value]:
                return (
                    f'"{name}" takes only one of {" and ".join(given)}.',
                    "Keep one. For several, write a list of checks, or a step for each.",
                )
            return f'"{name}" needs one of: {", ".join(choices)}.', example
        if error.validator in ("minLength", "minItems"):
            is_block = node.style in (">", "|")
            return f'"{name}" is empty.', quoting_hint(node) if is_block else example
        choices = []
        if error.validator == "enum":
            choices = rule
        elif error.validator == "anyOf":
            choices = rule[0]["enum"]
        listed = f"Write one of: {', '.join(map(str, choices))}." if choices else example
        hint = did_you_mean(
            str(node.value), [each for each in choices if isinstance(each, str)], listed
        )
        return f'{quoted(str(node.value))} is not allowed for "{name}".', hint


def _as_written(top: Node, path: list[Any]) -> list[Any]:
    """Without the field that a bare list stands for, which its author never wrote."""
    if path[-1:] in (["all"], ["any"]):
        parent = top.inside(path[:-1])
        if parent.keys[path[-1]] is parent:
            return path[:-1]
    return path


def _choices_hint(node: Node, schema: Schema) -> str:
    is_several = isinstance(node.value, list) and len(node.value) > 1
    if not is_several or "any" not in schema.get("properties", ()):
        return ""
    return (
        f"For whichever comes first, write:  {as_yaml({'any': node.plain()})}\n"
        "For all of them, write a step for each.\n"
    )


def _wrong_type(node: Node, name: str, types: list[str], example: str) -> tuple[str, str]:
    takes_text = "string" in types and "boolean" in types  # as opposed to a number or a word
    if node.value is None:
        if takes_text and has_swallowed_comment(node):
            return swallowed_comment(node)
        return f'"{name}" has no value.', example
    if takes_text and node.style == "flow":
        kind = "list" if isinstance(node.value, list) else "mapping"
        return (
            f'YAML reads these brackets as a {kind}, but "{name}" takes text here.',
            quoting_hint(node),
        )
    if takes_text:
        return f'"{name}" takes text here.', example
    if types[0] not in _TYPE_WORDS or (types[0] == "object" and len(types) > 1):
        return f'"{name}" cannot be written like this.', example
    return f'"{name}" takes {_TYPE_WORDS[types[0]]} here.', example


def has_swallowed_comment(node: Node) -> bool:
    return bool(re.match(r"\s+#", node.source.line(node.line)[node.column - 1 :]))


def swallowed_comment(node: Node) -> tuple[str, str]:
    return (
        'YAML takes "#" for the start of a comment, so nothing is left of this text.',
        quoting_hint(node),
    )
