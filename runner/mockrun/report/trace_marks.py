"""Where a text stands on a screen. If it could be one of several places, it is not marked.

Blanks are left out on both sides, so that tabs and line breaks do not matter.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice

from mockrun.checks.comparison import ComparedRow, rows
from mockrun.model.frame import Frame
from mockrun.model.problem import Compared
from mockrun.text.text_view import squeezed

Cell = tuple[int, int]  # a row and a column, from 0

_MOST_ROWS = 100


def stands_once(part: str, text: str) -> bool:
    return 0 <= text.find(part) == text.rfind(part) if part else False


def cells_of(text: str, frame: Frame) -> list[Cell]:
    """With the blanks between its words."""
    cells: list[Cell] = []
    for row, found in groupby(_places(text, frame), key=lambda cell: cell[0]):
        columns = [column for _, column in found]
        cells += [(row, column) for column in range(columns[0], columns[-1] + 1)]
    return _whole_characters(cells, frame)


def still_stands(text: str, cells: Sequence[Cell], frame: Frame) -> bool:
    """A check may hold early, and the program draw on before the step ends."""
    shown = "".join(
        "".join(frame.rows[row].cells[column : column + 1])
        for row, column in cells
        if row < len(frame.rows)
    )
    return squeezed(shown).startswith(squeezed(text))  # A long text is cut.


def wrong_cells(compared: Compared, frame: Frame) -> Iterator[Cell]:
    """Those of the characters that the screen has in place of the expected ones."""
    for row in islice(rows(compared, context=0), _MOST_ROWS):
        if isinstance(row, ComparedRow) and row.expected and row.actual:
            places = iter(_places(row.actual.text, frame))
            for text, differs, _ in row.actual.pieces:
                cells = list(islice(places, len(squeezed(text))))
                yield from _whole_characters(cells, frame) if differs else ()


def _places(text: str, frame: Frame) -> list[Cell]:
    """One for each character that is not blank."""
    wanted = squeezed(text)
    characters = []
    cells = []
    for row_index, row in enumerate(frame.rows):
        for column, cell in enumerate(row.cells):
            for character in cell.strip():
                characters.append(character)
                cells.append((row_index, column))
    shown = "".join(characters)
    if not stands_once(wanted, shown):
        return []
    start = shown.find(wanted)
    return cells[start : start + len(wanted)]


def _whole_characters(cells: list[Cell], frame: Frame) -> list[Cell]:
    """A wide character has a second cell."""
    halves = [
        (row, column + 1)
        for row, column in cells
        if frame.rows[row].cells[column + 1 : column + 2] == ("",)
    ]
    return cells + halves
