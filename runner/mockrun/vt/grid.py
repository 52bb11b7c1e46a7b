"""The cells and the cursor: moving, erasing and scrolling. Rows and columns count from 0."""

import copy
from collections.abc import Callable, Sequence
from typing import NamedTuple

from mockrun.model.frame import Frame, Style
from mockrun.vt.characters import ASCII, Charset
from mockrun.vt.line import Line
from mockrun.vt.reflow import Buffer, resized
from mockrun.vt.sgr import PLAIN, erased

_TAB_WIDTH = 8
_TO_END = 0
_TO_START = 1
_ALL = 2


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
        # Gets each line that leaves the top of the main screen.
        self.on_scroll_off: Callable[[Line], None] | None = None
        self.reset()

    def reset(self) -> None:
        self.lines = self._new_lines(self.rows, PLAIN)
        self.joins_clusters = False
        self.on_alternate = False
        self._hidden_lines: list[Line] = []
        self.row = self.column = 0
        self.was_placed = False  # the cursor, by the number of a row below the first
        # After a character in the last column the cursor stays there; the next character wraps.
        self.wrap_pending = False
        self.tab_stops = set(range(_TAB_WIDTH, self.columns, _TAB_WIDTH))
        self.newline_mode = False
        self.last_printed: Sequence[str] = ""  # the cells whose last character REP repeats
        self.soft_reset()

    def soft_reset(self) -> None:
        self.style = PLAIN
        self._reset_region()
        self.cursor_visible = True
        self.autowrap = True
        self.origin_mode = self.insert_mode = False
        self.charsets = [ASCII] * 4
        self.active_charset = 0
        # The main and the alternate screen each have their own.
        self._saved = {False: _SavedCursor(), True: _SavedCursor()}

    def frame(self) -> Frame:
        rows = tuple([line.freeze() for line in self.lines])
        return Frame(rows, (self.row, self.column), self.cursor_visible)

    def copy(self) -> "Grid":
        """A grid that can be printed on without changing this one."""
        grid = copy.copy(self)
        grid.on_scroll_off = None
        grid.lines = [line.copy() for line in self.lines]
        grid.charsets = self.charsets.copy()
        grid.tab_stops = self.tab_stops.copy()
        return grid

    @property
    def scrolls_off(self) -> bool:
        """Whether a line that leaves the top of the scroll region belongs in the scrollback."""
        return self.top == 0 and not self.on_alternate

    @property
    def in_region(self) -> bool:
        return self.top <= self.row <= self.bottom

    @property
    def blank(self) -> Style:
        return erased(self.style.background)

    def _new_lines(self, count: int, blank: Style) -> list[Line]:
        return [Line(self.columns, blank) for _ in range(count)]

    def use_charset(self, slot: int) -> None:
        self.active_charset = slot

    def set_charset(self, slot: int, charset: Charset) -> None:
        self.charsets[slot] = charset

    # Moving

    def move_to(self, row: int, column: int) -> None:
        """In origin mode, `row` counts from the top of the scroll region."""
        if row:
            self.was_placed = True
        if self.origin_mode:
            self.row = min(self.top + row, self.bottom)
        elif row < self.rows:
            self.row = row
        else:
            self.row = self.rows - 1
        self.column = column if column < self.columns else self.columns - 1
        self.wrap_pending = False

    def set_column(self, column: int) -> None:
        self.column = column if column < self.columns else self.columns - 1
        self.wrap_pending = False

    def up(self, count: int) -> None:
        highest = self.top if self.row >= self.top else 0
        self.row = max(self.row - count, highest)
        self.wrap_pending = False

    def down(self, count: int) -> None:
        lowest = self.bottom if self.row <= self.bottom else self.rows - 1
        self.row = min(self.row + count, lowest)
        self.wrap_pending = False

    def left(self, count: int = 1) -> None:
        self.set_column(max(0, self.column - count))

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
        # REP must not reach across lines, or `fast_forward` would have to find what it repeats.
        self.last_printed = ""
        if self.newline_mode:
            self.column = 0

    def next_line(self) -> None:
        self.index()
        self.column = 0

    def index(self) -> None:
        self.wrap_pending = False
        if self.row == self.bottom:
            line = self.lines.pop(self.top)
            if self.on_scroll_off and self.scrolls_off:
                self.on_scroll_off(line)
            self.lines.insert(self.bottom, Line(self.columns, self.blank))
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
        self.row = min(saved.row, self.rows - 1)
        self.column = min(saved.column, self.columns - 1)
        self.wrap_pending = saved.wrap_pending and saved.column == self.columns - 1
        self.style = saved.style._replace(link=self.style.link)
        self.origin_mode = saved.origin_mode
        self.charsets = list(saved.charsets)
        self.active_charset = saved.active_charset

    # Erasing, inserting and scrolling

    def erase_in_line(self, part: int) -> None:
        if part <= _ALL:
            start = self.column if part == _TO_END else 0
            end = self.column + 1 if part == _TO_START else self.columns
            self.lines[self.row].erase(start, end, erased(self.style.background))
            self.wrap_pending = False

    def erase_in_display(self, part: int) -> None:
        self.erase_in_line(part)
        if part in (_TO_END, _ALL):
            self.lines[self.row + 1 :] = self._new_lines(self.rows - self.row - 1, self.blank)
        if part in (_TO_START, _ALL):
            self.lines[: self.row] = self._new_lines(self.row, self.blank)

    def erase_characters(self, count: int) -> None:
        self.lines[self.row].erase(self.column, self.column + count, self.blank)
        self.wrap_pending = False

    def insert_characters(self, count: int) -> None:
        self.lines[self.row].insert(self.column, count, self.blank)
        self.wrap_pending = False

    def delete_characters(self, count: int) -> None:
        self.lines[self.row].delete(self.column, count, self.blank)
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
        if self.scrolls_off:
            self._scroll_off(self.lines[: min(count, self.bottom + 1)])
        self._shift_up(self.top, count)

    def scroll_down(self, count: int) -> None:
        self._shift_down(self.top, count)

    def _scroll_off(self, lines: list[Line]) -> None:
        if self.on_scroll_off:
            for line in lines:
                self.on_scroll_off(line)

    def _shift_up(self, first: int, count: int) -> None:
        end = self.bottom + 1
        count = min(count, end - first)
        kept = self.lines[first + count : end]
        self.lines[first:end] = kept + self._new_lines(count, self.blank)
        self._end_wrap_above(first)

    def _shift_down(self, first: int, count: int) -> None:
        end = self.bottom + 1
        count = min(count, end - first)
        kept = self.lines[first : end - count]
        self.lines[first:end] = self._new_lines(count, self.blank) + kept
        self._end_wrap_above(first)
        self._end_wrap_above(end)

    def _end_wrap_above(self, row: int) -> None:
        if row:
            self.lines[row - 1].set_wraps(False)

    def set_region(self, top: int, bottom: int) -> None:
        bottom = min(bottom, self.rows - 1)
        if top < bottom:
            self.top = top
            self.bottom = bottom
            self.move_to(0, 0)

    def _reset_region(self) -> None:
        self.top = 0
        self.bottom = self.rows - 1

    def fill_for_alignment(self) -> None:
        self._reset_region()
        self.move_to(0, 0)
        self.clear()
        for line in self.lines:
            line.write(0, "E" * self.columns, PLAIN)

    # The whole screen

    def clear(self) -> None:
        self.lines = self._new_lines(self.rows, PLAIN)
        self.wrap_pending = False

    def switch_screen(self, alternate: bool) -> None:
        if alternate != self.on_alternate:
            self.on_alternate = alternate
            self.style = self.style._replace(link=None)
            shown = self._hidden_lines or self._new_lines(self.rows, PLAIN)
            self._hidden_lines = self.lines
            self.lines = shown

    def resize(self, columns: int, rows: int) -> None:
        """As in xterm, text is cut and not wrapped again, and the cursor's row stays in view."""
        first_new_stop = -(-self.columns // _TAB_WIDTH) * _TAB_WIDTH
        self.tab_stops = {stop for stop in self.tab_stops if stop < columns}
        self.tab_stops.update(range(first_new_stop, columns, _TAB_WIDTH))
        if columns != self.columns:
            self.column = min(self.column + self.wrap_pending, columns - 1)
            self.wrap_pending = False
        self.columns = columns
        self.rows = rows
        self._reset_region()
        self.row -= self._fit(self.lines, self.on_alternate, self.row)
        if self._hidden_lines:
            other = not self.on_alternate
            self._fit(self._hidden_lines, other, self._saved[other].row)

    def reflow(self, columns: int, rows: int, scrollback: list[Line]) -> list[Line]:
        """As in a modern terminal, the main screen is wrapped again. Returns the new scrollback."""
        saved = self._saved[False]
        cursor = saved if self.on_alternate else self
        main = self._hidden_lines if self.on_alternate else self.lines
        place = (len(scrollback) + cursor.row, cursor.column + cursor.wrap_pending)
        buffer = resized(
            Buffer([*scrollback, *main], self.columns, self.rows, *place), columns, rows
        )
        self.resize(columns, rows)
        main[:] = buffer.lines[buffer.top :]
        row = buffer.row - buffer.top
        column = min(buffer.column, columns - 1)
        is_pending = buffer.column == columns
        if self.on_alternate:
            self._saved[False] = saved._replace(row=row, column=column, wrap_pending=is_pending)
        else:
            self.row, self.column, self.wrap_pending = row, column, is_pending
        return buffer.lines[: buffer.top]

    def _fit(self, lines: list[Line], alternate: bool, cursor_row: int) -> int:
        """Returns how many rows went off the top."""
        dropped = max(0, cursor_row + 1 - self.rows)
        if not alternate:
            self._scroll_off(lines[:dropped])
        lines[:] = lines[dropped : dropped + self.rows]
        for line in lines:
            line.resize(self.columns, PLAIN)
        lines += self._new_lines(self.rows - len(lines), PLAIN)
        saved = self._saved[alternate]
        self._saved[alternate] = saved._replace(row=max(0, saved.row - dropped))
        return dropped
