"""What a step looks for."""

import re
from typing import Literal, NamedTuple

FORBIDDEN_IN_XML = "[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"
_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t", "\x1b": "\\e", "\x07": "\\a"}
# These read a pattern's text, and err on the side of "yes".
_ESCAPE_OR_CLASS = re.compile(r"\\[^bBZz]|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?(?:P<\w+>|:)", re.DOTALL)
_MAY_GROW = re.compile(r"[*+?|$]|\{\d*,|\\[bBZz]")
_MAY_CROSS_LINES = re.compile(r"\n|\\[nsWDxuUN0Zz]|\[\^|\(\?[a-z]*s|\\[tab]-")
_MAY_RUN_OVER_ANY_TEXT = re.compile(
    r"\(\?[a-z]*s.*[*+]|\[(?:\^|\\[sSwWdD]\\[SsWwDd])[^\]]*\][*+]|\\n.*\)[*+]", re.DOTALL
)


class Matcher(NamedTuple):
    kind: Literal["text", "regex", "bytes", "hex", "equals", "empty", "not empty"]
    text: str = ""
    data: bytes = b""
    pattern: re.Pattern[str] | None = None

    def __str__(self) -> str:
        if self.kind in ("empty", "not empty"):
            return "nothing" if self.kind == "empty" else "something"
        if self.kind == "regex":
            return f"text that matches /{visible(self.text)}/"
        if self.kind == "hex":
            return f"the bytes {self.data.hex(' ')}"
        return f"the bytes {quoted(self.text)}" if self.kind == "bytes" else quoted(self.text)

    @property
    def mismatch(self) -> str:
        """What to say of a whole file or stream that does not match."""
        if self.kind in ("empty", "not empty"):
            return "is not empty" if self.kind == "empty" else "is empty"
        return f"is not {self}" if self.kind == "equals" else f"does not hold {self}"

    @property
    def may_grow(self) -> bool:
        """Whether more output could change a match that has already been found."""
        return self.pattern is not None and bool(
            _MAY_GROW.search(_ESCAPE_OR_CLASS.sub("x", self.text))
        )

    @property
    def may_cross_lines(self) -> bool:
        return bool(_MAY_CROSS_LINES.search(self.text))

    @property
    def may_run_over_any_text(self) -> bool:
        return bool(_MAY_RUN_OVER_ANY_TEXT.search(self.text))

    def captures_in(self, text: str) -> dict[str, str] | None:
        """Match a short, whole text, such as a title. None when it does not match."""
        if self.pattern:
            found = search_lines(self.pattern, text)
            return found.groupdict("") if found else None
        if self.kind in ("bytes", "hex"):
            return {} if self.data in text.encode(errors="replace") else None
        return {} if (self.text == text if self.kind == "equals" else self.text in text) else None


def search_lines(pattern: re.Pattern[str], text: str, start: int = 0) -> re.Match[str] | None:
    """Python sees one more, empty line after the last newline. `^$` must not be satisfied by it."""
    found = pattern.search(text, start)
    return None if found and found.start() == len(text) and text.endswith("\n") else found


def visible(text: str) -> str:
    """Control and invisible characters, spelt as YAML's escapes."""
    if text.isprintable():
        return text
    return "".join(
        each if each.isprintable() else _ESCAPES.get(each) or ascii(each)[1:-1] for each in text
    )


def quoted(text: str) -> str:
    return f'"{visible(text)}"'


def single_quoted(text: str) -> str:
    """As YAML spells a text in which nothing is an escape."""
    return "'" + text.replace("'", "''") + "'"
