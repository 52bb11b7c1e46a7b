"""Reading the fields that name one thing to look for."""

import re
import warnings
from typing import Any

from mockrun.language import values
from mockrun.language.fields import TEXT_TYPES, Reader, Values, annotated, field, inside, mapping
from mockrun.model.problem import BadValue
from mockrun.model.variables import expand
from mockrun.text.matcher import Matcher
from mockrun.text.text_view import as_text, normalize


def _something(text: str) -> str:
    if not text:
        raise BadValue(
            "There is nothing to look for, so this check could never fail.",
            "Write the text that you expect.",
        )
    return text


def _readable(text: str) -> str:
    if unseen := re.search("[\x00\x07\x0e\x0f\x1b]", text):
        raise BadValue(
            "Text is matched as a person reads it, so it never holds the control code "
            f"{ord(unseen.group()):#04x}.",
            'Use "bytes" to look for escape sequences, as in:  {bytes: "\\e[0m"}',
        )
    return text


def text_matcher(text: str) -> Matcher:
    shown = normalize(_readable(_something(text)))
    if text.startswith("\r") and text.lstrip("\r")[:1] not in ("", "\n"):
        # At the start of a line a CR shows as nothing, and elsewhere as a newline.
        return Matcher("text", shown, pattern=regex("^" + re.escape(shown[1:])))
    return Matcher("text", shown)


def equals_matcher(text: str) -> Matcher:
    shown = as_text(values.encoded(_readable(text)))
    return Matcher("equals", shown, has_cr="\r" in text)


def _bytes(text: str) -> Matcher:
    if not _something(text).isascii():
        raise BadValue(
            '"bytes" takes only ASCII.', 'Use "hex" for other bytes, or "text" for readable text.'
        )
    return Matcher("bytes", text, text.encode())


def _hex(text: str) -> Matcher:
    return Matcher("hex", text, values.hexadecimal(_something(text)))


def _like(raw: Any, known: Values) -> Matcher:
    """A * in the value of a variable is only a *."""
    pieces = [normalize(_readable(expand(piece, known))) for piece in raw.split("*")]
    if not any(pieces):
        raise BadValue(
            "A * alone is like any text, so this check could never fail.",
            "Write some of the text that you expect.",
        )
    # A star at either end adds nothing to a search.
    pattern = Matcher("like", pieces=tuple(filter(None, pieces))).with_its_ends()
    return Matcher("like", "*".join(pieces), pattern=pattern, pieces=tuple(pieces))


def filled(like: Matcher | None) -> Matcher:
    if like is None or len(like.pieces) < 2:
        raise BadValue('"filled" has no * to work on here.', 'It goes with a "like" that has one.')
    like = like._replace(is_filled=True)
    return like._replace(pattern=like.with_its_ends())


def _mask(
    pattern: re.Pattern[str] | None = field(
        Reader(values.SOME_TEXT, lambda raw, known: regex(expand(raw, known, re.escape))),
        "A regular expression for the part.",
        r"\d+ ms",
        key="regex",
    ),
    like: Matcher | None = field(
        Reader(values.SOME_TEXT, _like), "A text with one *, which is the part.", "Job * done"
    ),
) -> re.Pattern[str]:
    if like is None:
        assert pattern
        return pattern
    if len(like.pieces) != 2:
        raise BadValue('In a mask, "like" has one *.', "Write one mask for each part that changes.")
    return mask_between(*like.pieces)


def mask_between(before: str, after: str) -> re.Pattern[str]:
    """An empty side is that end of the line."""
    start = f"(?<={re.escape(before)})" if before else "^"
    return regex(f"{start}.*?(?={re.escape(after)})" if after else f"{start}.*")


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


def _regex(raw: Any, known: Values) -> Matcher:
    text = _something(expand(raw, known, re.escape))
    return Matcher("regex", text, pattern=regex(text))


def refuse_an_idle_regex(matcher: Matcher | None) -> None:
    pattern = matcher.pattern if matcher else None
    if pattern is None or pattern.groupindex:
        return
    if all(pattern.search(probe) for probe in ("", "\x01", "a", " ")):
        with inside("regex"):
            raise BadValue(
                "This regex also matches no text at all, so this check could never fail.",
                'Ask for at least one character, for example with "+" in place of "*".',
            )


def capture_names(raw: str) -> list[str]:
    return re.findall(r"(?<!\\)(?:\\\\)*\(\?P<(\w+)>", raw)


_LITERAL = Reader(values.SOME_TEXT, lambda raw, known: text_matcher(expand(raw, known)))
LITERAL = annotated(_LITERAL, role="matched")
MASK = mapping(_mask, short=True, needs_one_of=("regex", "like"), exclusive=[("regex", "like")])

TEXT = field(
    LITERAL,
    "This text, as a person would read it: without escape sequences. "
    "The echo of what was typed counts only on the screen.",
    "Welcome",
)
LIKE = field(
    annotated(Reader(values.SOME_TEXT, _like), role="matched"),
    "As text, but * is any run of characters within a line.",
    "Order * placed",
)
REGEX = field(
    annotated(Reader(values.SOME_TEXT, _regex), role="regex"),
    "A Python regular expression on the same text. A named group becomes a variable.",
    r"port (?P<port>\d+)",
)
BYTES = field(
    annotated(values.parsed(_bytes), role="bytes"),
    "These exact bytes, in ASCII with YAML's escapes.",
    "\x1b[0m",
)
HEX = field(values.parsed(_hex), "These exact bytes, in hexadecimal.", "1b 5b 41")
EQUALS = annotated(values.parsed(equals_matcher, {"type": TEXT_TYPES}), role="matched")
IGNORE_CASE = field(values.FLAG, "Capital and small letters count as the same.", True)
FILLED = field(values.FLAG, 'Each * of "like" must stand for something, not only blanks.', True)
