"""Keeping a program's output from being obeyed by the CI server that reads our log.

GitHub, Azure Pipelines and TeamCity take `##[`, `##vso[` and `##teamcity[` for the start of a
command anywhere in a line. GitHub also takes `::` at the start of one, after any blanks.
"""

import re
from itertools import pairwise

_BRACKET = r"(##(?:vso|teamcity)?)\[(?=[a-z])"
_COMMAND = rf"(?im){_BRACKET}|^[^\S\n]*::(?=[a-z].*::)"


def escape_positions(text: str) -> list[int]:
    """Where a backslash must go. It is visible, since .NET's searches skip what has no width."""
    if "##" not in text and "::" not in text:
        return []
    return [found.end() - 1 for found in re.finditer(_COMMAND, text)]


def for_a_log(text: str) -> str:
    cuts = [0, *escape_positions(text), len(text)]
    return "\\".join(text[start:end] for start, end in pairwise(cuts))


def json_for_a_log(text: str) -> str:
    """The same JSON value, spelt differently."""
    return re.sub(_BRACKET, r"\1\\u005b", text, flags=re.IGNORECASE)
