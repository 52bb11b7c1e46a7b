"""One stream of a program's output, and how much of it steps have consumed."""

import time
from bisect import bisect_left, bisect_right
from collections import deque

from mockrun import waits
from mockrun.terminal.drawing import Drawing
from mockrun.terminal.loop import Loop
from mockrun.terminal.spool import IN_MEMORY, Spool
from mockrun.text.matcher import Matcher
from mockrun.text.search import Position, Search, StreamMatch
from mockrun.text.text_view import as_text

_FIRST = 4096
_RECENT = 16384
_FIRST_BLOCK = 256
_LARGEST_BLOCK = 1 << 16


class Output:
    def __init__(self, folder: str) -> None:
        self.spool = Spool(folder)
        self.position = Position()
        self.ended = False
        self.line_starts: list[int] = []  # offsets at which only the echo of Enter ended a line
        self.drawing = Drawing()
        self.holds: dict[object, int] = {}  # offsets from which others than steps have yet to read
        self.seen_on_screen = Position()  # the end, when a screen check last passed
        self.stale = Position()  # the same, once input has followed
        self.first_bytes = b""
        self.keeps = _RECENT  # how many of the last bytes stay, though steps consume them
        self._recent: deque[bytes] = deque()
        self._recent_size = 0

    def append(self, data: bytes) -> None:
        if not data:
            return
        self.drawing.feed(data, self.spool.end)
        if self.spool.end < _FIRST:
            self.first_bytes += data[: _FIRST - self.spool.end]
        self.spool.append(data)
        self._recent.append(data)
        self._recent_size += len(data)
        while self._recent_size - len(self._recent[0]) >= self.keeps:
            self._recent_size -= len(self._recent.popleft())

    def begin_line(self) -> None:
        if (
            self._recent
            and not self._recent[-1].endswith(b"\n")
            and self.line_starts[-1:] != [self.spool.end]
        ):
            self.line_starts.append(self.spool.end)

    def consume(self, position: Position) -> None:
        self.position = position
        self.forget(position.offset)

    def skip_what_was_seen(self) -> None:
        """At an input: what a screen check has passed on is no answer to it."""
        self.stale = self.seen_on_screen
        if self.stale.offset > self.position.offset:
            self.consume(self.stale)

    def forget(self, offset: int) -> None:
        """No step will read what is before `offset`."""
        offset = min([offset, *self.holds.values()])
        del self.line_starts[: bisect_left(self.line_starts, offset)]
        self.drawing.forget(min(offset, self.spool.end - _RECENT))
        self.spool.forget(offset)

    def end(self) -> Position:
        is_line_start = self.line_starts[-1:] == [self.spool.end]
        previous = "\n" if is_line_start else as_text(self.last_bytes(_FIRST_BLOCK))[-1:]
        return Position(self.spool.end, previous=previous)

    def last_bytes(self, size: int) -> bytes:
        pieces = []
        for data in reversed(self._recent):
            if size <= 0:
                break
            pieces.append(data[-size:])
            size -= len(data)
        return b"".join(reversed(pieces))

    def recent_bytes(self, consumed_too: bool = False) -> bytes:
        """The last of the output, for a failure to show."""
        size = _RECENT if consumed_too else min(_RECENT, self.spool.end - self.position.offset)
        return self.last_bytes(size)

    def recent_text(self, consumed_too: bool = False) -> str:
        return as_text(self.recent_bytes(consumed_too))

    def recent_printed_text(self) -> str:
        """Consumed or not, but without a line editor's drawing."""
        data = self.recent_bytes(consumed_too=True)
        return as_text(self.drawing.blanked(data, self.spool.end - len(data)))


class StreamSearch:
    """Follows one search through an output as it grows."""

    def __init__(
        self,
        output: Output,
        matcher: Matcher,
        loop: Loop,
        start: Position | None = None,
        *,
        consumes: bool = False,
        deadline: float = 0.0,
        kind: type[Search] = Search,
    ) -> None:
        """It starts at the unconsumed output by default. A slow regex may run until `deadline`."""
        self.search = kind(matcher, start or output.position)
        self.found: StreamMatch | None = None
        self.found_at = 0.0  # when `found` last changed
        self._output = output
        self._loop = loop
        self._consumes = consumes
        self._deadline = deadline
        self._block = _FIRST_BLOCK  # small at first: the match is usually near
        self._rescan_at = 0.0

    def hold_output(self) -> None:
        """Keep what it has yet to read, even if steps consume that."""
        self._output.holds[self] = self.search.end.offset

    def release_output(self) -> None:
        self._output.holds.pop(self, None)

    def is_decided(self, last_look: bool = False) -> bool:
        """Whether `found` is final. It is not while more output could change it."""
        is_last = last_look or self._output.ended
        found = self.look(thorough=is_last or time.monotonic() >= self._rescan_at)
        if is_last or (found and found.settled) or self.search.is_refuted:
            return True
        if self.search.is_behind:
            self._loop.wake_at(self._rescan_at)
        return False

    def look(self, thorough: bool) -> StreamMatch | None:
        if self.search.matcher.pattern is None:
            found = self._look(thorough=True)
        else:
            with self._loop.regex_bounded(self._deadline):
                found = self._look(thorough)
        if found != self.found:
            self.found = found
            self.found_at = time.monotonic()
        if self in self._output.holds:
            self.hold_output()
        return found

    def _look(self, thorough: bool) -> StreamMatch | None:
        search = self.search
        spool = self._output.spool
        while search.end.offset < spool.end:
            self._feed_a_block()
            self._block = min(self._block * 4, _LARGEST_BLOCK)
            found = search.result(thorough=False)
            if found and found.settled:
                return found
            # The match will consume this anyway, and giving it up now keeps it off the disk.
            passed = search.passed.offset - self._output.position.offset
            if self._consumes and passed > IN_MEMORY // 4:
                self._output.consume(search.passed)
        began = time.monotonic()
        found = search.result(thorough, self._output.ended)
        if thorough:
            # Under a flood, looking at the whole window again may take only a part of the time.
            cost = time.monotonic() - began
            self._rescan_at = began + max(waits.RESCAN, min(10 * cost, waits.RESCAN_SLOWEST))
        return found

    def _feed_a_block(self) -> None:
        offset = self.search.end.offset
        starts = self._output.line_starts
        later = bisect_right(starts, offset)
        size = self._block
        if later < len(starts):
            size = min(size, starts[later] - offset)
        data = self._output.drawing.blanked(self._output.spool.read(offset, size), offset)
        self.search.feed(data, begins_line=later > 0 and starts[later - 1] == offset)
