"""The cells and the cursor, and every way to change them. Rows and columns count from 0."""

from collections.abc import Sequence
from typing import NamedTuple

from mockrun.model.frame import Frame, Style
from mockrun.vt.characters import ASCII, Charset, cells_and_marks
from mockrun.vt.line import Line
from mockrun.vt.sgr import PLAIN, erased

_TAB_WIDTH = 8
_TO_END, _TO_START, _ALL = 0, 1, 2


class _SavedCursor(NamedTuple):
    row: int = 0
    column: int = 0
    wrap_pending: bool = False
    style: Style = PLAIN
    origin_mode: bool = False
    charsets: tuple[Charset, ...] = (ASCII,) * 4
    active_charset: int = 0


class Grid:
    def __init__(self, columns: int, rows: int) -> None:
        self.columns = columns
        self.rows = rows
        self.lines = self._new_lines(rows, PLAIN)
        self.on_alternate = False
        self._hidden_lines: list[Line] = []
        self.row = self.column = 0
        # After a character in the last column the cursor stays there; the next character wraps.
        self.wrap_pending = False
        self.tab_stops = set(range(_TAB_WIDTH, columns, _TAB_WIDTH))
        self.newline_mode = False
        self._last_printed: Sequence[str] = ""
        self.soft_reset()

    def soft_reset(self) -> None:
        self.style = PLAIN
        self.top, self.bottom = 0, self.rows - 1
        self.autowrap = True
        self.origin_mode = self.insert_mode = False
        self.charsets = [ASCII] * 4
        self.active_charset = 0
        # The main and the alternate screen each have their own.
        self._saved = {False: _SavedCursor(), True: _SavedCursor()}

    def frame(self) -> Frame:
        return Frame(tuple([line.freeze() for line in self.lines]), (self.row, self.column))

    @property
    def in_region(self) -> bool:
        return self.top <= self.row <= self.bottom

    @property
    def _blank(self) -> Style:
        return erased(self.style.background)

    def _new_lines(self, count: int, blank: Style) -> list[Line]:
        return [Line(self.columns, blank) for _ in range(count)]

    # Printing

    def print(self, text: str) -> None:
        """`text` is not empty and holds no C0 controls."""
        if charset := self.charsets[self.active_charset]:
            text = text.translate(charset)
        if text.isascii():
            self._write(text)
            self._last_printed = text[-1]
            return
        for cells, mark in cells_and_marks(text):
            if cells:
                self._write(cells)
                self._last_printed = cells[-1:] if cells[-1] else cells[-2:]
            if mark and (self.wrap_pending or self.column):
                self.lines[self.row].combine(
                    self.column if self.wrap_pending else self.column - 1, mark
                )

    def use_charset(self, slot: int) -> None:
        self.active_charset = slot

    def repeat(self, count: int) -> None:
        if not self._last_printed:
            return
        # Once the screen is full, another whole row of the same character changes nothing.
        per_row = max(1, self.columns // len(self._last_printed))
        enough = per_row * (2 * self.rows + 1)
        if count > enough:
            count = enough + count % per_row
        self._write(list(self._last_printed) * count)

    def _write(self, cells: Sequence[str]) -> None:
        blank = self._blank
        start, total = 0, len(cells)
        while start < total:
            if self.wrap_pending and self.autowrap:
                self.lines[self.row].set_wraps(True)
                self.column = 0
                self.index()
            end = start + self.columns - self.column
            if end >= total:
                end = total
            elif not cells[end]:
                end -= 1
            if end > start:
                self._put(cells[start:end], blank)
                start = end
            elif self.autowrap and self.columns > 1:
                # A wide character does not fit in the last column, so it goes to the next row.
                self.lines[self.row].write(self.column, " ", self.style, blank)
                self.wrap_pending = True
            else:
                start += 2
            if self.wrap_pending and not self.autowrap and isinstance(cells, str):
                # The rest lands on the last column, where only the last character stays.
                start = max(start, total - 1)

    def _put(self, cells: Sequence[str], blank: Style) -> None:
        line = self.lines[self.row]
        if self.insert_mode:
            line.insert(self.column, len(cells), blank)
        line.write(self.column, cells, self.style, blank)
        self.column += len(cells)
        self.wrap_pending = self.column == self.columns
        if self.wrap_pending:
            self.column -= 1

    # Moving

    def move_to(self, row: int, column: int) -> None:
        self.set_row(row)
        self.set_column(column)

    def set_row(self, row: int) -> None:
        """In origin mode, `row` counts from the top of the scroll region."""
        self.row = min(self.top + row, self.bottom) if self.origin_mode else min(row, self.rows - 1)
        self.wrap_pending = False

    def set_column(self, column: int) -> None:
        self.column = max(0, min(column, self.columns - 1))
        self.wrap_pending = False

    def up(self, count: int) -> None:
        self.row = max(self.row - count, self.top if self.row >= self.top else 0)
        self.wrap_pending = False

    def down(self, count: int) -> None:
        self.row = min(self.row + count, self.bottom if self.row <= self.bottom else self.rows - 1)
        self.wrap_pending = False

    def left(self, count: int = 1) -> None:
        self.set_column(self.column - count)

    def right(self, count: int) -> None:
        self.set_column(self.column + count)

    def down_to_start(self, count: int) -> None:
        self.down(count)
        self.column = 0

    def up_to_start(self, count: int) -> None:
        self.up(count)
        self.column = 0

    def carriage_return(self) -> None:
        self.column = 0
        self.wrap_pending = False

    def line_feed(self) -> None:
        self.index()
        # What REP repeats must not reach across lines, or `fast_forward` would have to look for it.
        self._last_printed = ""
        if self.newline_mode:
            self.column = 0

    def next_line(self) -> None:
        self.index()
        self.column = 0

    def index(self) -> None:
        self.wrap_pending = False
        if self.row == self.bottom:
            del self.lines[self.top]
            self.lines.insert(self.bottom, Line(self.columns, self._blank))
        elif self.row < self.rows - 1:
            self.row += 1

    def reverse_index(self) -> None:
        if self.row == self.top:
            self.scroll_down(1)
        self.up(1)

    def tab(self, count: int = 1) -> None:
        while count and self.column < self.columns - 1:
            self.column += 1
            count -= self.column in self.tab_stops

    def back_tab(self, count: int) -> None:
        while count and self.column:
            self.left()
            count -= self.column in self.tab_stops

    def set_tab_stop(self) -> None:
        self.tab_stops.add(self.column)

    def clear_tab_stops(self, which: int) -> None:
        if which == 0:
            self.tab_stops.discard(self.column)
        elif which == 3:
            self.tab_stops.clear()

    def save_cursor(self) -> None:
        self._saved[self.on_alternate] = _SavedCursor(
            self.row,
            self.column,
            self.wrap_pending,
            self.style,
            self.origin_mode,
            tuple(self.charsets),
            self.active_charset,
        )

    def restore_cursor(self) -> None:
        saved = self._saved[self.on_alternate]
        self.row, self.column = min(saved.row, self.rows - 1), min(saved.column, self.columns - 1)
        self.wrap_pending = saved.wrap_pending and saved.column == self.columns - 1
        self.style, self.origin_mode = saved.style, saved.origin_mode
        self.charsets, self.active_charset = list(saved.charsets), saved.active_charset

    # Erasing, inserting and scrolling

    def erase_in_line(self, part: int) -> None:
        if part in (_TO_END, _TO_START, _ALL):
            start = self.column if part == _TO_END else 0
            end = self.column + 1 if part == _TO_START else self.columns
            self.lines[self.row].erase(start, end, self._blank)
            self.wrap_pending = False

    def erase_in_display(self, part: int) -> None:
        self.erase_in_line(part)
        if part in (_TO_END, _ALL):
            self.lines[self.row + 1 :] = self._new_lines(self.rows - self.row - 1, self._blank)
        if part in (_TO_START, _ALL):
            self.lines[: self.row] = self._new_lines(self.row, self._blank)

    def erase_characters(self, count: int) -> None:
        self.lines[self.row].erase(self.column, self.column + count, self._blank)
        self.wrap_pending = False

    def insert_characters(self, count: int) -> None:
        self.lines[self.row].insert(self.column, count, self._blank)
        self.wrap_pending = False

    def delete_characters(self, count: int) -> None:
        self.lines[self.row].delete(self.column, count, self._blank)
        self.wrap_pending = False

    def insert_lines(self, count: int) -> None:
        if self.in_region:
            self._shift_down(self.row, count)
            self.carriage_return()

    def delete_lines(self, count: int) -> None:
        if self.in_region:
            self._shift_up(self.row, count)
            self.carriage_return()

    def scroll_up(self, count: int) -> None:
        self._shift_up(self.top, count)

    def scroll_down(self, count: int) -> None:
        self._shift_down(self.top, count)

    def _shift_up(self, first: int, count: int) -> None:
        end = self.bottom + 1
        count = min(count, end - first)
        self.lines[first:end] = self.lines[first + count : end] + self._new_lines(
            count, self._blank
        )
        self._end_wrap_above(first)

    def _shift_down(self, first: int, count: int) -> None:
        end = self.bottom + 1
        count = min(count, end - first)
        self.lines[first:end] = (
            self._new_lines(count, self._blank) + self.lines[first : end - count]
        )
        self._end_wrap_above(first)
        self._end_wrap_above(end)

    def _end_wrap_above(self, row: int) -> None:
        if row:
            self.lines[row - 1].set_wraps(False)

    def set_region(self, top: int, bottom: int) -> None:
        bottom = min(bottom, self.rows - 1)
        if top < bottom:
            self.top, self.bottom = top, bottom
            self.move_to(0, 0)

    def fill_for_alignment(self) -> None:
        self.top, self.bottom = 0, self.rows - 1
        self.move_to(0, 0)
        self.clear()
        for line in self.lines:
            line.write(0, "E" * self.columns, PLAIN, PLAIN)

    # The whole screen

    def clear(self) -> None:
        self.lines = self._new_lines(self.rows, PLAIN)
        self.wrap_pending = False

    def switch_screen(self, alternate: bool) -> None:
        if alternate != self.on_alternate:
            self.on_alternate = alternate
            self.lines, self._hidden_lines = (
                self._hidden_lines or self._new_lines(self.rows, PLAIN),
                self.lines,
            )

    def resize(self, columns: int, rows: int) -> None:
        """As in xterm, text is cut and not wrapped again, and the cursor's row stays in view."""
        first_new_stop = -(-self.columns // _TAB_WIDTH) * _TAB_WIDTH
        self.tab_stops = {stop for stop in self.tab_stops if stop < columns}
        self.tab_stops.update(range(first_new_stop, columns, _TAB_WIDTH))
        if columns != self.columns:
            self.column = min(self.column + self.wrap_pending, columns - 1)
            self.wrap_pending = False
        self.columns, self.rows = columns, rows
        self.top, self.bottom = 0, rows - 1
        self.row -= self._fit(self.lines, self.on_alternate, self.row)
        if self._hidden_lines:
            self._fit(
                self._hidden_lines, not self.on_alternate, self._saved[not self.on_alternate].row
            )

    def _fit(self, lines: list[Line], alternate: bool, cursor_row: int) -> int:
        """Returns how many rows went off the top."""
        dropped = max(0, cursor_row + 1 - self.rows)
        lines[:] = lines[dropped : dropped + self.rows]
        for line in lines:
            line.resize(self.columns, PLAIN)
        lines += self._new_lines(self.rows - len(lines), PLAIN)
        saved = self._saved[alternate]
        self._saved[alternate] = saved._replace(row=max(0, saved.row - dropped))
        return dropped
