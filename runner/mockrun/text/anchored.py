"""Looking for a matcher at the start of a stream, where only blank space may come before it."""

import os
import re

from mockrun.text.matcher import Matcher
from mockrun.text.search import REGEX_REACH, Position, Search, StreamMatch
from mockrun.text.text_view import as_text

_MOST_BLANKS_KEPT = 1024  # beyond those that the matcher may ask for
_PLAIN_START = re.compile(r"\^?((?:[\w ,:;=-](?![*?{]))*)")


class AnchoredSearch(Search):
    def __init__(self, matcher: Matcher, start: Position) -> None:
        self._lines = matcher.lines()
        if not matcher.data and matcher.kind != "regex":
            matcher = matcher._replace(pattern=matcher.with_its_ends())
        super().__init__(matcher, start)

    def feed(self, data: bytes, begins_line: bool = False) -> None:
        if self.is_refuted:
            self.end = Position(self.end.offset + len(data))
        else:
            super().feed(data, begins_line)

    def _worth_reading(self, data: bytes) -> bytes:
        return data

    def result(self, thorough: bool, complete: bool = False) -> StreamMatch | None:
        if not self.is_refuted:
            self._unscanned = 0
            self._found = self._next_bytes() if self.matcher.data else self._next_text(complete)
        return self._found

    def _next_bytes(self) -> StreamMatch | None:
        wanted = self.matcher.data
        data = b"".join(block.data for block in self._blocks)
        start = data.find(wanted)
        if start < 0:  # its beginning may be here already
            places = range(max(len(data) - len(wanted), 0), len(data) + 1)
            start = next(place for place in places if wanted.startswith(data[place:]))
        self.is_refuted = bool(self.passed.view.read(data[:start])[0].strip())
        if self.is_refuted or (wanted not in data and as_text(data).strip()):
            return None
        return self._exact_bytes()

    def _next_text(self, complete: bool) -> StreamMatch | None:
        assert self.matcher.pattern
        text = self._joined() + self.end.view.rest
        inked = text.lstrip()
        before = self.passed.previous
        found = self._first_match(self.matcher.pattern, before + text, len(before))
        if found is None:
            self.is_refuted = not self._may_begin(inked)
            if not inked:
                self._keep(characters=len(self.matcher.text) + _MOST_BLANKS_KEPT, size=0)
            return None
        start, end = found[0] - len(before), found[1] - len(before)
        self.is_refuted = bool(text[:start].strip())
        if self.matcher.kind == "equals":
            self.is_refuted |= end < len(text)
            if not complete:
                return None
        if self.is_refuted:
            return None
        may_grow = self.matcher.may_grow or self.matcher.pieces[-1:] == ("",)
        is_line_over = "\n" in text[end:]
        if self.matcher.kind == "regex" and self.matcher.may_cross_lines:
            is_line_over = False
        settled = is_line_over or not may_grow
        return StreamMatch(self._after_characters(end), found[2], settled, text[start:end])

    def _may_begin(self, text: str) -> bool:
        """Whether more output could turn this into a match."""
        if len(text) > max(REGEX_REACH, len(self.matcher.text)):
            return False
        text = re.sub(r"_?\x08?\Z", "", text, count=1)  # it may yet be overstruck
        if self.matcher.kind == "regex":
            if "\n" in text and not self.matcher.may_cross_lines:
                return False
            plain = _PLAIN_START.match(self.matcher.text)
            assert plain
            return "|" in self.matcher.text or self._agree(plain[1].lstrip(), text)
        *ended, last = text.split("\n")
        if len(ended) >= len(self._lines):
            return False
        for line, wanted in zip(ended, self._lines, strict=False):
            if not wanted.with_its_ends(is_whole=True).match(line):
                return False
        first, *after_stars = self._lines[len(ended)].pieces
        return self._agree(first, last) and (bool(after_stars) or len(last) <= len(first))

    def _agree(self, one: str, other: str) -> bool:
        """As far as both go."""
        if self.matcher.ignores_case:
            one, other = one.casefold(), other.casefold()
        return os.path.commonprefix([one, other]) in (one, other)
