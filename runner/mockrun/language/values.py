"""Reading a field's value: variables are put in, and the text becomes what the step needs."""

import re
import signal
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from mockrun.language.table import Field, Values
from mockrun.model.problem import BadValue, did_you_mean
from mockrun.model.scenario import Size
from mockrun.model.variables import expand
from mockrun.vt.matcher import quoted

LARGEST_SIZE = Size(1000, 1000)
LONGEST_DURATION = 7 * 24 * 3600
_DURATION = re.compile(r"(\d+(?:\.\d*)?|\.\d+)\s*([a-z]*)", re.ASCII)
_UNITS = {
    **dict.fromkeys(("ms", "msec", "millisecond", "milliseconds"), 0.001),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hr", "hour", "hours"), 3600.0),
}

# A scenario that is skipped here may name the signals of its own platform.
_SIGNALS_SOMEWHERE = re.compile(
    "HUP|QUIT|TRAP|BUS|USR[12]|PIPE|ALRM|CHLD|CONT|STOP|TSTP|TTIN|TTOU|URG|XCPU|XFSZ|VTALRM|PROF|WINCH|IO|SYS|IOT"
    "|CLD|POLL|PWR|STKFLT|RTMIN|RTMAX|EMT|INFO|[1-9]|[12][0-9]|3[01]"
)

Value = TypeVar("Value")


class NotOnThisPlatform(BadValue):
    """No fault in a scenario that is skipped."""


def parsed(parse: Callable[[str], Value]) -> Field:
    return Field(lambda raw, values: parse(expand(str(raw), values)))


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


def whole_number(what: str, lowest: int, highest: int) -> Field:
    def parse(text: str) -> int:
        if not (re.fullmatch(r"\s*\d{1,18}\s*", text, re.ASCII) and lowest <= int(text) <= highest):
            raise BadValue(
                f"{quoted(text)} is not {what}.",
                f"Write a whole number from {lowest} to {highest}.",
            )
        return int(text)

    return parsed(parse)


def word(*choices: str) -> Field:
    def parse(text: str) -> str:
        if text.lower() not in choices:
            listed = ", ".join(choices)
            raise BadValue(
                f"{quoted(text)} is not allowed here.",
                did_you_mean(text, choices, f"Write one of: {listed}."),
            )
        return text.lower()

    return parsed(parse)


def signal_number(text: str) -> int:
    name = text.strip().upper().removeprefix("SIG")
    known = {
        each.removeprefix("SIG"): int(number) for each, number in signal.Signals.__members__.items()
    }
    known.setdefault("KILL", 9)  # what the `kill` step reports on Windows too
    if name in known:
        return known[name]
    if name in map(str, known.values()):
        return int(name)
    if _SIGNALS_SOMEWHERE.fullmatch(name):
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


def each_of(parse: Callable[[str], Any]) -> Field:
    return Field(
        lambda raw, values: [
            parse(expand(item, values)) for item in ([raw] if isinstance(raw, str) else raw)
        ]
    )


def environment(raw: dict[str, str], values: Values) -> dict[str, str]:
    return {name: system_text(expand(value, values)) for name, value in raw.items()}


Text = Annotated[str, parsed(str)]
Path = Annotated[str, parsed(path)]
OptionalPath = Annotated[str | None, parsed(path)]
Flag = Annotated[bool, Field(lambda raw, _: raw)]
OptionalFlag = Annotated[bool | None, Field(lambda raw, _: raw)]
Duration = Annotated[float, parsed(duration)]
Environment = Annotated[dict[str, str] | None, Field(environment)]
ExitCode = Annotated[int, whole_number("an exit status", 0, 2**32 - 1)]
COORDINATE = whole_number("a row or column", 1, max(LARGEST_SIZE))
Coordinate = Annotated[int | None, COORDINATE]
PID = whole_number("a process ID", 0, 2**32 - 1)
