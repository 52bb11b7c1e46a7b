"""Steady text as a check's value."""

import re
from typing import Any

from mockrun.model.variables import escape_references
from mockrun.trials.writing.steady import ANY, PROJECT, ROOT, as_shown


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
