"""One thing to look for: a text, a pattern or bytes."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from mockrun.model.quoting import quoted, visible

# These read a pattern's text, and err on the side of "yes".
_ESCAPE_OR_CLASS = r"(?s)\\[^bBZz]|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?(?:P<\w+>|:)"
_MAY_GROW = r"[*+?|$]|\{\d*,|\\[bBZz]"
_MAY_CROSS_LINES = r"\n|\\[nsWDxuUN0Zz]|\[\^|\(\?[a-z]*s|\\[tab]-"
_MAY_RUN_OVER_ANY_TEXT = (
    r"(?s)\(\?[a-z]*s.*[*+]|\[(?:\^|\\[sSwWdD]\\[SsWwDd])[^\]]*\][*+]|\\n.*\)[*+]"
)


class Span(NamedTuple):
    start: int
    end: int
    captures: dict[str, str]


class Matcher(NamedTuple):
    kind: Literal["text", "like", "regex", "bytes", "hex", "equals"]
    text: str = ""  # with line endings as the text view shows them
    data: bytes = b""  # for bytes and hex
    pattern: re.Pattern[str] | None = None  # where comparing characters is not enough
    ignores_case: bool = False
    has_cr: bool = False  # as it was written
    pieces: tuple[str, ...] = ()  # of a `like`: the texts around its stars
    is_filled: bool = False  # each of those stars stands for more than blanks

    def __str__(self) -> str:
        if self.kind == "hex":
            return f"the bytes {self.data.hex(' ')}"
        if self.kind == "bytes":
            return f"the bytes {quoted(self.text)}"
        case = " (in any letter case)" if self.ignores_case else ""
        if self.kind == "regex":
            return f"text that matches /{visible(self.text)}/{case}"
        if self.kind == "like":
            return f"text like {quoted(self.text)}{case}"
        return quoted(self.text) + case

    def ignoring_case(self) -> "Matcher":
        if self.data:
            return self
        if self.kind == "equals":
            return self._replace(ignores_case=True)
        source = self.pattern.pattern if self.pattern else re.escape(self.text)
        pattern = re.compile(source, re.MULTILINE | re.IGNORECASE)
        return self._replace(pattern=pattern, ignores_case=True)

    def with_its_ends(self, is_whole: bool = False) -> re.Pattern[str]:
        """For a text or a `like`, where a star at either end counts too.

        With `is_whole`, only blank space may follow it.
        """
        first, *others = (re.escape(piece) for piece in self.pieces or [self.text])
        star = r"[^\S\n]*+\S.*" if self.is_filled else ".*"
        end = r"(?=\s*\Z)" if is_whole else ""
        if self.kind == "text" and self.pattern and not self.ignores_case:
            return re.compile(self.pattern.pattern + end, re.MULTILINE)
        if others:
            others[-1] += end
        # Each piece takes its first place for good, so that many stars cost no more than one.
        rest = [f"(?>{star}?{piece})" for piece in others]
        if others and not self.pieces[-1]:
            rest[-1] = star + end
        source = first + ("".join(rest) or end)
        return re.compile(source, re.MULTILINE | (re.IGNORECASE if self.ignores_case else 0))

    def lines(self) -> list["Matcher"]:
        """A `like` for each line of a text or a `like`, from the first letter on."""
        text = "\0".join(self.pieces or [self.text]).lstrip()  # no text holds a NUL
        return [
            self._replace(kind="like", pieces=tuple(line.split("\0"))) for line in text.split("\n")
        ]

    @property
    def may_grow(self) -> bool:
        """Whether more output could change a match that has already been found."""
        if self.kind != "regex":
            return False
        return bool(re.search(_MAY_GROW, re.sub(_ESCAPE_OR_CLASS, "x", self.text)))

    @property
    def may_cross_lines(self) -> bool:
        if self.kind != "regex":
            return "\n" in self.text
        return bool(re.search(_MAY_CROSS_LINES, self.text))

    @property
    def may_be_any_length(self) -> bool:
        """Whether a match could be longer than the text that is held at once."""
        if self.kind != "regex":
            return self.kind == "like" and "*" in self.text.strip("*")
        if self.may_cross_lines:
            return bool(re.search(_MAY_RUN_OVER_ANY_TEXT, self.text))
        return self.may_grow

    def is_all_of(self, text: str) -> bool:
        if self.ignores_case:
            return text.casefold() == self.text.casefold()
        return text == self.text

    def spans(self, text: str, start: int = 0) -> Iterator[Span]:
        """Each match from `start` on. No two overlap."""
        if self.pattern:
            for found in self.pattern.finditer(text, start):
                # Python sees one more, empty line after the last newline. `^$` must not match it.
                if found.start() < len(text) or not text.endswith("\n"):
                    yield Span(found.start(), found.end(), found.groupdict(""))
            return
        while (start := text.find(self.text, start)) >= 0:
            yield Span(start, start + len(self.text), {})
            start += len(self.text)


def fits_around(pieces: Sequence[str], text: str) -> bool:
    """Whether the text is these pieces in order, with anything between them."""
    if len(pieces) == 1:
        return text == pieces[0]
    first, *middle, last = pieces
    position, end = len(first), len(text) - len(last)
    if position > end or not text.startswith(first) or not text.endswith(last):
        return False
    for piece in middle:  # the earliest place leaves the most room for the rest
        position = text.find(piece, position, end)
        if position < 0:
            return False
        position += len(piece)
    return True
