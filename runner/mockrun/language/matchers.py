"""Reading a matcher's fields."""

import re
import warnings
from typing import Annotated, Any

from mockrun.language.table import Field, OneOf, Values
from mockrun.language.values import hexadecimal
from mockrun.model.problem import BadValue
from mockrun.model.variables import expand
from mockrun.vt.matcher import Matcher
from mockrun.vt.text_view import normalize

FIELDS = ("text", "regex", "bytes", "hex", "equals", "empty")


def read_matcher(field: str, raw: Any, values: Values) -> Matcher:
    if field == "empty":
        return Matcher("empty" if raw else "not empty")
    text = expand(raw, values, re.escape if field == "regex" else str)
    if not text:
        raise BadValue(
            "There is nothing to look for, so this check could never fail.",
            "Write the text that you expect.",
        )
    if field == "regex":
        return Matcher("regex", text, pattern=_matching_something(text))
    if field == "hex":
        return Matcher("hex", text, hexadecimal(text))
    if field == "bytes":
        if not text.isascii():
            raise BadValue(
                '"bytes" takes only ASCII.',
                'Use "hex" for other bytes, or "text" for readable text.',
            )
        return Matcher("bytes", text, text.encode())
    if unseen := re.search("[\x00\x07\x0e\x0f\x1b]", text):
        raise BadValue(
            f"Text is matched as a person reads it, so it never holds the control code {ord(unseen.group()):#04x}.",
            'Use "bytes" to look for escape sequences, as in:  {bytes: "\\e[0m"}',
        )
    return Matcher("equals" if field == "equals" else "text", normalize(text))


def regex(text: str) -> re.Pattern[str]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return re.compile(text, re.MULTILINE)
    except (re.error, OverflowError, RecursionError) as error:
        raise BadValue(
            f"This regex is not valid: {error}.",
            'To look for these very characters, use "text" in place of "regex".',
        ) from error


def _matching_something(text: str) -> re.Pattern[str]:
    pattern = regex(text)
    if not pattern.groupindex and all(pattern.search(probe) for probe in ("", "\x01", "a", " ")):
        raise BadValue(
            "This regex also matches no text at all, so this check could never fail.",
            'Ask for at least one character, for example with "+" in place of "*".',
        )
    return pattern


def capture_names(raw: str) -> list[str]:
    return re.findall(r"(?<!\\)(?:\\\\)*\(\?P<(\w+)>", raw)


def _nested(raw: Any, values: Values) -> Matcher:
    ((field, value),) = raw.items()
    return read_matcher(field, value, values)


Wanted = Annotated[Matcher, OneOf(FIELDS, read_matcher)]
OptionalWanted = Annotated[Matcher | None, OneOf(FIELDS, read_matcher)]
NestedMatcher = Annotated[Matcher | None, Field(_nested)]
