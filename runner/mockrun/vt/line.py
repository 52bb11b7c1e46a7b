"""One editable row. No edit leaves half of a wide character behind."""

from collections.abc import Sequence

from mockrun.model.frame import Row, Style
from mockrun.vt.sgr import PLAIN, erased

LONGEST_CELL = 16  # code points: a character and its combining marks


class Line:
    __slots__ = ("_frozen", "_styles", "_wraps", "cells")

    def __init__(self, columns: int, blank: Style) -> None:
        self.cells = [" "] * columns
        self._styles = [blank] * columns
        self._wraps = False
        self._frozen: Row | None = None

    def copy(self) -> "Line":
        line = Line(0, PLAIN)
        line.cells += self.cells
        line._styles += self._styles
        line._wraps = self._wraps
        return line

    def freeze(self) -> Row:
        if self._frozen is None:
            self._frozen = Row(tuple(self.cells), tuple(self._styles), self._wraps)
        return self._frozen

    def set_wraps(self, wraps: bool) -> None:
        self._wraps = wraps
        self._frozen = None

    def write(self, start: int, cells: Sequence[str], style: Style) -> None:
        count = len(cells)
        end = start + count
        # Most output comes through here, so `_cut` is called only when it has work to do.
        if not self.cells[start]:
            self._cut(start, erased(style.background))
        if end < len(self.cells) and not self.cells[end]:
            self._cut(end, erased(style.background))
        self.cells[start:end] = cells
        self._styles[start:end] = [style] * count
        self._frozen = None

    def combine(self, column: int, mark: str) -> None:
        if len(self.cells[column]) < LONGEST_CELL:
            self.cells[column] += mark
            self._frozen = None

    def erase(self, start: int, end: int, blank: Style) -> None:
        if end >= len(self.cells):
            end = len(self.cells)
            self._wraps = False
        self.write(start, [" "] * (end - start), blank)

    def insert(self, start: int, count: int, blank: Style) -> None:
        count = min(count, len(self.cells) - start)
        self._cut(start, blank)
        self._cut(len(self.cells) - count, blank)
        self.cells[start:] = [" "] * count + self.cells[start:-count]
        self._styles[start:] = [blank] * count + self._styles[start:-count]
        self._frozen = None

    def delete(self, start: int, count: int, blank: Style) -> None:
        count = min(count, len(self.cells) - start)
        self._cut(start, blank)
        self._cut(start + count, blank)
        self.cells[start:] = self.cells[start + count :] + [" "] * count
        self._styles[start:] = self._styles[start + count :] + [blank] * count
        self.set_wraps(False)

    def resize(self, columns: int, blank: Style) -> None:
        if columns != len(self.cells):
            self._cut(columns, blank)
            self.cells = (self.cells + [" "] * columns)[:columns]
            self._styles = (self._styles + [blank] * columns)[:columns]
            self.set_wraps(False)

    def _cut(self, column: int, blank: Style) -> None:
        """Erase the wide character, if any, that lies across the left edge of this column."""
        if column < len(self.cells) and not self.cells[column]:
            self.cells[column - 1] = self.cells[column] = " "
            self._styles[column - 1] = self._styles[column] = blank
