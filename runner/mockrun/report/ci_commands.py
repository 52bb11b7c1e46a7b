"""Keeping a program's output from being obeyed by the CI server that reads our log.

GitHub, Azure Pipelines and TeamCity take `##[`, `##vso[` and `##teamcity[` for the start of a
command anywhere in a line. GitHub also takes `::` at the start of one, after any blanks.
"""

import re

_BRACKET = r"(##(?:vso|teamcity)?)\[(?=[a-z])"
_COMMAND = re.compile(rf"{_BRACKET}|^[^\S\n]*::(?=[a-z].*::)", re.IGNORECASE | re.MULTILINE)


def escape_positions(text: str) -> list[int]:
    """Where a backslash must go. It is visible, since .NET's searches skip what has no width."""
    return [found.end() - 1 for found in _COMMAND.finditer(text)]


def for_a_log(text: str) -> str:
    return _COMMAND.sub(lambda found: f"{found[0][:-1]}\\{found[0][-1]}", text)


def json_for_a_log(text: str) -> str:
    """The same JSON value, spelt differently."""
    return re.sub(_BRACKET, r"\1\\u005b", text, flags=re.IGNORECASE)
