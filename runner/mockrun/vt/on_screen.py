"""Finding a matcher on a screen."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from mockrun.model.frame import Frame, Row, Style
from mockrun.vt.matcher import Matcher, Span

Cell = tuple[int, int]  # row and column, from 0
# A screen is read three ways: by its rows, with wrapped rows joined, and with each row's blanks.
Reading = Literal["rows", "joined", "blanks"]
READINGS: tuple[Reading, ...] = ("rows", "joined", "blanks")


class ScreenMatch(NamedTuple):
    cells: tuple[Cell, ...]
    captures: dict[str, str]
    text: str

    def styles(self, frame: Frame) -> list[Style]:
        """Of the characters that can be seen; of the blanks only if it is all blank."""
        inked = [cell for cell in self.cells if frame.rows[cell[0]].cells[cell[1]] != " "]
        return [frame.rows[row].styles[column] for row, column in inked or self.cells]


def screen_matches(
    frame: Frame, matcher: Matcher, rows: range, readings: tuple[Reading, ...] = READINGS
) -> Iterator[ScreenMatch]:
    """`matcher` is for text, not for bytes."""
    seen = set()
    for reading in readings:
        lines = [_line(frame.rows[index], reading, index == rows[-1]) for index in rows]
        text = "".join(lines)
        if text in seen or not text:
            continue
        seen.add(text)
        spans = _spans(matcher, text)
        places = _places(frame, rows, lines) if spans else []
        for start, end, captures in spans:
            cells = tuple(cell for cell in places[start:end] if cell)
            yield ScreenMatch(cells, captures, text[start:end])


def _spans(matcher: Matcher, text: str) -> list[Span]:
    if matcher.kind == "equals":
        whole = text.rstrip("\n")
        is_equal = matcher._replace(text=matcher.text.rstrip("\n")).is_all_of(whole)
        return [Span(0, len(whole), {})] if is_equal else []
    if matcher.kind == "regex" and not text.endswith("\n\n"):
        text = text[:-1]  # the last newline only ends the screen
    return list(matcher.spans(text))


def _line(row: Row, reading: Reading, is_last: bool) -> str:
    if reading == "joined" and row.wraps and not is_last:
        return "".join(row.cells)
    if reading == "blanks":
        return "".join(row.cells) + "\n"
    return row.text + "\n"


def _places(frame: Frame, rows: range, lines: list[str]) -> list[Cell | None]:
    """The cell of each character of the joined lines."""
    places: list[Cell | None] = []
    for index, line in zip(rows, lines, strict=True):
        columns = [column for column, cell in enumerate(frame.rows[index].cells) for _ in cell]
        places += [(index, column) for column in columns[: len(line.removesuffix("\n"))]]
        if line.endswith("\n"):
            places.append(None)
    return places
