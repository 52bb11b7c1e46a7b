"""One editable row. No edit leaves half of a wide character behind.

The blanks at the end of a row are not stored, which makes erasing quick and scrollback small.
"""

from collections.abc import Sequence
from typing import NamedTuple

from mockrun.model.frame import Row, Style
from mockrun.vt.sgr import PLAIN, erased

LONGEST_CELL = 16  # code points: a character and its combining marks
_NONE: frozenset[int] = frozenset()


class StoredCell(NamedTuple):
    text: str  # empty for the right half of a wide character
    style: Style
    is_entered: bool


class Line:
    __slots__ = ("_cells", "_columns", "_entered", "_frozen", "_styles", "_tail", "_wraps")

    def __init__(self, columns: int, blank: Style) -> None:
        self._columns = columns
        self._cells: list[str] = []
        self._styles: list[Style] = []
        self._tail = blank  # the style of the blanks that are not stored
        self._wraps = False
        self._entered = _NONE
        self._frozen: Row | None = None

    @staticmethod
    def of(cells: Sequence[StoredCell], columns: int, wraps: bool) -> "Line":
        line = Line(columns, PLAIN)
        line._cells = [cell.text for cell in cells]
        line._styles = [cell.style for cell in cells]
        line._entered = frozenset(column for column, cell in enumerate(cells) if cell.is_entered)
        line._wraps = wraps
        return line

    def stored(self) -> list[StoredCell]:
        """Up to the last cell that was written."""
        pairs = enumerate(zip(self._cells, self._styles, strict=True))
        return [StoredCell(text, style, column in self._entered) for column, (text, style) in pairs]

    @property
    def wraps(self) -> bool:
        return self._wraps

    def copy(self) -> "Line":
        line = Line(self._columns, self._tail)
        line._cells += self._cells
        line._styles += self._styles
        line._wraps = self._wraps
        line._entered = self._entered
        return line

    def freeze(self) -> Row:
        if self._frozen is None:
            blanks = self._columns - len(self._cells)
            cells = tuple(self._cells) + (" ",) * blanks
            styles = tuple(self._styles) + (self._tail,) * blanks
            self._frozen = Row(cells, styles, self._wraps, self._entered)
        return self._frozen

    def cell(self, column: int) -> str:
        return self._cells[column] if column < len(self._cells) else " "

    def ink(self) -> str:
        """Its text without any blanks."""
        return "".join(self._cells).replace(" ", "")

    @property
    def is_full(self) -> bool:
        """Whether its text may go on in the next row. Some editors wrap a line by themselves."""
        return self._wraps or any(cell != " " for cell in self._cells[self._columns - 2 :])

    def mark_entered(self, first: int, last: int) -> None:
        """From one character of its `ink` to another."""
        columns = [column for column, cell in enumerate(self._cells) if cell != " " for _ in cell]
        self._entered |= frozenset(range(columns[first], columns[last] + 1))
        self._frozen = None

    def _unmark(self, start: int, end: int) -> None:
        if self._entered:
            self._entered = self._entered.difference(range(start, end))

    def set_wraps(self, wraps: bool) -> None:
        self._wraps = wraps
        self._frozen = None

    def write(self, start: int, cells: Sequence[str], style: Style) -> None:
        self._frozen = None
        stored = len(self._cells)
        count = len(cells)
        if self._entered:
            self._unmark(start, start + count)
        if start >= stored:
            if start > stored:
                self._store_up_to(start)
            self._cells += cells
            self._styles += [style] * count
            return
        end = start + count
        # Most output comes through here, so `_cut` is called only when it has work to do.
        if not self._cells[start]:
            self._cut(start, erased(style.background))
        if end < stored and not self._cells[end]:
            self._cut(end, erased(style.background))
        self._cells[start:end] = cells
        self._styles[start:end] = [style] * count

    def combine(self, column: int, mark: str) -> None:
        self._store_up_to(column + 1)
        if len(self._cells[column]) < LONGEST_CELL:
            self._cells[column] += mark
            self._frozen = None

    def erase(self, start: int, end: int, blank: Style) -> None:
        if end < self._columns:
            self.write(start, " " * (end - start), blank)
            return
        self._unmark(start, self._columns)
        if start < len(self._cells):
            self._cut(start, blank)
            del self._cells[start:], self._styles[start:]
        elif blank != self._tail:
            self._store_up_to(start)
        self._tail = blank
        self._wraps = False
        self._frozen = None

    def insert(self, start: int, count: int, blank: Style) -> None:
        self._unmark(start, self._columns)
        self._store_up_to(self._columns)
        count = min(count, self._columns - start)
        self._cut(start, blank)
        self._cut(self._columns - count, blank)
        self._cells[start:] = [" "] * count + self._cells[start:-count]
        self._styles[start:] = [blank] * count + self._styles[start:-count]
        self._frozen = None

    def delete(self, start: int, count: int, blank: Style) -> None:
        self._unmark(start, self._columns)
        self._store_up_to(self._columns)
        self._cut(start, blank)
        self._cut(start + count, blank)
        del self._cells[start : start + count], self._styles[start : start + count]
        self._tail = blank
        self.set_wraps(False)

    def resize(self, columns: int, blank: Style) -> None:
        if columns != self._columns:
            self._store_up_to(self._columns)
            self._cut(columns, blank)
            del self._cells[columns:], self._styles[columns:]
            self._columns = columns
            self._tail = blank
            self.set_wraps(False)

    def _store_up_to(self, column: int) -> None:
        blanks = column - len(self._cells)
        self._cells += [" "] * blanks
        self._styles += [self._tail] * blanks

    def _cut(self, column: int, blank: Style) -> None:
        """Erase the wide character, if any, that lies across the left edge of this column."""
        if column < len(self._cells) and not self._cells[column]:
            self._cells[column - 1] = self._cells[column] = " "
            self._styles[column - 1] = self._styles[column] = blank
