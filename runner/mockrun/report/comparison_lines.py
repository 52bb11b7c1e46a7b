"""A comparison for the console: each expected line above the actual one, and ^ under a change."""

from collections.abc import Iterator
from itertools import islice

from mockrun.checks.comparison import ComparedRow, Gap, Side, rows, shown
from mockrun.model.problem import Compared
from mockrun.vt.painting import rich_style

_Line = list[tuple[str, str]]

_CONTEXT = 3
_MOST_ROWS = 40
_REACH = 40  # characters around a difference, in a long line
_MARGIN = ("  │ ", "dim")


def comparison_lines(compared: Compared) -> Iterator[_Line]:
    found = list(islice(rows(compared, _CONTEXT), _MOST_ROWS + 1))
    if not found:
        return
    sides = [
        side for row in found if isinstance(row, ComparedRow) for side in (row.expected, row.actual)
    ]
    highest = max(side.number for side in sides if side)
    width = len(str(highest)) + 1 if highest else 0
    expected, actual = compared.labels
    yield [_MARGIN, (f"- {expected}", "green"), ("   ", ""), (f"+ {actual}", "red")]
    for row in found[:_MOST_ROWS]:
        if isinstance(row, Gap):
            yield [_MARGIN, (f"({row.equal_lines:,} equal lines)", "dim")]
        else:
            yield from _row_lines(row, width)
    if compared.is_cut or len(found) > _MOST_ROWS:
        yield [_MARGIN, ("(what follows is left out)", "dim")]


def _row_lines(row: ComparedRow, width: int) -> Iterator[_Line]:
    if row.expected and not row.is_equal:
        yield _side_line(row.expected, width, "-", "green")
    if row.actual and row.is_equal:
        yield _side_line(row.actual, width, " ", "")
    elif row.actual:
        yield _side_line(row.actual, width, "+", "red")
    if row.expected and row.actual and not row.is_equal:
        yield [_MARGIN, (" " * (width + 1) + _carets(row.actual), "bold yellow")]
    if row.note:
        yield [_MARGIN, (" " * (width + 1) + row.note, "yellow")]


def _side_line(side: Side, width: int, sign: str, colour: str) -> _Line:
    line = [_MARGIN, (f"{side.number} ".rjust(width) if width else "", "dim"), (sign, colour)]
    for text, differs, style in shown(side, _REACH):
        if style:
            line.append((text, rich_style(style)))
        else:
            line.append((text, f"reverse {colour}" if differs else colour))
    return line


def _carets(side: Side) -> str:
    """Where something is missing, the caret stands under what follows."""
    from wcwidth import wcswidth  # a run that passes is spared loading it

    carets = ""
    column = 0
    for text, differs, _ in shown(side, _REACH):
        size = max(wcswidth(text), 0)
        if differs:
            carets = carets.ljust(column) + "^" * max(size, 1)
        column += size
    return carets
