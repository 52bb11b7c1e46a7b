"""One YAML document, shaped and validated: its top-level keys, and its steps as written."""

import functools
import re
from collections.abc import Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from mockrun.language.fields import Schema
from mockrun.loading.keys import (
    CORE_KEYS,
    IN_AN_INCLUDED_FILE,
    IN_DEFAULTS,
    STEP_LISTS,
    all_keys,
    reader_of,
)
from mockrun.loading.schemas import step_schema, step_schemas
from mockrun.loading.shaping import Text, keyword, shape, texts_in
from mockrun.loading.slips import slips_in
from mockrun.loading.source import Node
from mockrun.loading.syntax import quoting_hint
from mockrun.loading.validation import (
    SchemaFault,
    Validator,
    has_swallowed_comment,
    swallowed_comment,
)
from mockrun.model.problem import Location, Problem, did_you_mean
from mockrun.model.quoting import in_quotes, quoted, step_as_yaml

PROSE = ("name", "description", "skip", "known_failure")
_OTHER_WORDS = {
    **dict.fromkeys(("send", "type"), '"write"'),
    **dict.fromkeys(("sendline", "send_line", "answer", "input"), '"write_line"'),
    **dict.fromkeys(("see", "verify", "check", "assert", "should_see", "read"), '"expect"'),
    **dict.fromkeys(("start", "launch", "open"), '"spawn"'),
    **dict.fromkeys(("exec", "execute", "command", "shell"), '"run"'),
    **dict.fromkeys(("sleep", "pause"), '"wait"'),
    **dict.fromkeys(("key", "hit"), '"press"'),
    "enter": '"write_line" (to type a line) or "press: enter"',
    "wait_until": '"expect" (for a text) or "wait_for"',
    "exit": '"expect_exit"',
}
_SETTING_THE_CLOCK = dict.fromkeys(
    ("clock", "time", "date", "now", "faketime", "freeze_time"),
    'To set a program\'s clock, start it with libfaketime:  faketime "2030-01-31 12:00" app. '
    'See "A fixed date" in the cookbook.',
)


class FileKind(StrEnum):
    SCENARIO = "a scenario"
    INCLUDED = "an included file"
    DEFAULTS = "mockrun.yaml"


class WrittenStep(NamedTuple):
    kind: str  # empty if it is not known
    location: Location  # of the whole step
    node: Node  # its `value`. Pruned, a short form is only that of its one field
    fields: dict[str, Any] | None = None  # None if their shape is wrong
    value_faults: tuple[SchemaFault, ...] = ()
    label: Node | None = None

    @property
    def value(self) -> Node:
        """Its fields."""
        if self.fields and not isinstance(self.node.value, dict):
            return self.node.with_value(dict.fromkeys(self.fields, self.node))
        return self.node

    def pruned(self) -> "WrittenStep":
        for name, child in self.node.value.items():
            if self.node.keys[name] is self.node and isinstance(child.value, str):  # a short form
                return self._replace(node=child)
        return self

    def texts(self) -> list[Text]:
        schema = step_schema(self.kind)
        return list(texts_in(self.value, schema)) if schema and self.fields is not None else []

    def problem(self, message: str, hint: str) -> Problem:
        place = self.node.source.at(self.location.line, self.location.column)
        return Problem(place, message, hint)


class Document(NamedTuple):
    node: Node
    sections: dict[str, Node]  # the top-level keys whose shape is right
    value_faults: tuple[SchemaFault, ...]
    steps: list[WrittenStep]
    cleanup: list[WrittenStep]


@functools.cache
def _top_level(kind: FileKind, with_families: bool) -> Validator:
    """A file that has no family's key is spared loading their declarations."""
    keys = all_keys() if with_families else CORE_KEYS
    if kind == FileKind.INCLUDED:
        keys = {name: keys[name] for name in IN_AN_INCLUDED_FILE}
    elif kind == FileKind.DEFAULTS:
        keys = {name: keys[name] for name in keys if name in IN_DEFAULTS or name not in CORE_KEYS}
    schema = {
        "type": "object",
        "required": ["steps"] if "steps" in keys else [],
        "properties": {name: key.reader.schema for name, key in keys.items()},
        "additionalProperties": False,
        "refusals": _SETTING_THE_CLOCK,
    }
    return Validator(kind, schema)


def read_document(
    node: Node, problems: list[Problem], kind: FileKind = FileKind.SCENARIO, prunes: bool = False
) -> Document:
    """It reshapes `node`. If it `prunes`, it also leaves of a step only its fields and label."""
    if not isinstance(node.value, dict):
        hint = 'Each line starts with a key and a colon, such as "steps:".'
        if isinstance(node.value, list) and kind != FileKind.DEFAULTS:
            hint = 'Put a line "steps:" above the list.'
        problems.append(node.problem(f"This is not {kind}: it has no keys.", hint))
        return Document(node, {}, (), [], [])
    validator = _top_level(kind, with_families=not node.value.keys() <= CORE_KEYS.keys())
    shape(node, validator.schema, problems)
    faults = validator.faults(
        node, {name: _outline(name, each) for name, each in node.value.items()}
    )
    problems += [fault.problem for fault in faults if not fault.is_about_a_value]
    wrong = {id(fault.node) for fault in faults if not fault.is_about_a_value}
    sections = {
        name: child
        for name, child in node.value.items()
        if name in validator.schema["properties"] and not (wrong and _holds_any(child, wrong))
    }
    value_faults = tuple(fault for fault in faults if fault.is_about_a_value)
    for name in sections.keys() - {*STEP_LISTS, *PROSE, "setup"}:
        problems += slips_in(sections[name], texts_in(sections[name], reader_of(name).schema))
    steps = read_steps(sections.get("steps"), problems, prunes)
    cleanup = read_steps(sections.get("cleanup"), problems, prunes)
    return Document(node, sections, value_faults, steps, cleanup)


def _outline(name: str, section: Node) -> Any:
    """The steps are checked one by one, so here it only counts whether there are any."""
    if name in STEP_LISTS and isinstance(section.value, list):
        return [None] * bool(section.value)
    return section.plain()


def _holds_any(node: Node, wanted: set[int]) -> bool:
    parts = (part for each in node.walk() for part in (each, *each.keys.values()))
    return not wanted.isdisjoint(map(id, parts))


def read_steps(
    section: Node | None, problems: list[Problem], prunes: bool = False
) -> list[WrittenStep]:
    nodes = section.value if section else []
    steps = []
    for index, node in enumerate(nodes):
        step = _read_step(node, problems)
        if prunes and step.fields is not None:  # which halves the memory of a long file
            step = step.pruned()
            nodes[index] = node.with_value([step.node, step.label]) if step.label else step.node
        steps.append(step)
    return steps


def _read_step(node: Node, problems: list[Problem]) -> WrittenStep:
    if isinstance(node.value, str):
        return _read_fields(node, node, Node(None, node.source, node.line, node.column), problems)
    if not isinstance(node.value, dict) or not node.value:
        hint = 'A step is a name and a value, such as "- expect: Welcome".'
        problems.append(node.problem("This is not a step.", hint))
        return WrittenStep("", node.location, node)
    labels = [name for name in node.value if keyword(name) == "name"][:1]
    names = [name for name in node.value if name not in labels]
    if not names:
        hint = 'Put the step on the next line, directly below "name" and without a dash.'
        problems.append(node.problem("This is a label with no step beside it.", hint))
        return WrittenStep("", node.location, node)
    typed = next((name for name in names if step_schema(keyword(name))), names[0])
    schema = step_schema(keyword(typed))
    if schema and len(names) > 1:
        problems.append(_crowded_step(node, typed, names, schema))
        return WrittenStep(keyword(typed), node.location, node.value[typed])
    step = _read_fields(node, node.keys[typed], node.value[typed], problems)
    if not labels:
        return step
    label = node.value[labels[0]]
    if not isinstance(label.value, str):
        problems.append(label.problem("The label of a step is a text.", quoting_hint(label)))
        return step
    return step._replace(label=label)


def _read_fields(node: Node, key: Node, value: Node, problems: list[Problem]) -> WrittenStep:
    kind = keyword(key.value)
    schema = step_schema(kind)
    if schema is None:
        problems.append(_unknown_step(key))
        return WrittenStep("", node.location, value)
    if problem := _misread_text(value, schema):
        problems.append(problem)
        return WrittenStep(kind, node.location, value)
    if value.last_line > value.line:
        problems += _swallowed_steps(value)
    shape(value, schema, problems)
    fields = value.plain()
    faults = Validator(kind, schema, is_step=True).faults(value, fields)
    if wrong := [fault.problem for fault in faults if not fault.is_about_a_value]:
        problems += wrong
        return WrittenStep(kind, node.location, value)
    problems += slips_in(value, texts_in(value, schema))
    return WrittenStep(kind, node.location, value, fields, tuple(faults))


def _misread_text(value: Node, schema: Schema) -> Problem | None:
    """A text that YAML takes for something else, where the step would accept that too."""
    first = next(iter(schema["properties"].values()))
    if value.value is None and first.get("role") == "typed" and has_swallowed_comment(value):
        return value.problem(*swallowed_comment(value))
    is_bracketed = value.style == "flow" and isinstance(value.value, list) and len(value.value) < 2
    if "list_field" in schema and is_bracketed and not any(each.style for each in value.value):
        return value.problem("YAML reads these brackets as a list.", quoting_hint(value))
    return None


def _swallowed_steps(value: Node) -> Iterator[Problem]:
    """YAML joins a line that is indented too far to the unquoted text above it."""
    for child in value.children():
        yield from _swallowed_steps(child)
    if not isinstance(value.value, str) or value.style:
        return
    for number in range(value.line + 1, value.last_line + 1):
        line = value.source.line(number)
        step = re.match(r" *([-–—•] +(?=\w)|(?=\w+ *$))(\w+)", line)
        if step and step_schema(keyword(step[2])):
            yield Problem(
                value.source.at(number, step.start(1) + 1),
                "YAML takes this line for more of the text above it, "
                f'so "{step[2]}" would never run.',
                'Start it with "- ", directly below the "- " of the step above.',
            )


def _unknown_step(key: Node) -> Problem:
    typed = key.value
    run_together = re.fullmatch(r"(\w+)[:\s]\s*(\S.*)", typed)
    if run_together and step_schema(keyword(run_together[1])):
        corrected = f"- {run_together[1]}: {in_quotes(run_together[2])}"
        return key.problem(
            "A colon and a space must follow the step's name.", f"Write it as:  {corrected}"
        )
    if other := _OTHER_WORDS.get(keyword(typed)):
        hint = f"Did you mean {other}?"
    elif keyword(typed) in _SETTING_THE_CLOCK:
        hint = _SETTING_THE_CLOCK[keyword(typed)]
    elif keyword(typed) in all_keys():
        hint = 'It is a key of the scenario. Put it above "steps", with no dash before it.'
    else:
        hint = did_you_mean(typed, step_schemas(), '"mockrun steps" lists them all.')
    return key.problem(f"There is no step {quoted(typed[:100])}.", hint)


def _crowded_step(node: Node, typed: str, names: list[str], schema: Schema) -> Problem:
    extra = next(name for name in names if name != typed)
    message = f'"{extra}" stands beside "{typed}", but a step\'s fields go inside it.'
    if keyword(extra) not in schema["properties"]:
        if step_schema(keyword(extra)):
            hint = 'Start its line with "- ", like the step above.'
            return node.keys[extra].problem(f'"{extra}" is a step of its own.', hint)
        hint = did_you_mean(extra, schema["properties"], 'A label for the step is "name".')
        return node.keys[extra].problem(f'{message} It has no field "{extra}".', hint)
    fields = node.value[typed].plain()
    if fields is None:
        fields = {}
    elif not isinstance(fields, dict):
        fields = {next(iter(schema["properties"])): fields}
    fields |= {name: node.value[name].plain() for name in names if name != typed}
    return node.keys[extra].problem(message, f"Write it as:  {step_as_yaml(typed, fields)}")
