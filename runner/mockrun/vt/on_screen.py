"""Finding a matcher on a screen."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, groupby
from typing import Literal, NamedTuple

from mockrun.model.frame import Frame, Row, Style
from mockrun.text.matcher import Matcher, Span

Cell = tuple[int, int]  # row and column, from 0
# A screen is read three ways: by its rows, with wrapped rows joined, and with each row's blanks.
RowReading = Literal["rows", "joined", "blanks"]
READINGS: tuple[RowReading, ...] = ("rows", "joined", "blanks")
# A picture, and then a zero-width joiner or a skin tone.
_JOINED_EMOJI = re.compile(
    "[\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f?[\u200d\U0001f3fb-\U0001f3ff]"
)


class ScreenMatch(NamedTuple):
    cells: tuple[Cell, ...]
    captures: dict[str, str]
    text: str
    end: Cell  # where what follows it begins

    def styles(self, frame: Frame) -> list[Style]:
        """Of the characters that can be seen; of the blanks only if it is all blank."""
        inked = [cell for cell in self.cells if frame.rows[cell[0]].cells[cell[1]] != " "]
        return [frame.rows[row].styles[column] for row, column in inked or self.cells]


def is_only_entered(frame: Frame, matcher: Matcher, match: ScreenMatch) -> bool:
    """Whether it owes all to a line that was entered. A pattern may have taken the prompt too."""
    rows = frame.rows
    if not any(column in rows[row].entered for row, column in match.cells):
        return False
    typed = ""
    other = ""
    for index, cells in groupby(dict.fromkeys(match.cells), key=lambda cell: cell[0]):
        row = rows[index]
        for _, column in cells:
            if column in row.entered:
                typed += row.cells[column]
            else:
                other += row.cells[column]
        if not row.wraps:
            typed += "\n" * bool(row.entered)
            other += "\n"
    if not other.strip():
        return True
    if matcher.pattern is None or matcher.kind == "equals":
        return False
    return any(matcher.spans(typed)) and not any(matcher.spans(other))


def screen_matches(
    frame: Frame,
    matcher: Matcher,
    rows: range,
    readings: tuple[RowReading, ...] = READINGS,
    since: Cell = (0, 0),
) -> Iterator[ScreenMatch]:
    """`matcher` is for text, not for bytes."""
    seen = set()
    for reading in readings:
        lines = [_line(frame.rows[index], reading, index == rows[-1]) for index in rows]
        text = "".join(lines)
        if text in seen or not text:
            continue
        seen.add(text)
        starts = list(accumulate(map(len, lines), initial=0))
        first = _offset(frame, rows, lines, starts, since)
        for start, end, captures in _spans(matcher, text, first):
            cells = tuple(_cells(frame, rows, lines, starts, start, end))
            place = bisect_right(starts, end) - 1
            after = (rows.start + place, 0)
            if place < len(lines):
                after = (rows[place], _column(frame.rows[rows[place]], end - starts[place]))
            yield ScreenMatch(cells, captures, text[start:end], max(after, since))


def _offset(frame: Frame, rows: range, lines: list[str], starts: list[int], cell: Cell) -> int:
    """Of a cell, in the joined lines."""
    row, column = cell
    if row not in rows:
        return 0 if row < rows.start else starts[-1]
    place = row - rows.start
    before = "".join(frame.rows[row].cells[:column])
    return starts[place] + min(len(before), len(lines[place].removesuffix("\n")))


def _column(row: Row, characters: int) -> int:
    """The first before which so many characters stand."""
    return bisect_left(list(accumulate(map(len, row.cells), initial=0)), characters)


def _spans(matcher: Matcher, text: str, first: int) -> list[Span]:
    if matcher.kind == "equals":
        whole = text[first:].rstrip("\n")
        is_equal = matcher._replace(text=matcher.text.rstrip("\n")).is_all_of(whole)
        return [Span(first, first + len(whole), {})] if is_equal else []
    if matcher.kind == "regex" and not text.endswith("\n\n"):
        text = text[:-1]  # the last newline only ends the screen
    return list(matcher.spans(text, first)) if first <= len(text) else []


def _line(row: Row, reading: RowReading, is_last: bool) -> str:
    if reading == "joined" and row.wraps and not is_last:
        return "".join(row.cells)
    if reading == "blanks":
        return "".join(row.cells) + "\n"
    return row.text + "\n"


def _cells(
    frame: Frame, rows: range, lines: list[str], starts: list[int], start: int, end: int
) -> Iterator[Cell]:
    """The cells of a part of the joined lines. `starts` has the offset of each line."""
    for place in range(bisect_right(starts, start) - 1, bisect_left(starts, end)):
        index = rows[place]
        columns = [column for column, cell in enumerate(frame.rows[index].cells) for _ in cell]
        shown = columns[: len(lines[place].removesuffix("\n"))]
        for column in shown[max(0, start - starts[place]) : end - starts[place]]:
            yield index, column


def has_joined_emoji(frame: Frame) -> bool:
    """Whether it shows an emoji made of several, whose width terminals disagree on."""
    return _JOINED_EMOJI.search(frame.text) is not None
