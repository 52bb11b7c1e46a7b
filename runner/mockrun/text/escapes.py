"""Reading the escapes of JSON, shells, string literals, URLs and HTML, and the way back."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

Span = tuple[int, int]

_HEX = "[0-9a-fA-F]"
_LETTERS = dict(zip("abefnrtvE", "\a\b\x1b\f\n\r\t\v\x1b", strict=True))


class Escapes(NamedTuple):
    pattern: str  # of one escape, with no group
    meaning: Callable[[str], str]


class Reading:
    """A text with one kind of escapes read, which knows where each character came from."""

    def __init__(self, escaped: str, escapes: Escapes) -> None:
        self._pieces = re.split(f"({escapes.pattern})", escaped)  # every second is an escape
        self.meanings = {each: escapes.meaning(each) for each in set(self._pieces[1::2])}

    @cached_property
    def _read(self) -> list[str]:
        pieces = self._pieces.copy()
        pieces[1::2] = map(self.meanings.__getitem__, pieces[1::2])
        return pieces

    @property
    def text(self) -> str:
        return "".join(self._read)

    @cached_property
    def _starts(self) -> tuple[list[int], list[int]]:
        """Of each piece: as it is read, and as it was written."""
        read = accumulate(map(len, self._read), initial=0)
        written = accumulate(map(len, self._pieces), initial=0)
        return list(read), list(written)

    def origin(self, span: Span) -> Span:
        start, end = span
        read, written = self._starts
        first = bisect_right(read, start) - 1
        last = bisect_left(read, end) - 1
        return (
            written[first] if first % 2 else written[first] + start - read[first],
            written[last + 1] if last % 2 else written[last] + end - read[last],
        )


def _utf8_in_hex(lead: str) -> str:
    """One character, with `lead` before each of its bytes."""
    return rf"{lead}(?:[c-fC-F]{_HEX}(?:{lead}[89abAB]{_HEX}){{1,3}}|{_HEX}{{2}})"


def _character(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")  # as in Python's "\xe4"


def _after_a_backslash(escape: str) -> str:
    kind = escape[1]
    if escape[0] == "'":
        return "'"
    if len(escape) == 2:
        return _LETTERS.get(kind, kind)
    if kind == "x":
        return _character(bytes.fromhex(escape.replace("\\x", "")))
    if kind.isdigit():
        return _character(bytes(int(number, 8) for number in escape.split("\\")[1:]))
    digits = re.sub(r"[\\uU{}]", "", escape)
    if escape.count("\\") == 2:
        return bytes.fromhex(digits).decode("utf-16-be", "replace")
    return chr(min(int(digits, 16), 0x10FFFF))


def _after_a_percent(escape: str) -> str:
    return _character(bytes.fromhex(escape.replace("%", "")))


def _entity(escape: str) -> str:
    import html

    return html.unescape(escape)


_UNICODE = rf"\\u(?:[dD][89abAB]{_HEX}{{2}}\\u)?{_HEX}{{4}}"
JSON = Escapes(rf'{_UNICODE}|\\["\\/bfnrt]', _after_a_backslash)
BACKSLASHES = Escapes(
    "|".join(
        [
            _UNICODE,
            rf"\\U{_HEX}{{8}}|\\u\{{{_HEX}{{1,6}}\}}",
            _utf8_in_hex(r"\\x"),
            r"\\3[0-7]{2}(?:\\2[0-7]{2}){1,3}|\\[0-3][0-7]{2}",
            r"\\[\W_abefnrtvE]",
            r"""'\\''|'"'"'""",  # a shell's two ways to put a quote between single quotes
        ]
    ),
    _after_a_backslash,
)
PERCENTS = Escapes(_utf8_in_hex("%"), _after_a_percent)
ENTITIES = Escapes(r"&#?\w{1,16};", _entity)
