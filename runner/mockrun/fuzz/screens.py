"""What a program shows, as far as that says what to try and whether the search has been here."""

import re
import zlib
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from mockrun.engine.run import Run
from mockrun.fuzz.inputs import FuzzInput
from mockrun.model.frame import Frame
from mockrun.terminal.terminal import Terminal
from mockrun.text.text_view import as_text

_WORD = re.compile(r"[^\W\d_]{2,}")
_LONGEST_ANSWER = 4096
_LONGEST_PLACE = 40


class Reads(Enum):
    LINES = auto()
    KEYS = auto()  # on the whole screen
    EITHER = auto()  # key by key below a prompt: a line editor, or a small menu


class Shape(NamedTuple):
    """Numbers that are the same for screens that are alike."""

    words: int  # another menu has other words
    layout: int  # another item is chosen, or a list has grown


class SeenScreen(NamedTuple):
    reads: Reads
    text: str  # the whole screen, or for a program that reads lines its last answer
    place: str  # the prompt or the title, by which a person would say where this is
    shape: Shape
    has_mouse: bool
    frame: Frame | None


class ScreenReader:
    """Follows one terminal, and leaves out of each shape what was only typed."""

    def __init__(self, run: Run, terminal: Terminal) -> None:
        self._run = run
        self._terminal = terminal
        self._size = terminal.size
        self._answer_start = 0
        self._typed = ""
        self._last_words: list[str] = []
        self._last: SeenScreen | None = None

    def note(self, given: FuzzInput) -> None:
        """Just before it is sent."""
        self._answer_start = self._terminal.output.spool.end
        self._last_words = _WORD.findall(given.text)
        if given.kind != "write_line":
            self._typed += given.text

    def read(self) -> SeenScreen:
        terminal = self._terminal
        if terminal.display.on_alternate_screen:
            reads = Reads.KEYS
        else:
            reads = Reads.LINES if terminal.device.line_modes().canonical else Reads.EITHER
        size = min(terminal.output.spool.end - self._answer_start, _LONGEST_ANSWER)
        if self._last and self._last.reads is reads and not size:
            return self._last
        answer = as_text(terminal.output.last_bytes(size)) if size else ""
        frame = None if reads is Reads.LINES else terminal.frame()
        text = self._steady(frame.text if frame else answer)
        # Below a prompt, the screen also holds all that came before.
        new = text if reads is Reads.KEYS else self._steady(answer)
        shape = self._shape(new, frame if reads is Reads.KEYS else None)
        place = _place(text, reads)
        is_cut = terminal.size.columns < self._size.columns or terminal.size.rows < self._size.rows
        if self._last and is_cut and frame:  # every small window would be a new screen
            place, shape = self._last.place, self._last.shape
        self._last = SeenScreen(
            reads, text, place, shape, bool(terminal.display.modes.mouse), frame
        )
        return self._last

    def _steady(self, text: str) -> str:
        """Without the root, which differs each time, and secrets, which must not be typed."""
        return self._run.masker.text(text.replace(self._run.sandbox.scratch.path, ""))

    def _shape(self, text: str, frame: Frame | None) -> Shape:
        words = {word for word in _WORD.findall(text) if word not in self._typed}
        words = words.difference(self._last_words)
        rows = [re.sub(r"\d\d+", "0", _WORD.sub("", line))[:12] for line in text.split("\n")]
        if frame:
            rows += [str(row.styles[len(row.text) // 2 :][:1]) for row in frame.rows if row.text]
        return Shape(_number(sorted(words)), _number(rows))


def _number(texts: Iterable[str]) -> int:
    return zlib.crc32("\n".join(texts).encode(errors="replace"))  # hash() differs between workers


def _place(text: str, reads: Reads) -> str:
    lines = [line for line in text.split("\n") if _WORD.search(line)]
    if not lines:
        return ""
    if reads is Reads.KEYS:
        line = lines[0]
    else:
        line = text.rstrip().rpartition("\n")[2]
    label = re.split(r"[:?>]", line.lstrip("?> "))[0]
    return " ".join(_WORD.findall(label))[:_LONGEST_PLACE].strip()
