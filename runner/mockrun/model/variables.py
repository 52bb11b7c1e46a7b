"""`${name}` references. A value is put in once: what it holds is never expanded again."""

import re
from collections.abc import Callable, Iterable, Mapping

from mockrun.model.problem import BadValue, did_you_mean

REFERENCE = re.compile(r"\$\$\{|\$\{(?P<name>[^{}\n]*)\}|\$\{")
BUILT_IN = ("root", "home", "work", "here", "project", "mock", "pid")
LONGEST_EXPANSION = 16 << 20
_LITERAL_HINT = 'If the characters "${" are meant as they are, as in a shell, write "$${".'


def references(text: str) -> list[str]:
    return (
        [found["name"] for found in REFERENCE.finditer(text) if found["name"]]
        if "${" in text
        else []
    )


def check_name(name: str) -> str:
    """For a variable that is given from outside a scenario."""
    if name in BUILT_IN:
        raise BadValue(f"${{{name}}} is one of mockrun's own variables.", "Choose another name.")
    if not re.fullmatch(r"[A-Za-z_][\w-]*", name, re.ASCII):
        raise BadValue(f'"{name}" cannot be the name of a variable.', "Use letters, digits and _.")
    return name


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise BadValue("A variable needs a name and a value.", "Write it as NAME=VALUE.")
    return check_name(name), value


def escape_references(text: str) -> str:
    """The text as a scenario must spell it so that nothing in it is expanded."""
    return text.replace("${", "$${")


def expand(text: str, values: Mapping[str, str], quote: Callable[[str], str] = str) -> str:
    if "${" not in text:
        return text
    size = len(text)

    def value_of(found: re.Match[str]) -> str:
        nonlocal size
        if found.group() == "$${":
            return "${"
        name = found["name"]
        if name is None:
            raise BadValue('"${" starts a variable, but no "}" ends it.', _LITERAL_HINT)
        if name not in values:
            raise _unknown(name, values)
        size += len(values[name])
        if size > LONGEST_EXPANSION:
            raise BadValue(
                "With its variables put in, this text is over the limit of 16 MiB.",
                "Use a file instead.",
            )
        return quote(values[name])

    return REFERENCE.sub(value_of, text)


def define(definitions: Iterable[tuple[str, str]], values: Mapping[str, str]) -> dict[str, str]:
    """Work out `vars` in order: each may use `values` and those above it."""
    known = dict(values)
    defined = {}
    for name, text in definitions:
        known[name] = defined[name] = expand(text, known)
    return defined


def _unknown(name: str, values: Mapping[str, str]) -> BadValue:
    if name.startswith("env."):
        return BadValue(
            f"The environment variable {name[4:]} is not set.",
            f"Set {name[4:]} before you run mockrun.",
        )
    if name == "pid":
        return BadValue(
            "${pid} has no value before a program is started.",
            'Put a "spawn" step before this one.',
        )
    choices = (each for each in values if not each.startswith("env."))
    hint = did_you_mean(name, choices, f'Give it a value under "vars", or with --var {name}=VALUE.')
    return BadValue(f"The variable ${{{name}}} has no value here.", f"{hint} {_LITERAL_HINT}")
