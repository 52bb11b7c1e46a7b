"""A subject that is a screen, or some of its rows."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mockrun.checks.diffs import Read, reader_of, text_difference, with_closest
from mockrun.checks.misses import Unreadable, plural, sentence, spelling_hint
from mockrun.checks.subject import WRAP, Match, Subject
from mockrun.model.frame import Frame, Style
from mockrun.model.problem import StepFailed
from mockrun.model.quoting import quoted
from mockrun.text.masking import Masker
from mockrun.text.matcher import Matcher
from mockrun.vt.colors import color_name
from mockrun.vt.on_screen import (
    READINGS,
    Cell,
    RowReading,
    ScreenMatch,
    is_only_entered,
    screen_matches,
)
from mockrun.vt.styled_text import FIELD_NAMES, Substitution, styled_lines

Looks = Mapping[str, Any]  # by the fields of Style
ENTERED_HINT = (
    "What you typed does not count as the program's answer. To check the typing itself, "
    'put the prompt before it in the text, or check it between "write" and "press: enter".'
)


class ScreenSubject(Subject):
    unwanted = "still shows {}"

    def __init__(
        self,
        frame: Frame,
        rows: range | None = None,
        looks: Looks | None = None,
        with_styles: bool = False,
        answers_only: bool = False,
    ) -> None:
        """`rows` count from 0. Only text that has the `looks` is found.

        With `answers_only`, a text that stands only in a line that was entered is not found.
        """
        self.name = "the screen with its scrollback" if frame.scrollback else "the screen"
        self._frame = frame
        self._all_rows = range(len(frame.rows))
        self._rows = rows or self._all_rows
        if rows:
            require_rows(rows, len(frame.rows), self.name)
            self.name = _rows_name(rows, self.name)
        self._looks = looks or {}
        self._with_styles = with_styles
        self._answers_only = answers_only
        self._start: Cell = (0, 0)
        self._outside: ScreenSubject | None = None  # what it is a line of

    @property
    def start(self) -> Cell:
        return self._start

    def texts(self) -> Iterator[str]:
        yield self._text(self._frame).replace(WRAP, "")

    def wrapped_text(self, masker: Masker) -> str:
        return self._text(masker.frame(self._frame))

    def styled_lines(self, masker: Masker, substitutions: Sequence[Substitution]) -> list[str]:
        if not self._with_styles:
            return []
        rows = masker.frame(self._frame).rows
        return styled_lines(rows[self._rows.start : self._rows.stop], substitutions)

    def _text(self, frame: Frame) -> str:
        pieces = []
        for index in self._rows:
            row = frame.rows[index]
            if index < self._start[0]:
                continue
            text = "".join(row.cells[self._start[1] if index == self._start[0] else 0 :])
            if row.wraps and index != self._rows[-1]:
                pieces.append(text + WRAP)
            else:
                pieces.append(text.rstrip(" ") + "\n")
        return "".join(pieces).rstrip("\n")

    def bytes_reader(self) -> Read:
        return reader_of("".join(self.texts()).encode())

    def _matches(
        self, matcher: Matcher, readings: tuple[RowReading, ...] = READINGS
    ) -> Iterator[ScreenMatch]:
        wanted = _for_text(matcher)
        for match in screen_matches(self._frame, wanted, self._rows, readings, self._start):
            if self._answers_only and is_only_entered(self._frame, wanted, match):
                continue
            if all(self._has_looks(style) for style in match.styles(self._frame)):
                yield match

    def with_echo(self) -> "ScreenSubject":
        whole = copy.copy(self)
        whole._answers_only = False
        return whole

    def times_entered(self, matcher: Matcher) -> int:
        """How often it shows in the lines that were entered."""
        return self.with_echo().count(matcher) - self.count(matcher)

    def _has_looks(self, style: Style) -> bool:
        return all(getattr(style, name) == wanted for name, wanted in self._looks.items())

    def find(self, matcher: Matcher) -> Match | None:
        match = self._first(matcher)
        if match is None:
            return None
        rest = self._from(match.end)
        may_grow = False
        if match.cells:
            may_grow = matcher.may_grow and match.cells[-1][0] == self._frame.cursor[0]
        top = self._frame.scrollback
        on_screen = tuple((row - top, column) for row, column in match.cells if row >= top)
        return Match(match.captures, match.text, rest, may_grow, on_screen)

    def _first(self, matcher: Matcher) -> ScreenMatch | None:
        """One that wraps may stand before one that does not."""
        match = next(self._matches(matcher), None)
        if match and match.cells and any(self._frame.rows[index].wraps for index in self._rows):
            joined = next(self._matches(matcher, ("joined",)), None)
            if joined and joined.cells and joined.cells[0] < match.cells[0]:
                return joined
        return match

    def _from(self, start: Cell) -> "ScreenSubject":
        rest = copy.copy(self)
        rest._start = start
        return rest

    def whole(self) -> "ScreenSubject":
        return self._from((0, 0))

    def leave(self, rest: Subject) -> Subject:
        if self._outside is None:
            return rest
        return self._outside._from(rest.start if rest.start > self.start else (self._rows.stop, 0))

    def count(self, matcher: Matcher) -> int:
        return len(self.occurrences(matcher))

    def occurrences(self, matcher: Matcher) -> list[ScreenMatch]:
        """In reading order."""
        by_rows = list(self._matches(matcher, ("rows",)))
        joined = list(self._matches(matcher, ("joined",)))
        return max(by_rows, joined, key=len) or list(self._matches(matcher, ("blanks",)))

    def line(self, number: int) -> "ScreenSubject | None":
        """A line that wraps is one line."""
        if number > self.whole().line_count():
            return None
        rows = self._rows
        ends = [index for index in rows if not self._frame.rows[index].wraps or index == rows[-1]]
        if ends[number - 1] < self._start[0]:
            return None
        line = copy.copy(self)
        line._outside = self
        line.name = f"line {number} of {self.name}"
        line._rows = range(ends[number - 2] + 1 if number > 1 else rows[0], ends[number - 1] + 1)
        return line

    def lacks(self, matcher: Matcher, masker: Masker) -> StepFailed:
        frame = self._frame
        if self._answers_only and self.with_echo().find(matcher) and not self.find(matcher):
            return StepFailed(
                sentence(f"{self.name} shows {matcher} only in a line that the scenario entered."),
                ENTERED_HINT,
            )
        in_place = next(screen_matches(frame, _for_text(matcher), self._rows), None)
        if in_place and not all(map(self._has_looks, in_place.styles(frame))):
            return self._wrong_looks(matcher, in_place)
        text = self._text(masker.frame(frame)).replace(WRAP, "")
        hint = spelling_hint(matcher, text)
        if matcher.kind == "equals":
            differing = text_difference(matcher.text.rstrip("\n") + "\n", text + "\n")
            if differing:
                message = sentence(f"{self.name} is not the expected text.")
                return differing.failure(masker, message, shows_line_ends=False)
        anywhere = next(screen_matches(frame, _for_text(matcher), self._all_rows), None)
        if anywhere and anywhere.cells and not in_place and self._rows:
            row, _ = anywhere.cells[0]
            return StepFailed(
                f"The screen shows {matcher} in row {row + 1}, not in {_rows_words(self._rows)}.",
                "Correct the place, or leave it out to look everywhere.",
            )
        failure = StepFailed(sentence(f"{self.name} did not show {matcher}."), hint)
        return with_closest(failure, masker, matcher, text)

    def _wrong_looks(self, matcher: Matcher, match: ScreenMatch) -> StepFailed:
        wrong = next(style for style in match.styles(self._frame) if not self._has_looks(style))
        names = [name for name, wanted in self._looks.items() if getattr(wrong, name) != wanted]
        actual = ", ".join(_look_as_yaml(name, getattr(wrong, name)) for name in names)
        wanted = ", ".join(_look_as_yaml(name, self._looks[name]) for name in names)
        return StepFailed(
            f"The screen shows {matcher} with {actual}, not {wanted}.",
            "Correct the step or the program.",
        )


def require_rows(rows: range, available: int, name: str = "the screen") -> None:
    if rows.stop > available:
        raise Unreadable.saying(
            f"{name} has {plural(available, 'row')}, so there is no row {rows.stop}.",
            'Change "row", "rows" or "size".',
        )


def _rows_words(rows: range) -> str:
    if len(rows) == 1:
        return f"row {rows.stop}"
    return f"rows {rows.start + 1} to {rows.stop}"


def _rows_name(rows: range, whole: str) -> str:
    """A name in the singular, so that it fits every sentence about a subject."""
    if len(rows) == 1:
        return f"{_rows_words(rows)} of {whole}"
    return f"{whole} in {_rows_words(rows)}"


def _for_text(matcher: Matcher) -> Matcher:
    if not matcher.data:
        return matcher
    try:
        return Matcher("text", matcher.data.decode())
    except UnicodeDecodeError as error:
        raise Unreadable.saying(
            f"a screen holds only characters, and {matcher} are not UTF-8.",
            'To look for bytes in the output, use "expect".',
        ) from error


def _look_as_yaml(name: str, value: Any) -> str:
    if name == "link":
        return f"link: {quoted(value)}" if value else "no link"
    if isinstance(value, bool):
        return f"{FIELD_NAMES.get(name, name)}: {str(value).lower()}"
    return f"{name}: {color_name(value)}"
