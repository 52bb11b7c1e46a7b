"""The exit statuses that a step accepts."""

import re
from typing import Any, NamedTuple

from mockrun.language import values
from mockrun.language.fields import Reader, Values, list_of
from mockrun.model.problem import BadValue, did_you_mean
from mockrun.model.quoting import quoted
from mockrun.model.scenario import CRASHES

_HIGHEST = 2**32 - 1  # on Windows


class ExitSet(NamedTuple):
    codes: tuple[int, ...] = ()
    words: tuple[str, ...] = ()  # nonzero or any

    def allows(self, code: int | None) -> bool:
        """`code` is None for a program that a signal ended, which is never allowed."""
        if code is None:
            return False
        return code in self.codes or "any" in self.words or ("nonzero" in self.words and code != 0)

    def __str__(self) -> str:
        phrases = {"any": "an ordinary exit", "nonzero": "a status other than 0"}
        choices = [phrases[word] for word in self.words]
        if self.codes:
            choices.append("status " + " or ".join(map(str, self.codes)))
        return " or ".join(choices)


SUCCESS = ExitSet((0,))


def _status(text: str) -> int | str:
    word = re.sub(r"[\s_-]", "", text.lower())
    if word in ("nonzero", "any"):
        return word
    if not re.fullmatch(r"\s*\d{1,10}\s*", text, re.ASCII) or int(text) > _HIGHEST:
        raise BadValue(
            f"{quoted(text)} is not an exit status.",
            "Write a whole number, a list such as [1, 2], nonzero or any.",
        )
    return int(text)


_STATUS = {
    "type": ["integer", "string"],
    "minimum": 0,
    "pattern": rf"^([Nn]on[-_ ]?[Zz]ero|NONZERO|[Aa]ny|ANY)$|{values.HAS_A_VARIABLE}",
}
_STATUSES = list_of(values.parsed(_status, _STATUS), may_be_empty=False)


def _read(raw: Any, known: Values) -> ExitSet:
    statuses = _STATUSES.read(raw, known)
    codes = tuple(each for each in statuses if isinstance(each, int))
    words = tuple(each for each in statuses if isinstance(each, str))
    return ExitSet(codes, words)


EXIT_SET = Reader(
    _STATUS | {"type": ["integer", "string", "array"], "items": _STATUS, "minItems": 1}, _read
)


def crash_name(text: str) -> str:
    name = text.strip().upper().removeprefix("SIG")
    if name not in CRASHES:
        hint = did_you_mean(name, CRASHES, f"Write one of {', '.join(CRASHES)}.")
        raise BadValue(f"{quoted(text)} is not the signal of a crash.", hint)
    return name


CRASH = values.parsed(crash_name)
