"""Putting `${name}` where a check would hold a variable's value, so that it fits every case."""

import re
from collections.abc import Mapping
from typing import Any

from mockrun.model.quoting import Quoted
from mockrun.model.scenario import Scenario
from mockrun.model.variables import references, texts_in

_NO_OUTPUT = ("terminal", "stub", "hex", "rows")  # fields that hold nothing that the program said


def variables_at(scenario: Scenario, number: int) -> dict[str, str]:
    """Those that the steps up to this one have used, and whose value is known beforehand."""
    values = {**scenario.vars, **scenario.constants}
    for scope in scenario.steps[number].scopes:
        values.update(scope.values)
    steps = scenario.steps[: number + 1]
    texts = [text for step in steps for text in texts_in(dict(step.fields))]
    used = {name for text in texts for name in references(text)}
    used -= {name for step in steps for name in step.captures}
    return {
        name: value
        for name, value in values.items()
        if name in used and value.strip() and "${" not in value
    }


def with_references(value: Any, variables: Mapping[str, str], key: str = "") -> Any:
    if isinstance(value, dict):
        return {each: with_references(item, variables, each) for each, item in value.items()}
    if isinstance(value, list):
        return [with_references(item, variables, key) for item in value]
    if not isinstance(value, str) or not variables or key in _NO_OUTPUT:
        return value
    names = {text: name for name, text in variables.items()}
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    # A value counts only where it stands whole: 1 is no part of 12 or of 1.5.
    whole = rf"(?<!\w)(?<!\d[.,])(?P<text>{longest_first})(?!\w|[.,]\d)"

    def replacement(found: re.Match[str]) -> str:
        return "${" + names[found["text"]] + "}" if found["text"] else found.group()

    text = re.sub(r"\$\{[^{}]*\}|" + whole, replacement, value)
    return Quoted(text) if isinstance(value, Quoted) else text
