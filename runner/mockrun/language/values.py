"""The kinds of value that fields have. Each reader puts the variables in, and parses the text."""

import re
import signal
import sys
from collections.abc import Callable
from typing import Any

from mockrun.language import wildcards
from mockrun.language.fields import (
    TEXT_TYPES,
    Reader,
    Schema,
    Values,
    annotated,
    list_of,
    named,
)
from mockrun.model.problem import BadValue, did_you_mean
from mockrun.model.quoting import quoted
from mockrun.model.scenario import Size
from mockrun.model.variables import expand, references

LARGEST_SIZE = Size(1000, 1000)
LONGEST_DURATION = 7 * 24 * 3600
HAS_A_VARIABLE = r"\$\{"
SOME_TEXT: Schema = {"type": TEXT_TYPES, "minLength": 1}
ANY_TEXT: Schema = {"type": [*TEXT_TYPES, "null"]}
VARIABLE_NAME = "^[A-Za-z_][A-Za-z0-9_-]*$"
OFF_WINDOWS = 'Or keep this scenario off Windows, with "platforms: [linux, macos]".'
_ENVIRONMENT_NAME = r"^[^=\s\u0000]+$"
_DURATION = re.compile(r"(\d+(?:\.\d*)?|\.\d+)\s*([a-z]*)", re.ASCII)
_UNITS = {
    **dict.fromkeys(("ms", "msec", "millisecond", "milliseconds"), 0.001),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hr", "hour", "hours"), 3600.0),
}
# A scenario that is skipped here may name the signals of its own platform.
_SIGNALS_SOMEWHERE = (
    "HUP|QUIT|TRAP|BUS|USR[12]|PIPE|ALRM|CHLD|CONT|STOP|TSTP|TTIN|TTOU|URG|XCPU|XFSZ|VTALRM|PROF"
    "|WINCH|IO|SYS|IOT|CLD|POLL|PWR|STKFLT|RTMIN|RTMAX|EMT|INFO|[1-9]|[12][0-9]|3[01]"
)


class NotOnThisPlatform(BadValue):
    """No fault in a scenario that is skipped."""


def refuse_on_windows(message: str, hint: str) -> None:
    """For a reader whose value is used outside steps too, where no `on_windows` sees it."""
    if sys.platform == "win32":
        raise NotOnThisPlatform(message, f"{hint} {OFF_WINDOWS}")


def parsed(
    parse: Callable[[str], Any],
    schema: Schema = SOME_TEXT,
    put_in: Callable[[str, Values], str] = expand,
) -> Reader:
    """A text that `parse` turns into the value."""

    def read(raw: Any, values: Values) -> Any:
        text = put_in(str(raw), values)
        try:
            return parse(text)
        except BadValue as error:
            error.variables = references(str(raw))
            raise

    return Reader(schema, read)


def pattern(parse: Callable[[str], Any], schema: Schema = SOME_TEXT) -> Reader:
    """A glob or a route: see `wildcards`."""

    def parse_with_plain_errors(text: str) -> Any:
        try:
            return parse(text)
        except BadValue as error:
            raise BadValue(wildcards.plain(error.message), wildcards.plain(error.hint)) from error

    return parsed(parse_with_plain_errors, schema, wildcards.expand)


def duration(text: str) -> float:
    found = _DURATION.fullmatch(text.strip().lower())
    if found and not found[2]:
        raise BadValue(
            f"The duration {found[1]} has no unit.",
            f"Write {found[1]}s for seconds, or {found[1]}ms.",
        )
    if not found or found[2] not in _UNITS:
        raise BadValue(
            f"{quoted(text)} is not a duration.",
            "Write a number and a unit: 500ms, 1.5s or 2 minutes.",
        )
    seconds = float(found[1]) * _UNITS[found[2]]
    if seconds > LONGEST_DURATION:
        raise BadValue(f"{quoted(text)} is over the limit of 7 days.", "Choose a shorter duration.")
    return seconds


def spoken(seconds: float) -> str:
    return f"{seconds * 1000:g}ms" if seconds < 1 else f"{seconds:g}s"


def size(text: str) -> Size:
    found = re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", text, re.ASCII)
    if not found:
        raise BadValue(
            f"{quoted(text)} is not a size.", "Write columns, x and rows, such as 80x24."
        )
    chosen = Size(int(found[1]), int(found[2]))
    if not (2 <= chosen.columns <= LARGEST_SIZE.columns and 1 <= chosen.rows <= LARGEST_SIZE.rows):
        raise BadValue(
            f"A terminal cannot be {text}.", "Choose a size from 2x1 to the limit of 1000x1000."
        )
    return chosen


def whole_number(what: str, lowest: int, highest: int) -> Reader:
    def parse(text: str) -> int:
        is_number = re.fullmatch(r"\s*\d{1,18}\s*", text, re.ASCII)
        if not is_number or not lowest <= int(text) <= highest:
            raise BadValue(
                f"{quoted(text)} is not {what}.",
                f"Write a whole number from {lowest} to {highest}.",
            )
        return int(text)

    schema = {"type": ["integer", "string"], "minimum": lowest, "pattern": HAS_A_VARIABLE}
    return parsed(parse, schema)


def word(*choices: str) -> Reader:
    def parse(text: str) -> str:
        if text.lower() not in choices:
            hint = did_you_mean(text, choices, f"Write one of: {', '.join(choices)}.")
            raise BadValue(f"{quoted(text)} is not allowed here.", hint)
        return text.lower()

    either = [{"enum": list(choices)}, {"pattern": HAS_A_VARIABLE}]
    return parsed(parse, {"type": "string", "anyOf": either})


def signal_number(text: str) -> int:
    name = text.strip().upper().removeprefix("SIG")
    members = signal.Signals.__members__
    known = {each.removeprefix("SIG"): int(number) for each, number in members.items()}
    known.setdefault("KILL", 9)  # what the `kill` step reports on Windows too
    if name in known:
        return known[name]
    if name in map(str, known.values()):
        return int(name)
    if re.fullmatch(_SIGNALS_SOMEWHERE, name):
        raise NotOnThisPlatform(
            f"This system has no signal {name}.",
            'Say where the scenario can run, as in "platforms: [linux, macos]".',
        )
    raise BadValue(
        f"{quoted(text)} is not a signal.",
        did_you_mean(name, known, "Write a name such as TERM or INT."),
    )


def system_text(text: str) -> str:
    """For a path, an argument or an environment value."""
    if "\0" in text:
        raise BadValue(
            "This value holds a NUL character, which the system cannot pass on.",
            'Remove the "\\0".',
        )
    return text


def path(text: str) -> str:
    if not text:
        raise BadValue("The path is empty.", "Name a file.")
    return system_text(text)


def hexadecimal(text: str) -> bytes:
    try:
        data = bytes.fromhex(re.sub(r"0[xX]|\\x|[,:]", " ", text))
    except ValueError:
        data = b""
    if not data:
        raise BadValue(
            f"{quoted(text)} is not hexadecimal bytes.",
            "Write two digits for each byte, such as: ff 00 1b",
        )
    return data


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _environment_name(text: str) -> str:
    if not re.search(_ENVIRONMENT_NAME, text) or re.search(r"[$,*]", text):
        raise BadValue(
            f"{quoted(text)} is not the name of an environment variable.",
            "Write each name in full and without $, as in:  unset: [NO_COLOR, LANG]",
        )
    return text


FLAG = Reader({"type": "boolean"}, lambda raw, _: raw)
NAME = parsed(str)
TEXT = parsed(str, ANY_TEXT)
TYPED = annotated(parsed(str), role="typed")
TYPED_OR_NOTHING = annotated(TEXT, role="typed")
HEX = parsed(hexadecimal)
PATH = annotated(parsed(path), role="path")
SIGNAL = parsed(signal_number)
DURATION = parsed(
    duration, {"type": "string", "pattern": rf"^\s*[0-9.]+\s*[A-Za-z]+\s*$|{HAS_A_VARIABLE}"}
)
SIZE = parsed(
    size, {"type": "string", "pattern": rf"^\s*[0-9]+\s*[xX×]\s*[0-9]+\s*$|{HAS_A_VARIABLE}"}
)
COORDINATE = whole_number("a row or column", 1, max(LARGEST_SIZE))
ENVIRONMENT = named(parsed(system_text, ANY_TEXT | {"role": "environment"}), _ENVIRONMENT_NAME)
ENVIRONMENT_NAMES = list_of(parsed(_environment_name))
VARIABLES = named(TEXT, VARIABLE_NAME)


TIMES = whole_number("a count", 1, 1000)


def is_text(data: bytes) -> bool:
    return data.decode(errors="replace").encode() == data
