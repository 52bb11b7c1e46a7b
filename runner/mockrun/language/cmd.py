"""Putting values into a line for Windows' cmd. It has no variables that programs do not see."""

import re
from collections.abc import Mapping, Sequence

from mockrun.language.sh import MARK
from mockrun.language.values import OFF_WINDOWS, NotOnThisPlatform
from mockrun.model.quoting import quoted

_LONGEST_LINE = 8191
_ACTS_EVEN_IN_QUOTES = r'["%\r\n\x1a]'
_ACTS_OUTSIDE_QUOTES = r"^$|[\s&|<>^(),;=]"


def with_values(marked: str, names: Sequence[str], values: Mapping[str, str]) -> str:
    """`names` has the variable of each mark."""
    line, *pieces = marked.split(MARK)
    for name, following in zip(names, pieces, strict=True):
        value = values[name]
        if found := re.search(_ACTS_EVEN_IN_QUOTES, value):
            raise _refusal(name, f"holds {quoted(found.group())}, on which cmd would act")
        if _ends_inside_quotes(line):
            line += _before_a_quote(value) if following.startswith('"') else value
        else:
            if (len(line) - len(line.rstrip("^"))) % 2:
                line = line[:-1]  # it would escape the opening quote
            needs_quotes = re.search(_ACTS_OUTSIDE_QUOTES, value)
            line += f'"{_before_a_quote(value)}"' if needs_quotes else value
        line += following
        if len(line) > _LONGEST_LINE:
            raise _refusal(name, f"makes the line longer than cmd's {_LONGEST_LINE:,} characters")
    return line


def _ends_inside_quotes(line: str) -> bool:
    return '"' in re.sub(r'\^.|"[^"]*"', "", line)


def _before_a_quote(value: str) -> str:
    """A program takes a backslash before a quote for an escape, unless it is doubled."""
    return value + "\\" * (len(value) - len(value.rstrip("\\")))


def _refusal(name: str, reason: str) -> NotOnThisPlatform:
    error = NotOnThisPlatform(
        f"On Windows, a shell cannot be given the value of ${{{name}}}: it {reason}.",
        f'Use "command" in place of "shell", or pass the value under "env". {OFF_WINDOWS}',
    )
    error.variables = [name]
    return error
