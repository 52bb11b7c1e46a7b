"""Steady text as a check's value, and a step as a scenario's lines."""

import re
from typing import Any

from mockrun.model.quoting import as_yaml, step_as_yaml
from mockrun.model.variables import escape_references
from mockrun.trials.writing.steady import ANY, PROJECT, ROOT, as_shown

_WIDEST_LINE = 96


def literal(steady: str) -> str:
    return as_shown(escape_references(steady))


def escaped(text: str) -> str:
    """As `re.escape`, but blanks and dashes stay readable."""
    return re.sub(r"[][\\.^$*+?{}|()]", r"\\\g<0>", text)


def regex(steady: str) -> str:
    source = escaped(steady).replace("\n", r"\n").replace(ANY, ".*")
    return source.replace(ROOT, "${root}").replace(PROJECT, "${project}")


def check_for(steady: str) -> Any:
    """The plainest check that finds it."""
    if ANY not in steady:
        return literal(steady)
    if "*" in steady:
        return {"regex": regex(steady.strip(ANY))}
    return {"like": literal(steady)}


def step_lines(name: str, value: Any) -> list[str]:
    """A text of several lines stands as a block, so that it looks as the program printed it."""
    if _is_block(value):
        return _field_lines(f"- {name}", value, indent="    ")
    line = step_as_yaml(name, value)
    if isinstance(value, dict) and (
        len(line) > _WIDEST_LINE or any(map(_is_block, value.values()))
    ):
        lines = [f"- {name}:"]
        for key, item in value.items():
            lines += _field_lines(f"    {key}", item, indent="      ")
        return lines
    if isinstance(value, list) and len(line) > _WIDEST_LINE:
        return [f"- {name}:", *(f"    - {as_yaml(item)}" for item in value)]
    return [line]


def _field_lines(key: str, value: Any, indent: str) -> list[str]:
    if _is_block(value):
        # YAML takes the first line's indentation for the block's own, unless it is told.
        header = "|2" if value.lstrip("\n")[0].isspace() else "|"
        lines = [(indent + line).rstrip(" ") for line in value.removesuffix("\n").split("\n")]
        return [f"{key}: {header}", *lines]
    if isinstance(value, list) and len(as_yaml(value)) + len(key) > _WIDEST_LINE:
        return [f"{key}:", *(f"{indent}- {as_yaml(item)}" for item in value)]
    return [f"{key}: {as_yaml(value)}"]


def _is_block(value: Any) -> bool:
    """An editor would remove blanks at the ends of a block's lines, so such a text is quoted."""
    if not isinstance(value, str) or value.count("\n") < 2:
        return False
    has_one_last_newline = value.endswith("\n") and not value.endswith("\n\n")
    is_printable = re.sub(r"[\n\t]", "", value).isprintable()
    return has_one_last_newline and is_printable and not re.search(r"[ \t]\n", value)
