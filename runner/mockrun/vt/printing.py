"""Puts text on the grid at the cursor: wrapping, wide characters, marks and grapheme clusters."""

import re
from collections.abc import Sequence

from mockrun.vt.characters import (
    cells_and_marks,
    cells_of,
    continues_cluster,
    is_wide_cluster,
    plain_cells,
)
from mockrun.vt.grid import Grid

_LONGEST_REMEMBERED = 256
# A run of characters that each begin a cluster (Latin, boxes, ideographs), or one other character.
_CLUSTER_PIECES = re.compile(r"([ -~\xc0-\u02ff\u2500-\u259f\u4e00-\u9fff]+)|(.)")


def print_text(grid: Grid, text: str) -> None:
    """`text` is not empty and holds no C0 controls."""
    if charset := grid.charsets[grid.active_charset]:
        text = text.translate(charset)
    cells: Sequence[str]
    if text.isascii():
        cells = text
    elif grid.joins_clusters:
        _print_clusters(grid, text)
        return
    elif len(text) > _LONGEST_REMEMBERED or not (cells := plain_cells(text)):
        _print_code_points(grid, text)
        return

    grid.last_printed = cells
    end = grid.column + len(cells)
    if end < grid.columns and not grid.insert_mode:
        # The usual case: the text ends before the last column, so nothing can wrap.
        grid.lines[grid.row].write(grid.column, cells, grid.style)
        grid.column = end
    else:
        _write(grid, cells)


def repeat(grid: Grid, count: int) -> None:
    """REP: print the last character again."""
    if not grid.last_printed:
        return
    is_wide = not grid.last_printed[-1]
    cells = list(grid.last_printed[-1 - is_wide :])
    # Once the screen is full, another whole row of the same character changes nothing on it.
    per_row = max(1, grid.columns // len(cells))
    enough = per_row * (2 * grid.rows + 1)
    if count > enough:
        count = enough + count % per_row
    _write(grid, cells * count)


def _print_code_points(grid: Grid, text: str) -> None:
    for cells, mark in cells_and_marks(text):
        if cells:
            _write(grid, cells)
            grid.last_printed = cells
        if mark and (column := _previous_column(grid)) is not None:
            grid.lines[grid.row].combine(column, mark)


def _print_clusters(grid: Grid, text: str) -> None:
    """A cluster grows in its cell, so that it does not matter where a read splits it."""
    for run, character in _CLUSTER_PIECES.findall(text):
        column = _previous_column(grid)
        if run or column is None:
            _print_code_points(grid, run or character)
        elif continues_cluster(grid.lines[grid.row].cell(column), character):
            _extend_cluster(grid, column, character)
        elif cells_of(character):
            _print_code_points(grid, character)


def _extend_cluster(grid: Grid, column: int, character: str) -> None:
    line = grid.lines[grid.row]
    line.combine(column, character)
    cluster = line.cell(column)
    was_wide = not line.cell(column + 1)
    if is_wide_cluster(cluster) == was_wide:
        return
    # A variation selector has changed the width, so the cluster is printed anew.
    line.write(column, " " * (1 + was_wide), grid.style)
    grid.set_column(column)
    _write(grid, [cluster] if was_wide else [cluster, ""])


def _previous_column(grid: Grid) -> int | None:
    """Where the character before the cursor begins, or None at the start of a row."""
    column = grid.column + grid.wrap_pending - 1
    if column < 0:
        return None
    if not grid.lines[grid.row].cell(column):
        return column - 1
    return column


def _write(grid: Grid, cells: Sequence[str]) -> None:
    start = 0
    total = len(cells)
    while start < total:
        if grid.wrap_pending and grid.autowrap:
            grid.lines[grid.row].set_wraps(True)
            grid.next_line()
        end = start + grid.columns - grid.column
        if end >= total:
            end = total
        elif not cells[end]:
            end -= 1
        if end > start:
            _write_in_row(grid, cells[start:end])
            start = end
        elif grid.autowrap and grid.columns > 1:
            # A wide character does not fit in the last column, so it goes to the next row.
            grid.lines[grid.row].erase(grid.column, grid.columns, grid.style)
            grid.wrap_pending = True
        else:
            start += 2
        if grid.wrap_pending and not grid.autowrap and isinstance(cells, str):
            # The rest lands on the last column, where only the last character stays.
            start = max(start, total - 1)


def _write_in_row(grid: Grid, cells: Sequence[str]) -> None:
    line = grid.lines[grid.row]
    if grid.insert_mode:
        line.insert(grid.column, len(cells), grid.blank)
    line.write(grid.column, cells, grid.style)
    grid.column += len(cells)
    grid.wrap_pending = grid.column == grid.columns
    if grid.wrap_pending:
        grid.column -= 1
