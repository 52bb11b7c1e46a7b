"""Denial a matcher on a screen."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mockrun.model.frame import Frame, Style
from mockrun.vt.matcher import Matcher

Cell = tuple[int, int]  # row and column, from 0


class ScreenMatch(NamedTuple):
    cells: tuple[Cell, ...]
    captures: dict[str, str]

    def styles(self, frame: Frame) -> list[Style]:
        """Of the characters that can be seen; of the blanks only if it is all blank."""
        inked = [cell for cell in self.cells if frame.rows[cell[0]].cells[cell[1]] != " "]
        return [frame.rows[row].styles[column] for row, column in inked or self.cells]


def screen_matches(frame: Frame, matcher: Matcher, row: int | None = None) -> Iterator[ScreenMatch]:
    """A screen is read three ways: by its rows, with wrapped rows joined, and with the blanks after each row."""
    rows = range(len(frame.rows)) if row is None else range(row, min(row + 1, len(frame.rows)))
    literal = matcher.data.decode(errors="replace") if matcher.data else matcher.text
    pattern = matcher.pattern or re.compile(re.escape(literal))
    readings = [(False, False), (True, False), (False, True)]
    read: set[str] = set()
    for joins_wrapped, keeps_blanks in readings:
        lines = [_line(frame, index, joins_wrapped and row is None, keeps_blanks) for index in rows]
        text = "".join(lines)
        if text in read or not text:
            continue
        read.add(text)
        if matcher.kind == "equals":
            whole = text.rstrip("\n")
            spans = [(0, len(whole), dict[str, str]())] if whole == literal.rstrip("\n") else []
        else:
            # The last newline only ends the screen: no empty line follows it for a regex to match.
            matches = pattern.finditer(text, 0, len(text) - (matcher.pattern is not None))
            spans = [(*found.span(), found.groupdict("")) for found in matches]
        places = _places(frame, rows, lines) if spans else []
        for start, end, captures in spans:
            yield ScreenMatch(tuple(cell for cell in places[start:end] if cell), captures)


def _line(frame: Frame, index: int, joins_wrapped: bool, keeps_blanks: bool) -> str:
    row = frame.rows[index]
    if joins_wrapped and row.wraps:
        return "".join(row.cells)
    return ("".join(row.cells) if keeps_blanks else row.text) + "\n"


def _places(frame: Frame, rows: range, lines: list[str]) -> list[Cell | None]:
    """The cell of each character of the joined lines."""
    places: list[Cell | None] = []
    for index, line in zip(rows, lines, strict=True):
        cells: list[Cell] = [
            (index, column) for column, cell in enumerate(frame.rows[index].cells) for _ in cell
        ]
        places += cells[: len(line.removesuffix("\n"))]
        if line.endswith("\n"):
            places.append(None)
    return places
