"""The rules of a stub, as `stubs` declares them."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from mockrun.checks.check import Check
from mockrun.checks.reading import CHECK
from mockrun.language import values
from mockrun.language.commands import Command, read_shell
from mockrun.language.fields import Reader, Values, field, list_of, mapping
from mockrun.model.problem import BadValue, did_you_mean
from mockrun.model.quoting import quoted
from mockrun.steps.shared.fields import DELAY
from mockrun.steps.stubs.argv import ARGV

_OUTPUT = values.parsed(values.encoded, values.ANY_TEXT)


class Rule(NamedTuple):
    stdout: bytes
    stderr: bytes
    exit: int
    delay: float
    shell: Command | None


def _rule(
    stdout: bytes | None = field(_OUTPUT, "What it prints. No newline is added.", "main\n"),
    args: Check | None = field(
        CHECK,
        "A check on the arguments, joined by spaces. Without it or argv, the rule fits every call.",
        {"like": "push *"},
    ),
    argv: tuple[Check, ...] | None = ARGV,
    stderr: bytes | None = field(_OUTPUT, "What it prints as an error.", "rejected\n"),
    exit: int | None = field(
        values.whole_number("an exit status", 0, 255), "Its exit status. The default is 0.", 1
    ),
    delay: float = DELAY,
    shell: Command | None = field(
        Reader(values.SOME_TEXT | {"role": "script"}, read_shell),
        "A script to run instead. It gets the arguments as $1, $2 and so on.",
        'echo "A message" > "$1"',
    ),
) -> Rule:
    if shell and (stdout, stderr, exit) != (None, None, None):
        raise BadValue(
            'A rule with "shell" answers as its script does, so it has no other output or exit.',
            'Let the script print and exit, or remove "shell".',
        )
    if shell and "\n" in str(shell).strip():
        values.refuse_on_windows(
            "On Windows, cmd goes on after a line of a script has failed.",
            'Join the lines with "&&".',
        )
    return Rule(stdout or b"", stderr or b"", exit or 0, delay, shell)


RULE = mapping(_rule, short=True)
_LIST = list_of(RULE)


def _read_rules(raw: list[dict[str, Any]], known: Values) -> Any:
    if not raw:
        raise BadValue("This stub's list of rules is empty.", "To answer every call, write {}.")
    for index, rule in enumerate(raw[:-1]):
        if "args" not in rule and "argv" not in rule:
            error = BadValue(
                'This rule has no "args", so it fits every call, and those after it never answer.',
                "Make it the last rule.",
            )
            error.path = (index,)
            raise error
    return _LIST.read(raw, known)


RULES = Reader(_LIST.schema, _read_rules)


def _read_name(name: str, _: Values) -> str:
    if name.casefold() == "mock":
        raise BadValue('"mock" is mockrun\'s own program.', "Give the stub another name.")
    if not re.fullmatch(r"\w[\w.+@-]{0,99}", name):
        raise BadValue(
            f"{quoted(name)} cannot be the name of a stub.",
            'Write the command alone, as in "git", with no folder. Its arguments go under "args".',
        )
    return name


NAME = Reader({}, _read_name)


def no_such_stub(name: str, stubs: Iterable[str]) -> BadValue:
    hint = did_you_mean(name, stubs, 'Declare it under "stubs".')
    return BadValue(f"There is no stub {quoted(name)}.", hint)
