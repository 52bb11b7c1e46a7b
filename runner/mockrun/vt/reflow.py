"""Wrapping the main screen's lines again for a new size, as Ghostty does.

1. Rows that a long line ran over are joined, and broken at the new width. So is the scrollback.
2. The cursor stays on its character, and keeps as many rows below it as the new size allows.
3. Empty rows at the bottom give way before any text scrolls off.
"""

from collections.abc import Iterator
from typing import NamedTuple

from mockrun.vt.line import Cell, Line
from mockrun.vt.sgr import PLAIN

_BLANK = Cell(" ", PLAIN, is_entered=False)


class Page(NamedTuple):
    """The scrollback and the screen, which is its last `rows` lines."""

    lines: list[Line]
    columns: int
    rows: int
    row: int  # of the cursor, as an index into `lines`
    column: int  # it equals `columns` while a wrap is pending

    @property
    def top(self) -> int:
        return len(self.lines) - self.rows


def resized(page: Page, columns: int, rows: int) -> Page:
    if columns > page.columns:
        return _with_rows(_with_columns(page, columns, _rows_below_cursor(page)), rows)
    rows_below = rows - 1 - (page.row - page.top)
    page = _with_rows(page, rows)
    return page if columns == page.columns else _with_columns(page, columns, rows_below)


def _with_rows(page: Page, rows: int) -> Page:
    lines = page.lines
    for _ in range(page.rows - rows):
        if len(lines) - 1 == page.row or lines[-1].stored():
            break
        lines.pop()
    # Lines come back from the scrollback only to a cursor that is at the bottom.
    wanted = rows if page.row == len(lines) - 1 else len(lines) + rows - page.rows
    lines += [Line(page.columns, PLAIN) for _ in range(wanted - len(lines))]
    return _with_cursor_in_view(page._replace(rows=rows))


def _with_columns(page: Page, columns: int, rows_below: int) -> Page:
    lines: list[Line] = []
    row = column = 0
    for cells, cursor in _joined(page):
        start = 0
        # The cursor needs a cell of its own, also just after the text.
        has_extra = cursor == len(cells)
        for part, wraps in _broken(cells + [_BLANK] * has_extra, columns):
            if cursor is not None and cursor >= start:
                row, column = len(lines), cursor - start
            lines.append(Line.of(part[: len(cells) - start], columns, wraps))
            start += len(part)
    while len(lines) - 1 > row and not lines[-1].stored():
        lines.pop()
    lines += [Line(columns, PLAIN) for _ in range(page.rows - len(lines))]
    new = _with_cursor_in_view(Page(lines, columns, page.rows, row, min(column, columns)))
    more_wraps = max(0, _wraps_above_cursor(new) - _wraps_above_cursor(page))
    missing = rows_below - more_wraps - _rows_below_cursor(new)
    lines += [Line(columns, PLAIN) for _ in range(missing)]
    return new


def _joined(page: Page) -> Iterator[tuple[list[Cell], int | None]]:
    """Each whole line, and the place of the cursor if it is in that line."""
    cells: list[Cell] = []
    cursor = None
    for index, line in enumerate(page.lines):
        if index == page.row:
            cursor = len(cells) + page.column
        cells += line.stored()
        if not line.wraps or index == len(page.lines) - 1:
            yield cells, cursor
            cells, cursor = [], None


def _broken(cells: list[Cell], columns: int) -> Iterator[tuple[list[Cell], bool]]:
    """Each row, and whether the line goes on after it. A wide character is never split."""
    start = 0
    while len(cells) - start > columns:
        end = start + columns - (not cells[start + columns].text)
        yield cells[start:end], True
        start = end
    yield cells[start:], False


def _with_cursor_in_view(page: Page) -> Page:
    return page if page.row >= page.top else page._replace(row=page.top, column=0)


def _rows_below_cursor(page: Page) -> int:
    return len(page.lines) - 1 - page.row


def _wraps_above_cursor(page: Page) -> int:
    return sum(line.wraps for line in page.lines[max(0, page.top - 1) : page.row])
