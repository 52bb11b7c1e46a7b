"""Looking for a matcher in a stream, in linear time and bounded memory, however the stream is split."""

import re
from bisect import bisect_left
from collections import deque
from typing import NamedTuple

from mockrun.vt.matcher import Matcher, search_lines
from mockrun.vt.text_view import TextView, is_plain

REGEX_REACH = 2 << 20  # characters; a regex match is sure to be found if it is no longer than this
_ALWAYS_RESCAN = 8192


class Position(NamedTuple):
    """A place in the stream. The byte view and the text view share it."""

    offset: int = 0
    view: TextView = TextView()
    previous: str = ""  # the character before it, so that `^` means the start of a line


class StreamMatch(NamedTuple):
    end: Position
    captures: dict[str, str]
    settled: bool  # no further output could change it


class _Block(NamedTuple):
    start: Position
    data: bytes
    text: str

    def after(self, size: int) -> Position:
        text, view = self.start.view.read(self.data[:size])
        return Position(self.start.offset + size, view, text[-1:] or self.start.previous)

    def after_characters(self, count: int) -> Position:
        """The first place by which `count` characters of this block have been shown."""
        view, data = self.start.view, self.data
        shown = self.text[:count]
        if not view.unfinished and not view.after_cr and not shown.endswith("\n"):
            as_printed = shown.replace("\n", "\r\n").encode()
            if shown and data.startswith(as_printed):
                return Position(self.start.offset + len(as_printed), view, shown[-1])
        return self.after(
            bisect_left(range(len(data)), count, key=lambda size: len(view.read(data[:size])[0]))
        )


class Search:
    """`feed` it the stream from `start`, and ask for `result` after each block."""

    def __init__(self, matcher: Matcher, start: Position) -> None:
        self.matcher = matcher
        self.end = start  # of what has been fed
        self.may_have_missed = False  # text was dropped that a regex might have needed
        self._blocks: deque[_Block] = deque()
        self._characters = self._bytes = self._unscanned = 0
        self._found: StreamMatch | None = None

    @property
    def passed(self) -> Position:
        """No match can begin before this."""
        return self._blocks[0].start if self._blocks else self.end

    @property
    def is_behind(self) -> bool:
        """Whether `result(thorough=True)` would look at text that has not been looked at."""
        return self._unscanned > 0

    def feed(self, data: bytes, begins_line: bool = False) -> None:
        """`begins_line` lets `^` match here although no newline came before."""
        if begins_line:
            self.end = self.end._replace(previous="\n")
        text, view = self.end.view.read(self._worth_reading(data))
        self._blocks.append(_Block(self.end, data, text))
        self.end = Position(self.end.offset + len(data), view, text[-1:] or self.end.previous)
        self._characters += len(text)
        self._bytes += len(data)
        self._unscanned += len(data)

    def _worth_reading(self, data: bytes) -> bytes:
        """Of plain output that lacks a one-line text, only the ends can be part of a match. That makes floods cheap."""
        wanted = self.matcher.text
        if (
            self.matcher.kind != "text"
            or len(data) < 4 * len(wanted)
            or "\n" in wanted
            or self.end.view.unfinished
        ):
            return data
        if not is_plain(data) or wanted.encode(errors="replace") in data:
            return data
        return data[: len(wanted)] + b"\n" + data[-len(wanted) :]

    def result(self, thorough: bool, complete: bool = False) -> StreamMatch | None:
        """Unless `thorough`, a long regex window is scanned only when it has doubled. `complete`: no more will come."""
        if self.matcher.kind in ("empty", "not empty"):
            return self._emptiness(complete)
        if self.matcher.kind == "equals":
            return self._whole(complete)
        cheap = (
            self.matcher.pattern is None
            or self._bytes < _ALWAYS_RESCAN
            or 2 * self._unscanned >= self._bytes
        )
        if (self._unscanned and (thorough or cheap)) or (complete and not self._found):
            self._unscanned = 0
            if self.matcher.pattern:
                self._found = self._regex(self.matcher.pattern)
            else:
                self._found = self._text() if self.matcher.kind == "text" else self._exact_bytes()
        return self._found

    def _emptiness(self, complete: bool) -> StreamMatch | None:
        self._blocks.clear()
        self._unscanned = 0
        holds = (
            self._bytes > 0 if self.matcher.kind == "not empty" else complete and not self._bytes
        )
        return StreamMatch(self.end, {}, True) if holds else None

    def _whole(self, complete: bool) -> StreamMatch | None:
        self._unscanned = 0
        if self._characters > len(self.matcher.text):
            self._keep(characters=0, size=0)
            self._characters = len(self.matcher.text) + 1
            return None
        return (
            StreamMatch(self.end, {}, True)
            if complete and self._joined() == self.matcher.text
            else None
        )

    def _exact_bytes(self) -> StreamMatch | None:
        wanted = self.matcher.data
        index = b"".join(block.data for block in self._blocks).find(wanted)
        if index < 0:
            self._keep(characters=0, size=len(wanted))
            return None
        end = self.passed.offset + index + len(wanted)
        block = next(block for block in self._blocks if end <= block.start.offset + len(block.data))
        return StreamMatch(block.after(end - block.start.offset), {}, True)

    def _text(self) -> StreamMatch | None:
        wanted = self.matcher.text
        index = self._joined().find(wanted)
        if index < 0:
            self._keep(characters=len(wanted), size=0)
            return None
        return StreamMatch(self._after_characters(index + len(wanted)), {}, True)

    def _regex(self, pattern: re.Pattern[str]) -> StreamMatch | None:
        before = self.passed.previous
        text = before + self._joined()
        text, skipped, found = self._first_match(pattern, text, len(before))
        crosses = self.matcher.may_cross_lines
        if found is None:
            needed = self._characters if crosses else len(text) - text.rfind("\n")
            if min(needed, self._characters) > REGEX_REACH:
                self.may_have_missed |= (
                    self.matcher.may_run_over_any_text if crosses else self.matcher.may_grow
                )
            self._keep(characters=min(needed, REGEX_REACH), size=0)
            return None
        line_is_complete = not crosses and text.find("\n", found.end()) >= 0
        settled = line_is_complete or not self.matcher.may_grow or self._bytes > 4 * REGEX_REACH
        return StreamMatch(
            self._after_characters(skipped + found.end() - len(before)),
            found.groupdict(""),
            settled,
        )

    def _first_match(
        self, pattern: re.Pattern[str], text: str, start: int
    ) -> tuple[str, int, re.Match[str] | None]:
        """The text that the match is in, how much was cut from its start, and the match."""
        found = search_lines(pattern, text, start)
        for block in self._blocks if "^" in pattern.pattern else ():
            if found and found.start() <= start:
                break
            is_unmarked_start = (
                block.text and block.start.previous == "\n" and text[start - 1 : start] != "\n"
            )
            if is_unmarked_start and (from_here := pattern.match(text[start:])):
                return from_here.string, start, from_here
            start += len(block.text)
        return text, 0, found

    def _joined(self) -> str:
        return "".join([block.text for block in self._blocks])

    def _after_characters(self, count: int) -> Position:
        for block in self._blocks:
            if count <= len(block.text):
                return block.after_characters(count)
            count -= len(block.text)
        return self.end

    def _keep(self, characters: int, size: int) -> None:
        """Drop the blocks that lie wholly before the last `characters` characters and `size` bytes."""
        blocks = self._blocks
        if not size and blocks and not blocks[-1].text:
            self._bytes -= len(
                blocks.pop().data
            )  # only escape sequences: an endless run of them must not pile up
        while (
            blocks
            and self._characters - len(blocks[0].text) >= characters
            and self._bytes - len(blocks[0].data) >= size
        ):
            dropped = blocks.popleft()
            self._characters -= len(dropped.text)
            self._bytes -= len(dropped.data)
