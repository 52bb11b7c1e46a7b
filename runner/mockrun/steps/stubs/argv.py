"""`argv`: a call's arguments one by one, so that a value that was split in two is noticed."""

import re
from collections.abc import Sequence
from typing import Any

from mockrun.checks import matchers
from mockrun.checks.check import Check
from mockrun.checks.content import Value
from mockrun.checks.judging import Judge
from mockrun.checks.misses import Miss, plural
from mockrun.checks.reading import CHECK
from mockrun.language.fields import TEXT_TYPES, Reader, Values, field, list_of
from mockrun.language.values import encoded
from mockrun.model.variables import expand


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


_SCHEMA = {key: value for key, value in CHECK.schema.items() if key not in ("minLength", "items")}
_SCHEMA |= {"name": "argument", "type": ["object", *TEXT_TYPES], "is_scalar_too": True}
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
