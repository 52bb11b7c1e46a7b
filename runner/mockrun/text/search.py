"""Looking for a matcher in a stream: in linear time and bounded memory, however it is split."""

import re
from bisect import bisect_left
from collections import deque
from typing import NamedTuple

from mockrun.text.matcher import Matcher
from mockrun.text.text_view import MOST_TAKEN_BACK, TextView, is_plain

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
    text: str = ""


class Block(NamedTuple):
    start: Position
    data: bytes
    text: str

    def after(self, size: int) -> Position:
        text, view = self.start.view.read(self.data[:size])
        return Position(self.start.offset + size, view, text[-1:] or self.start.previous)

    def after_characters(self, count: int) -> Position:
        """The first place by which `count` characters of this block have been shown."""
        view = self.start.view
        shown = self.text[:count]
        if shown and view.is_at_rest and not shown.endswith("\n"):
            as_printed = shown.replace("\n", "\r\n").encode()
            if self.data.startswith(as_printed):
                after = TextView(tail=(view.tail + shown)[-MOST_TAKEN_BACK:])
                return Position(self.start.offset + len(as_printed), after, shown[-1])

        def has_shown_it(size: int) -> bool:
            return view.read(self.data[:size])[0].startswith(shown)

        # Its last line mostly stands in the output as it reads, which spares the search.
        last_line = shown.rpartition("\n")[2].encode()
        size = self.data.find(last_line) + len(last_line)
        if not has_shown_it(size) or has_shown_it(size - 1):
            size = bisect_left(range(len(self.data)), True, key=has_shown_it)
        text, after = view.read(self.data[:size])
        after = after._replace(pending=text[count:])  # one sequence can show many characters
        return Position(self.start.offset + size, after, shown[-1:] or self.start.previous)


class Search:
    """`feed` it the stream from `start`, and ask for `result` after each block."""

    def __init__(self, matcher: Matcher, start: Position) -> None:
        self.matcher = matcher
        self.end = start  # of what has been fed
        self.may_have_missed = False  # text was dropped that a regex might have needed
        self.is_refuted = False  # no more output can make it match
        self._blocks: deque[Block] = deque()
        self._characters = 0
        self._bytes = 0
        self._unscanned = len(start.view.rest)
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
        if view.taken_back:
            self._take_back(view.taken_back)
        self._blocks.append(Block(self.end, data, text))
        self.end = Position(self.end.offset + len(data), view, text[-1:] or self.end.previous)
        self._characters += len(text)
        self._bytes += len(data)
        self._unscanned += len(data)

    def _take_back(self, count: int) -> None:
        for index in reversed(range(len(self._blocks))):
            block = self._blocks[index]
            kept = block.text[:-count]
            self._blocks[index] = block._replace(text=kept)
            removed = len(block.text) - len(kept)
            self._characters -= removed
            count -= removed
            if not count:
                break

    def _worth_reading(self, data: bytes) -> bytes:
        """Of plain output that lacks a one-line text, only the ends can be part of a match."""
        matcher = self.matcher
        edge = len(matcher.text) + MOST_TAKEN_BACK
        if matcher.kind != "text" or matcher.pattern or len(data) < 4 * edge:
            return data
        if "\n" in matcher.text or self.end.view.unfinished or not is_plain(data):
            return data
        if matcher.text.encode(errors="replace") in data:
            return data
        return data[:edge] + b"\n" + data[-edge:]

    def result(self, thorough: bool, complete: bool = False) -> StreamMatch | None:
        """`complete`: no more will come.

        Unless `thorough`, a long regex window is scanned only when it has doubled, and the lines of
        an escape string that may yet end are left out.
        """
        if self.matcher.kind == "equals":
            return self._whole(complete)
        has_doubled = 2 * self._unscanned >= self._bytes
        is_cheap = self.matcher.pattern is None or self._bytes < _ALWAYS_RESCAN or has_doubled
        if (self._unscanned and (thorough or is_cheap)) or (complete and not self._found):
            rest = self.end.view.rest
            self._unscanned = 0 if thorough else len(rest)
            if self.matcher.data:
                self._found = self._exact_bytes()
            else:
                text = self._joined() + (rest if thorough else "")
                self._found = self._in_text(text)
        return self._found

    def _whole(self, complete: bool) -> StreamMatch | None:
        self._unscanned = 0
        longest = len(self.matcher.text.casefold()) + MOST_TAKEN_BACK
        if self._characters > longest:
            self._keep(characters=0, size=0)
            self._characters = longest + 1
            return None
        text = self._joined() + self.end.view.rest
        if complete and self.matcher.is_all_of(text):
            return StreamMatch(Position(self.end.offset), {}, True, text)
        return None

    def _exact_bytes(self) -> StreamMatch | None:
        wanted = self.matcher.data
        index = b"".join(block.data for block in self._blocks).find(wanted)
        if index < 0:
            self._keep(characters=0, size=len(wanted))
            return None
        end = self.passed.offset + index + len(wanted)
        block = next(each for each in self._blocks if end <= each.start.offset + len(each.data))
        return StreamMatch(block.after(end - block.start.offset), {}, True)

    def _in_text(self, text: str) -> StreamMatch | None:
        if self.matcher.pattern:
            return self._pattern(self.matcher.pattern, text)
        wanted = self.matcher.text
        index = text.find(wanted)
        if index < 0:
            self._keep(characters=len(wanted) + MOST_TAKEN_BACK, size=0)
            return None
        return StreamMatch(self._after_characters(index + len(wanted)), {}, True, wanted)

    def _pattern(self, pattern: re.Pattern[str], text: str) -> StreamMatch | None:
        before = self.passed.previous
        text = before + text
        found = self._first_match(pattern, text, len(before))
        crosses = self.matcher.may_cross_lines
        if found is None:
            needed = self._characters if crosses else len(text) - text.rfind("\n")
            if min(needed, self._characters) > REGEX_REACH:
                self.may_have_missed |= self.matcher.may_be_any_length
            self._keep(characters=min(needed, REGEX_REACH), size=0)
            return None
        start, end, captures = found
        line_is_complete = not crosses and text.find("\n", end) >= 0
        settled = line_is_complete or not self.matcher.may_grow or self._bytes > 4 * REGEX_REACH
        position = self._after_characters(end - len(before))
        return StreamMatch(position, captures, settled, text[start:end])

    def _first_match(
        self, pattern: re.Pattern[str], text: str, start: int
    ) -> tuple[int, int, dict[str, str]] | None:
        found = next(self.matcher.spans(text, start), None)
        if "^" not in pattern.pattern:
            return found
        for block in self._blocks:  # one may begin a line that only the echo of Enter began
            if found and found.start <= start:
                break
            begins_line = block.text and block.start.previous == "\n"
            if begins_line and text[start - 1 : start] != "\n":
                from_here = pattern.match(text[start:])
                if from_here:
                    return start, start + from_here.end(), from_here.groupdict("")
            start += len(block.text)
        return found

    def _joined(self) -> str:
        return "".join([block.text for block in self._blocks])

    def _after_characters(self, count: int) -> Position:
        for block in self._blocks:
            if count <= len(block.text):
                return block.after_characters(count)
            count -= len(block.text)
        view = self.end.view
        rest = view.rest
        if not rest:
            return self.end
        if rest != view.pending:  # the match lies in an escape string, which is now given up
            view = TextView(tail=rest[-MOST_TAKEN_BACK:])
        previous = rest[:count][-1:] or self.end.previous
        return Position(self.end.offset, view._replace(pending=rest[count:]), previous)

    def _keep(self, characters: int, size: int) -> None:
        """Drop the blocks that lie wholly before the last `characters` and `size` bytes."""
        blocks = self._blocks
        if not size and blocks and not blocks[-1].text:
            self._bytes -= len(blocks.pop().data)  # endless escape sequences must not pile up
        while (
            blocks
            and self._characters - len(blocks[0].text) >= characters
            and self._bytes - len(blocks[0].data) >= size
        ):
            dropped = blocks.popleft()
            self._characters -= len(dropped.text)
            self._bytes -= len(dropped.data)
