"""What stands out on a screen, such as the chosen entry of a menu. Plain text cannot show that."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from mockrun.model.frame import Frame, Row, Style
from mockrun.vt.styled_text import styled_lines

_MOST_ROWS = 6
_PLAIN = Style()


class _Run(NamedTuple):
    row: int
    columns: range


def highlights(frame: Frame) -> list[str]:
    """Rows in the notation of a snapshot with styles, with only their texts in a rare style."""
    rows = frame.rows[frame.scrollback :]
    runs: dict[Style, list[_Run]] = {}
    for number, row in enumerate(rows):
        for style, columns in _texts(row):
            runs.setdefault(style, []).append(_Run(number, columns))
    if not runs:
        return []
    size = {style: sum(len(run.columns) for run in runs[style]) for style in runs}
    usual = max(runs, key=lambda style: (len(runs[style]), style == _PLAIN, size[style]))

    def order(style: Style) -> tuple[bool, int]:
        has_usual_ground = (style.reverse, style.background) == (usual.reverse, usual.background)
        return has_usual_ground, size[style]

    chosen: list[_Run] = []
    for style in sorted(runs, key=order):
        is_everywhere = style == usual and len(runs[style]) > 1
        fits = len({run.row for run in chosen + runs[style]}) <= _MOST_ROWS
        if style != _PLAIN and fits and not is_everywhere:
            chosen += runs[style]
    kept = [_only(row, number, chosen) for number, row in enumerate(rows)]
    return [" ".join(line.split()) for line in styled_lines(kept)]


def _texts(row: Row) -> Iterator[tuple[Style, range]]:
    """Runs of one style that hold a letter or a digit, without the blanks at their ends."""
    for style, group in groupby(range(len(row.cells)), key=lambda column: row.styles[column]):
        inked = [column for column in group if row.cells[column] != " "]
        if any(row.cells[column][:1].isalnum() for column in inked):
            yield style, range(inked[0], inked[-1] + 1)


def _only(row: Row, number: int, chosen: list[_Run]) -> Row:
    cells = [" "] * len(row.cells)
    styles = [_PLAIN] * len(row.cells)
    for run in chosen:
        if run.row == number:
            for column in run.columns:
                cells[column] = row.cells[column]
                styles[column] = row.styles[column]
    return Row(tuple(cells), tuple(styles))
