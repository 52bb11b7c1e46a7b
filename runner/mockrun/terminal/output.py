"""One stream of a program's output, and how much of it steps have consumed."""

import time
from bisect import bisect_left, bisect_right
from collections import deque

from mockrun.terminal.drawing import Drawing
from mockrun.terminal.loop import Loop
from mockrun.terminal.spool import IN_MEMORY, Spool
from mockrun.vt.matcher import Matcher
from mockrun.vt.search import Position, Search, StreamMatch
from mockrun.vt.text_view import as_text

SETTLE = 0.15  # how long a match that could still grow must stay as it is
_RESCAN = 0.05
_SLOWEST_RESCAN = 2.0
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
        self.first_bytes = b""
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
        while self._recent_size - len(self._recent[0]) >= _RECENT:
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

    def forget(self, offset: int) -> None:
        """No step will read what is before `offset`."""
        offset = min([offset, *self.holds.values()])
        del self.line_starts[: bisect_left(self.line_starts, offset)]
        self.drawing.forget(offset)
        self.spool.forget(offset)

    def last_bytes(self, size: int) -> bytes:
        last = b""
        for data in reversed(self._recent):
            last = data[-size:] + last
            if len(last) >= size:
                break
        return last[-size:]

    def recent_bytes(self, consumed_too: bool = False) -> bytes:
        """The last of the output, for a failure to show."""
        size = _RECENT if consumed_too else min(_RECENT, self.spool.end - self.position.offset)
        return b"".join(self._recent)[-size:] if size else b""

    def recent_text(self, consumed_too: bool = False) -> str:
        return as_text(self.recent_bytes(consumed_too))


class StreamSearch:
    """Follows one search through an output as it grows."""

    def __init__(
        self, output: Output, matcher: Matcher, loop: Loop, deadline: float, consumes: bool = False
    ) -> None:
        self.search = Search(matcher, output.position)
        self.found: StreamMatch | None = None
        self._output, self._loop, self._deadline, self._consumes = output, loop, deadline, consumes
        self._block = _FIRST_BLOCK  # small at first: the match is usually near
        self._rescan_at = self._settled_at = 0.0

    def is_decided(self, last_look: bool = False) -> bool:
        """Whether `found` is final: it is settled, or no more output can come, or this is the last look."""
        if self.search.matcher.pattern is None:
            found = self._look(thorough=True)
        else:
            with self._loop.regex_bounded(self._deadline):
                found = self._look(
                    last_look or self._output.ended or time.monotonic() >= self._rescan_at
                )
        now = time.monotonic()
        if found != self.found:
            self.found, self._settled_at = found, now + SETTLE
        if (
            last_look
            or self._output.ended
            or (found and (found.settled or now >= self._settled_at))
        ):
            return True
        if found:
            self._loop.wake_at(self._settled_at)
        if self.search.is_behind:
            self._loop.wake_at(self._rescan_at)
        return False

    def _look(self, thorough: bool) -> StreamMatch | None:
        search, spool = self.search, self._output.spool
        while search.end.offset < spool.end:
            self._feed_a_block()
            self._block = min(self._block * 4, _LARGEST_BLOCK)
            found = search.result(thorough=False)
            if found and found.settled:
                return found
            # The match will consume this anyway, and giving it up now keeps it off the disk.
            if (
                self._consumes
                and search.passed.offset - self._output.position.offset > IN_MEMORY // 4
            ):
                self._output.consume(search.passed)
        began = time.monotonic()
        found = search.result(thorough, self._output.ended)
        if thorough:  # under a flood, looking at the whole window again may take only a small part of the time
            self._rescan_at = began + max(
                _RESCAN, min(10 * (time.monotonic() - began), _SLOWEST_RESCAN)
            )
        return found

    def _feed_a_block(self) -> None:
        offset, starts = self.search.end.offset, self._output.line_starts
        later = bisect_right(starts, offset)
        size = min(self._block, starts[later] - offset) if later < len(starts) else self._block
        self.search.feed(
            self._output.spool.read(offset, size),
            begins_line=later > 0 and starts[later - 1] == offset,
        )
