"""The rules of a stub, as `stubs` declares them.

`argv` takes a call's arguments one by one, so that a value that was split in two is noticed.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from mockrun.checks import matchers
from mockrun.checks.check import Check
from mockrun.checks.content import Value
from mockrun.checks.judging import Judge
from mockrun.checks.misses import Miss, plural
from mockrun.checks.reading import CHECK
from mockrun.language import values
from mockrun.language.commands import Command, read_shell
from mockrun.language.fields import TEXT_TYPES, Reader, Values, field, list_of, mapping
from mockrun.language.values import encoded
from mockrun.model.problem import BadValue, did_you_mean
from mockrun.model.quoting import quoted
from mockrun.model.variables import expand
from mockrun.steps.shared.fields import DELAY

_OUTPUT = values.parsed(values.encoded, values.ANY_TEXT)


def _read_argument(raw: Any, known: Values) -> Check:
    if isinstance(raw, str):
        return Check(exactly=encoded(expand(raw, known)), written=raw)
    if "count" in raw:
        return _check(raw, known)
    if "text" in raw or "like" in raw:
        return _check({"whole": True} | raw, known)
    if "regex" in raw and not (raw["regex"].startswith("^") or raw["regex"].endswith("$")):
        matchers.regex(expand(raw["regex"], known, re.escape))  # for its error, as it was written
        flags, rest = re.split(r"^((?:\(\?[a-zA-Z]+\))*)", raw["regex"], maxsplit=1)[1:]
        return _check(raw | {"regex": rf"{flags}\A(?:{rest})\Z"}, known)
    return _check(raw, known)


def _check(raw: Any, known: Values) -> Check:
    check: Check = CHECK.read(raw, known)
    return check


_SCHEMA = {
    **{key: value for key, value in CHECK.schema.items() if key not in ("minLength", "items")},
    "name": "argument",
    "type": ["object", *TEXT_TYPES],
    "is_scalar_too": True,
}
ARGV = field(
    Reader({"type": "array", "items": _SCHEMA}, list_of(Reader(_SCHEMA, _read_argument)).read),
    "Exactly these arguments. Each is a text, or a check on the whole argument.",
    ["commit", "-m", {"like": "Release *"}],
)


def require_argv(judge: Judge, wanted: Sequence[Check], words: Sequence[bytes]) -> None:
    if len(words) != len(wanted):
        raise Miss.saying(f"It has {plural(len(words), 'argument')}, not {len(wanted)}.")
    for number, (check, word) in enumerate(zip(wanted, words, strict=True), 1):
        judge.require(check, Value(f"argument {number}", word))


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
