"""Marks the cells that only show a line that was entered. They are no answer to a screen check.

1. The kernel's echo is marked when its newline comes. If Enter comes on its own, that is at once.
2. A line editor's drawing is the typed text after its prompt. If keys have edited the line or
   recalled it, it is all that stands after the prompt at Enter. Stars in its place are no drawing.
3. A line that was typed ahead may be drawn once more, after the editor's next prompt.
4. A full-screen program has no such drawing. It uses the alternate screen, or it places the cursor
   by its row and has text below it.
5. A cell that is written again loses its mark.

Texts are compared by their ink: without blanks, which may be drawn as moves of the cursor.
"""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from mockrun.text.tokenizer import KEY
from mockrun.vt.echo import LineDiscipline, LineModes, LineTooLong
from mockrun.vt.grid import Grid
from mockrun.vt.line import Line

_PASTE = b"\x1b[200~"
_CTRL_D = b"\x04"
_INTERRUPTS = (b"\x03", b"\x1a")  # Ctrl-C and Ctrl-Z
_STARS = re.compile(r"(\W)\1*")
_MOST_LINES = 1000  # of one input; and of output before a line that is awaited
_MOST_SKIPPED = 8  # lines that were typed ahead, but that another program has read
_LONGEST_LINE = 1 << 16


@dataclass
class _Awaited:
    text: str
    prompt: str = ""  # for a drawing: the prompt's last word, since the rest may change
    tail: str = ""  # for an echo: the end of the text, which comes with the newline
    newlines: int = 0  # within the text
    patience: int = _MOST_LINES
    is_new: bool = True  # it was not yet drawn at Enter


@dataclass
class _TypedLine:
    """The line that is being typed to an editor."""

    prompt: str  # empty if this is no line editor
    right: str  # what stood to the right of the cursor at first
    typed: str = ""
    newlines: int = 0  # that were pasted
    is_edited: bool = False


class EnteredLines:
    def __init__(self, grid: Grid, scrolled_off: Callable[[], Iterator[Line]]) -> None:
        """`scrolled_off` gives the lines above the screen, nearest first."""
        self._grid = grid
        self._scrolled_off = scrolled_off
        self._kernel = LineDiscipline()
        self._echoes: deque[_Awaited] = deque()
        self._drawings: deque[_Awaited] = deque(maxlen=_MOST_LINES)
        self._field: _TypedLine | None = None
        # Typed with its Enter, a line may be drawn twice in the same rows.
        self._just_drawn: tuple[_Awaited, list[Line]] | None = None
        self._last_word = ""  # of the latest prompt
        self._last_typed = ""

    @property
    def is_waiting(self) -> bool:
        return bool(self._echoes or self._drawings)

    def type(self, data: bytes, modes: LineModes) -> None:
        self._just_drawn = None
        if not modes.echoes_on_reading:
            self._echoes.clear()  # earlier input has had its echo
        if modes.echo:
            self._field = None
            self._type_to_kernel(data, modes)
            return
        self._kernel = LineDiscipline()
        if modes.canonical or self._grid.on_alternate:
            self._field = None
        else:
            self._drawings.clear()
            self._type_to_editor(data)

    def _type_to_kernel(self, data: bytes, modes: LineModes) -> None:
        for text, ending in _pieces(data):
            if text == _CTRL_D:
                text, ending = b"", text
            try:
                self._kernel.type(text, modes._replace(canonical=True))
            except LineTooLong:
                return
            if not (ending and self._kernel.line):
                continue
            line = _ink(modes.shown(self._kernel.line))
            self._kernel = LineDiscipline()
            if not text:
                self._mark_echo(line)
            elif line:
                tail = _ink(text)
                self._echoes.append(_Awaited(line, tail=tail if line.endswith(tail) else line))
            if line and self._last_word:
                self._drawings.append(_Awaited(line, self._last_word))

    def _type_to_editor(self, data: bytes) -> None:
        field = self._field
        if not (field and field.prompt and self._after_prompt(field) is not None):
            field = self._field = self._new_field()
        self._last_typed = (self._last_typed + _ink(KEY.sub(b"", data)))[-self._grid.columns :]
        if not field.prompt:
            return
        if data.startswith(_PASTE):
            field.typed += _ink(KEY.sub(b"", data))
            field.newlines += len(data.splitlines()) - 1
            return
        for text, ending in _pieces(data):
            field.typed = (field.typed + _ink(KEY.sub(b"", text)))[-_LONGEST_LINE:]
            field.is_edited |= bool(KEY.search(text))
            if ending:
                self._enter(field, is_drawn=data == ending)
                field = self._field = _TypedLine(field.prompt, field.right)
        if data.endswith((b"\r", b"\n", *_INTERRUPTS)):
            self._field = None

    def _new_field(self) -> _TypedLine:
        grid = self._grid
        cells = grid.lines[grid.row].freeze().cells
        words = "".join(cells[: grid.column]).split(" ")
        prompt = "".join(words)
        is_full_screen = grid.was_placed and any(line.ink() for line in grid.lines[grid.row + 1 :])
        # A program that only copies its input leaves the end of that input before the cursor.
        if is_full_screen or (self._last_typed.endswith(prompt) and prompt != self._last_word):
            return _TypedLine("", "")
        if prompt:
            self._last_word = next(filter(None, reversed(words)))
        return _TypedLine(prompt, "".join(cells[grid.column :]).replace(" ", ""))

    def _enter(self, field: _TypedLine, is_drawn: bool) -> None:
        text = field.typed
        if is_drawn and field.is_edited:
            shown = (self._after_prompt(field) or "").removesuffix(field.right)
            text = "" if _STARS.fullmatch(shown) else shown
        if not text:
            return
        drawing = _Awaited(text, self._last_word, newlines=field.newlines, is_new=not is_drawn)
        if is_drawn:
            # It is still awaited for as many rows as it has, since many editors draw it once more.
            self._mark_drawing(drawing)
            drawing.patience = 1 + field.newlines + len(field.prompt + text) // self._grid.columns
        self._drawings.append(drawing)

    def before_newline(self) -> None:
        if self._echoes:
            echo = self._echoes[0]
            if _ink_of(self._cursor_rows(len(echo.tail))).endswith(echo.tail):
                self._echoes.popleft()
                if not self._mark_echo(echo.text):
                    self._mark_echo(echo.tail)
                return
        for index, drawing in enumerate(islice(self._drawings, _MOST_SKIPPED)):
            if self._mark_drawing(drawing):
                if drawing.is_new:
                    self._just_drawn = drawing, self._rows_for(drawing)
                for _ in range(index + 1):
                    self._drawings.popleft()
                return
        for awaited in (self._echoes, self._drawings):
            if awaited:
                awaited[0].patience -= 1
                if not awaited[0].patience:
                    self._give_up(awaited)

    def _give_up(self, awaited: deque[_Awaited]) -> None:
        """What waits behind it gets one look each, so that a flood is not followed for long."""
        awaited.popleft()
        if awaited:
            awaited[0].patience = 1

    def after_output(self) -> None:
        """A check may look before the rest of a drawing has come."""
        for drawing in islice(self._drawings, _MOST_SKIPPED):
            self._mark_drawing(drawing)
        if self._just_drawn:
            _mark_after_prompt(*self._just_drawn)

    def _mark_echo(self, text: str) -> bool:
        """Its last copy up to the cursor's row. Output may have come between it and Enter."""
        grid = self._grid
        rows = list(islice(self._rows_upwards(), grid.rows + len(text) // grid.columns + 1))[::-1]
        start = _ink_of(rows).rfind(text)
        if start >= 0:
            _mark(rows, range(start, start + len(text)))
        return start >= 0

    def _mark_drawing(self, drawing: _Awaited) -> bool:
        return _mark_after_prompt(drawing, self._rows_for(drawing))

    def _rows_for(self, drawing: _Awaited) -> list[Line]:
        return self._cursor_rows(2 * len(drawing.text) + len(drawing.prompt), drawing.newlines)

    def _after_prompt(self, field: _TypedLine) -> str | None:
        """None if the cursor is no longer in the line that this prompt begins."""
        ink = ""
        for row in reversed(self._cursor_rows(_LONGEST_LINE, field.newlines)):
            ink = row.ink() + ink
            if ink.startswith(field.prompt):
                return ink.removeprefix(field.prompt)
        return None

    def _rows_upwards(self) -> Iterator[Line]:
        """From the cursor's."""
        grid = self._grid
        above = () if grid.on_alternate else self._scrolled_off()
        return chain(grid.lines[grid.row :: -1], above)

    def _cursor_rows(self, enough: int, newlines: int = 0) -> list[Line]:
        """Those of the cursor's line and of `newlines` lines before it, back to `enough` ink."""
        upwards = self._rows_upwards()
        rows = [next(upwards)]
        size = 0
        for row in upwards:
            newlines -= not row.is_full
            if newlines < 0 or size >= enough:
                break
            rows.append(row)
            size += len(row.ink())
        rows.reverse()
        for row in self._grid.lines[self._grid.row + 1 :]:
            if not rows[-1].is_full:
                break
            rows.append(row)
        return rows


def _pieces(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each line's text, and the Enter that ends it, if any."""
    for line in data.splitlines(keepends=True)[:_MOST_LINES]:
        text = line.rstrip(b"\r\n")
        yield text, line[len(text) :]


def _ink(typed: bytes) -> str:
    return typed.translate(None, b" \t").decode(errors="replace")


def _ink_of(rows: list[Line]) -> str:
    return "".join(row.ink() for row in rows)


def _mark_after_prompt(drawing: _Awaited, rows: list[Line]) -> bool:
    """As much of it as shows. Returns whether that is all."""
    text = drawing.text
    ink = _ink_of(rows)
    start = ink.rfind(drawing.prompt + text)
    if start < 0:
        start = ink.find(drawing.prompt + text[0])
    if start < 0:
        return False
    start += len(drawing.prompt)
    # An editor may put marks of its own between the rows of one line.
    places = _places(text, ink, start)
    is_whole = len(places) == len(text)
    if is_whole or text.startswith(ink[start:]):
        _mark(rows, places)
    return is_whole


def _places(text: str, ink: str, start: int) -> list[int]:
    """Where the characters of the text come in turn, for as long as they do."""
    places = []
    for character in text:
        start = ink.find(character, start) + 1
        if not start:
            break
        places.append(start - 1)
    return places


def _mark(rows: list[Line], places: Iterable[int]) -> None:
    """`places` count in the ink of the rows."""
    wanted = set(places)
    start = 0
    for row in rows:
        size = len(row.ink())
        if inside := [place for place in range(size) if start + place in wanted]:
            row.mark_entered(inside[0], inside[-1])
        start += size
