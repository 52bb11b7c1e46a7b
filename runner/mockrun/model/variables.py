"""`${name}` references. A value is put in once: what it holds is never expanded again."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from mockrun.model.problem import BadValue, likely

REFERENCE = re.compile(r"\$\$\{|\$\{(?P<name>[^{}\n]*)\}|\$\{")
BUILT_IN = ("root", "home", "work", "here", "project", "mock", "pid")
LONGEST_EXPANSION = 16 << 20
MOST_IN_ALL = 64 << 20  # characters in all the variables of a scenario
_LITERAL_HINT = 'If the characters "${" are meant as they are, as in a shell, write "$${".'


class UnknownVariable(BadValue):
    def __init__(self, name: str) -> None:
        self.name = name
        if name.startswith("env."):
            message = f"The environment variable {name[4:]} is not set."
            hint = f"Set {name[4:]} before you run mockrun."
        elif name == "pid":
            message = "${pid} has no value before a program is started."
            hint = 'Put a "spawn" step before this one.'
        else:
            message = f"The variable ${{{name}}} has no value here."
            hint = f'Give it a value under "vars", or with --var {name}=VALUE. {_LITERAL_HINT}'
        super().__init__(message, hint)

    def suggest(self, names: Iterable[str]) -> None:
        """Look for a name that is spelt alike. That is slow among thousands, so it is asked for."""
        if self.name.startswith("env.") or self.name == "pid":
            return
        if guess := likely(self.name, (each for each in names if not each.startswith("env."))):
            self.hint = f'Did you mean "{guess}"? {_LITERAL_HINT}'


def references(text: str) -> list[str]:
    return (
        [found["name"] for found in REFERENCE.finditer(text) if found["name"]]
        if "${" in text
        else []
    )


def texts_in(written: object, keys_too: bool = False) -> Iterator[str]:
    """Every text of a value as it was written, at any depth."""
    if isinstance(written, str):
        yield written
    elif isinstance(written, (dict, Mapping)):  # the first is quicker to find
        for key, item in written.items():
            if keys_too:
                yield key
            yield from texts_in(item, keys_too)
    elif isinstance(written, list | tuple):
        for item in written:
            yield from texts_in(item, keys_too)


def values_under(key: str, written: object) -> Iterator[object]:
    """What stands under this key, at any depth."""
    if isinstance(written, dict):
        if key in written:
            yield written[key]
        yield from values_under(key, list(written.values()))
    elif isinstance(written, list):
        for item in written:
            yield from values_under(key, item)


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
            raise UnknownVariable(name)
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
    size = 0
    for name, text in definitions:
        known[name] = defined[name] = expand(text, known)
        size += len(defined[name])
        if size > MOST_IN_ALL:
            raise too_much_in_all()
    return defined


def too_much_in_all() -> BadValue:
    return BadValue(
        "Together, the variables are over the limit of 64 MiB.", "Keep large texts in files."
    )
