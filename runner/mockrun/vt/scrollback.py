"""The lines that scrolled off the top of the main screen.

Drawing every line of a flood would make it many times slower, and few scenarios look at the
scrollback. So a flood is kept as its output, and drawn only when someone asks.
"""

from collections import deque
from collections.abc import Iterator
from itertools import islice

from mockrun.model.frame import Row
from mockrun.vt.drawing import draw
from mockrun.vt.fast_forward import fast_forward, fewest_rows_down, find_cut
from mockrun.vt.grid import Grid
from mockrun.vt.line import Line

MOST_LINES = 10_000
_BYTES_PER_CELL = 16
_BYTES_BETWEEN_PRUNINGS = 4 << 20
_MOST_UNDRAWN_BYTES = 32 << 20


class Flood:
    """A stretch of output, with the grid as it was before it."""

    def __init__(self, grid: Grid, stretch: bytes) -> None:
        self.undrawn_bytes = len(stretch) + grid.rows * grid.columns * _BYTES_PER_CELL
        self._grid: Grid | None = grid.copy()
        self._stretch = stretch
        self._lines: deque[Line] = deque(maxlen=MOST_LINES)
        self._fewest_lines: int | None = None

    def lines(self) -> deque[Line]:
        """The last of the lines that the stretch pushed off the screen."""
        if grid := self._grid:
            grid.on_scroll_off = self._lines.append
            cut = find_cut(grid, self._stretch, MOST_LINES)
            draw(grid, fast_forward(grid, self._stretch, cut))
            self._grid = None
            self._stretch = b""
            self.undrawn_bytes = 0
        return self._lines

    def fewest_lines(self) -> int:
        """A lower bound for `lines` that takes no drawing."""
        if not self._grid:
            return len(self._lines)
        if self._fewest_lines is None:
            rows_down = fewest_rows_down(self._grid, self._stretch, MOST_LINES)
            self._fewest_lines = max(0, rows_down - self._grid.rows)
        return self._fewest_lines


class Scrollback:
    def __init__(self) -> None:
        self.added = 0  # how many entries there have ever been
        # A flood is at least one line, so an entry that falls out of this is not needed.
        self._entries: deque[Line | Flood] = deque(maxlen=MOST_LINES)
        self._bytes_since_pruning = 0
        self._counted = (0, 0)  # a value of `added`, and the number of rows at that time

    def add_line(self, line: Line) -> None:
        self._entries.append(line)
        self.added += 1

    def add_flood(self, flood: Flood) -> None:
        self._entries.append(flood)
        self.added += 1
        self._bytes_since_pruning += flood.undrawn_bytes
        if self._bytes_since_pruning > _BYTES_BETWEEN_PRUNINGS:
            self._prune()

    def last_lines(self) -> Iterator[Line]:
        """Newest first, back to the last flood."""
        for entry in reversed(self._entries):
            if isinstance(entry, Flood):
                return
            yield entry

    def rows(self, added: int) -> tuple[Row, ...]:
        return tuple(line.freeze() for line in self.lines(added))

    def lines(self, added: int) -> list[Line]:
        """Oldest first, as they were when `self.added` had this value."""
        self._prune()
        newest_first: list[Line] = []
        for entry in list(reversed(self._entries))[self.added - added :]:
            if isinstance(entry, Line):
                newest_first.append(entry)
            else:
                newest_first += reversed(entry.lines())
            if len(newest_first) >= MOST_LINES:
                break
        return newest_first[:MOST_LINES][::-1]

    def count(self, added: int) -> int:
        """How many `rows` there are. It looks only at what has come since it was last asked."""
        earlier, count = self._counted if self._counted[0] <= added else (0, 0)
        for entry in islice(reversed(self._entries), self.added - added, self.added - earlier):
            if count >= MOST_LINES:
                break
            count += 1 if isinstance(entry, Line) else len(entry.lines())
        self._counted = (added, min(count, MOST_LINES))
        return self._counted[1]

    def _prune(self) -> None:
        """Forget what is too old. Draw the floods that take more memory than their lines would."""
        needed: deque[Line | Flood] = deque(maxlen=MOST_LINES)
        lines = undrawn_bytes = 0
        for entry in reversed(self._entries):
            if lines >= MOST_LINES:
                break
            needed.appendleft(entry)
            if isinstance(entry, Line):
                lines += 1
                continue
            undrawn_bytes += entry.undrawn_bytes
            if undrawn_bytes > _MOST_UNDRAWN_BYTES:
                entry.lines()
            lines += entry.fewest_lines()
        self._entries = needed
        self._bytes_since_pruning = 0
