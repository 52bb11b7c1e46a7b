"""Globs and routes, in which the value of a variable matches only itself.

Each sign in a value is swapped for a stand-in, so that code which looks for wildcards, braces or
brackets passes over it. `plain` and `for_fnmatch` swap it back.
"""

import glob
import re

from mockrun.language.fields import Values
from mockrun.model import variables

# Halves of UTF-16 pairs, which no file name or URL can hold.
_STAND_INS = {sign: chr(0xD800 + ord(sign)) for sign in "*?[]{},"}
_PROTECT = str.maketrans(_STAND_INS)
_PLAIN = str.maketrans({stand_in: sign for sign, stand_in in _STAND_INS.items()})
_ESCAPED = str.maketrans({stand_in: glob.escape(sign) for sign, stand_in in _STAND_INS.items()})
_VARIABLE_IN_BRACKETS = re.compile(r"\[([^][]*\$\{[^][]*)\]")


def expand(written: str, values: Values) -> str:
    # Between brackets, a value would turn into a choice of characters.
    written = _VARIABLE_IN_BRACKETS.sub(protect(r"[\1]"), written)
    return variables.expand(written, values, protect)


def expand_for_fnmatch(written: str, values: Values) -> str:
    return for_fnmatch(expand(written, values))


def protect(text: str) -> str:
    """The pattern that matches only this text."""
    return text.translate(_PROTECT)


def plain(pattern: str) -> str:
    """As a person reads it."""
    return pattern.translate(_PLAIN)


def for_fnmatch(pattern: str) -> str:
    return pattern.translate(_ESCAPED)


def hint(pattern: str) -> str:
    """For a pattern that did not match, if a wildcard in a value may be the cause."""
    if set(pattern).isdisjoint(protect("*?[{")):
        return ""
    return "A variable's value matches only itself. Write a wildcard in the step, not in a value."
