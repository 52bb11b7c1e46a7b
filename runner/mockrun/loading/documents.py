"""One YAML document, shaped and validated: its top-level keys, and its steps as written."""

import functools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from mockrun.loading.schemas import Schema, scenario_schema, step_as_yaml, step_schemas
from mockrun.loading.shaping import keyword, shape
from mockrun.loading.source import Node
from mockrun.loading.syntax import in_quotes
from mockrun.loading.validation import Fault, Validator, has_swallowed_comment, swallowed_comment
from mockrun.model.problem import Problem, did_you_mean
from mockrun.vt.matcher import quoted

_KEYS_OF_SUPPORT_FILES = {
    "mockrun.yaml": (
        "version",
        "timeout",
        "size",
        "env",
        "vars",
        "isolation",
        "secrets",
        "collect",
        "strict",
    ),
    "an included file": ("$schema", "version", "name", "description", "tags", "vars", "steps"),
}
_STEP_LISTS = ("steps", "cleanup")
_OTHER_TOOLS_WORDS = {
    "send": "write",
    "type": "write",
    "sendline": "write_line",
    "send_line": "write_line",
}
_OTHER_TOOLS_WORDS |= {
    "sleep": "wait",
    "key": "press",
    "start": "spawn",
    "exec": "run",
    "assert": "expect",
}


class WrittenStep(NamedTuple):
    kind: str  # empty if it is not known
    node: Node  # the whole step
    value: Node  # its fields
    fields: dict[str, Any] | None  # None if their shape is wrong
    value_faults: tuple[Fault, ...] = ()


class Document(NamedTuple):
    node: Node
    sections: dict[str, Node]  # the top-level keys whose shape is right
    value_faults: tuple[Fault, ...]
    steps: list[WrittenStep]
    cleanup: list[WrittenStep]


@functools.cache
def _top_level(kind: str) -> Validator:
    whole = scenario_schema()
    names = _KEYS_OF_SUPPORT_FILES.get(kind) or tuple(whole["properties"])
    properties: Schema = {name: whole["properties"][name] for name in names}
    for name in set(_STEP_LISTS) & set(
        properties
    ):  # each step is checked by the schema of its own kind
        properties[name] = {key: value for key, value in properties[name].items() if key != "items"}
    required = ["steps"] if "steps" in properties else []
    return Validator(
        kind,
        {
            "type": "object",
            "required": required,
            "properties": properties,
            "additionalProperties": False,
        },
    )


@functools.cache
def _step_validators() -> dict[str, Validator]:
    return {name: Validator(name, schema, is_step=True) for name, schema in step_schemas().items()}


def read_document(node: Node, problems: list[Problem], kind: str = "a scenario") -> Document:
    if not isinstance(node.value, dict):
        is_bare_list = isinstance(node.value, list) and kind != "mockrun.yaml"
        hint = (
            'Put a line "steps:" above the list.'
            if is_bare_list
            else 'Each line starts with a key and a colon, such as "steps:".'
        )
        problems.append(node.problem(f"This is not {kind}: it has no keys.", hint))
        return Document(node, {}, (), [], [])
    validator = _top_level(kind)
    shape(node, validator.schema, problems)
    # The steps are checked one by one below, so here only the outline of their lists counts.
    outline = {
        name: [None] * bool(child.value)
        if name in _STEP_LISTS and isinstance(child.value, list)
        else child.plain()
        for name, child in node.value.items()
    }
    faults = validator.faults(node, outline)
    problems += [fault.problem for fault in faults if not fault.is_about_a_value]
    wrong = {id(fault.node) for fault in faults if not fault.is_about_a_value}
    sections = {
        name: child
        for name, child in node.value.items()
        if name in validator.schema["properties"] and not (wrong and _holds_any(child, wrong))
    }
    steps, cleanup = (
        [_read_step(each, problems) for each in sections[name].value] if name in sections else []
        for name in _STEP_LISTS
    )
    return Document(
        node, sections, tuple(fault for fault in faults if fault.is_about_a_value), steps, cleanup
    )


def _holds_any(node: Node, wanted: set[int]) -> bool:
    children = (
        [*node.value.values(), *node.keys.values()] if isinstance(node.value, dict) else node.value
    )
    return id(node) in wanted or (
        isinstance(children, list)
        and any(_holds_any(each, wanted) for each in children if each is not node)
    )


def _read_step(node: Node, problems: list[Problem]) -> WrittenStep:
    validators = _step_validators()
    if isinstance(node.value, str):
        typed, key, value = node.value, node, Node(None, node.source, node.line, node.column)
    elif isinstance(node.value, dict) and node.value:
        typed = next(
            (name for name in node.value if keyword(name) in validators), next(iter(node.value))
        )
        key, value = node.keys[typed], node.value[typed]
    else:
        problems.append(
            node.problem(
                "This is not a step.", 'A step is a name and a value, such as "- expect: Welcome".'
            )
        )
        return WrittenStep("", node, node, None)
    kind = typed if typed in validators else keyword(typed)
    if kind not in validators:
        problems.append(_unknown_step(key, typed))
        return WrittenStep("", node, value, None)
    validator = validators[kind]
    if isinstance(node.value, dict) and len(node.value) > 1:
        problems.append(_crowded_step(node, typed, validator.schema))
        return WrittenStep(kind, node, value, None)
    if kind == "write_line" and value.value is None and has_swallowed_comment(value):
        problems.append(value.problem(*swallowed_comment(value)))
    if value.last_line > value.line:
        problems += _swallowed_steps(value)
    shape(value, validator.schema, problems)
    fields = value.plain()
    faults = validator.faults(value, fields)
    wrong = [fault.problem for fault in faults if not fault.is_about_a_value]
    problems += wrong
    return WrittenStep(
        kind,
        node,
        value,
        None if wrong else fields,
        tuple(each for each in faults if each.is_about_a_value),
    )


def _swallowed_steps(value: Node) -> Iterator[Problem]:
    """YAML joins a line that is indented too far to the unquoted text above it."""
    if isinstance(value.value, dict):
        for child in value.value.values():
            yield from _swallowed_steps(child)
    elif isinstance(value.value, str) and not value.style:
        for number in range(value.line + 1, value.last_line + 1):
            step = re.match(r" *(- +(?=\w)|(?=\w+ *$))(\w+)", value.source.line(number))
            if step and keyword(step[2]) in _step_validators():
                yield Problem(
                    value.source.at(number, step.start(1) + 1),
                    f'YAML takes this line for more of the text above it, so "{step[2]}" would never run.',
                    'Start it with "- ", directly below the "- " of the step above.',
                )


def _unknown_step(key: Node, typed: str) -> Problem:
    names = list(_step_validators())
    run_together = re.fullmatch(r"(\w+)[:\s]\s*(\S.*)", typed)
    if run_together and keyword(run_together[1]) in names:
        corrected = f"- {run_together[1]}: {in_quotes(run_together[2])}"
        return key.problem(
            "A colon and a space must follow the step's name.", f"Write it as:  {corrected}"
        )
    other = _OTHER_TOOLS_WORDS.get(keyword(typed))
    hint = (
        f'Did you mean "{other}"?'
        if other
        else did_you_mean(typed, names, '"mockrun steps" lists them all.')
    )
    return key.problem(f"There is no step {quoted(typed[:100])}.", hint)


def _crowded_step(node: Node, typed: str, schema: Schema) -> Problem:
    extra = next(name for name in node.value if name != typed)
    if keyword(extra) in _step_validators() and keyword(extra) not in schema["properties"]:
        return node.keys[extra].problem(
            f'"{extra}" is a step of its own.', 'Start its line with "- ", like the step above.'
        )
    value = node.value[typed].plain()
    fields = (
        value
        if isinstance(value, dict)
        else {}
        if value is None
        else {next(iter(schema["properties"])): value}
    )
    fields |= {name: child.plain() for name, child in node.value.items() if name != typed}
    return node.keys[extra].problem(
        f'"{extra}" stands beside "{typed}", but a step\'s fields go inside it.',
        f"Write it as:  {step_as_yaml(typed, fields)}",
    )
