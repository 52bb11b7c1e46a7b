"""Finding the console's echo of typed input in what ConPTY draws.

A console echoes a line when the program reads it, which may be long after it was typed, and ConPTY
draws it with escape sequences and line breaks of its own. So each typed line is awaited until its
characters have been drawn once. They are then put between two MARKs: the screen shows them, but
they are not the program's output.
"""

import re
from threading import Lock

from mockrun.text.tokenizer import SEQUENCE, split_complete

MARK = b"\0"  # pywinpty drops every NUL, so none is ever output
_ERASED = re.compile(r"[^\x00-\x1f\x7f][\b\x7f]")
_PIECE = re.compile(rb"[^\x00-\x08\x0a-\x1f\x7f]+\r?")
_DRAWN = re.compile(rb"[^\x00-\x20\x7f]")
_LINE_END = re.compile(rb"[\0 \r]*\n")
_BLANK = re.compile(rb"[\0 \r]*")


def echoed_lines(typed: str) -> list[bytes]:
    """The characters that line mode would draw, line by line. One that Enter ends keeps its CR."""
    count = 1
    while count:
        typed, count = _ERASED.subn("", typed)
    lines = []
    for piece in _PIECE.findall(SEQUENCE.sub(b"\0", typed.encode())):
        line = piece.translate(None, b" \t")
        if line.rstrip(b"\r"):
            lines.append(line)
    return lines


class EchoMarker:
    def __init__(self) -> None:
        self._awaited: list[bytes] = []
        self._held = b""  # may be the start of an echo
        self._lock = Lock()

    def expect(self, lines: list[bytes]) -> None:
        with self._lock:
            self._awaited += lines

    def mark(self, data: bytes) -> bytes:
        with self._lock:
            data = self.release() + data
            return self._mark(data) if self._awaited else data

    def release(self) -> bytes:
        """What was held back, for when no more has come."""
        held = self._held
        self._held = b""
        return held

    def _mark(self, data: bytes) -> bytes:
        drawing = _Drawing(data)
        marked = b""
        done = 0
        still_awaited = []
        for line in self._awaited:
            if found := drawing.take(line):
                start, end = found
                marked += data[done:start] + MARK + data[start:end] + MARK
                done = end
            else:
                still_awaited.append(line)
        hold_from = min(map(drawing.unfinished_start, still_awaited), default=drawing.size)
        self._awaited = still_awaited
        self._held = data[hold_from:]
        return marked + data[done:hold_from]


class _Drawing:
    """The visible characters of some output, and where each of them stands in it."""

    def __init__(self, data: bytes) -> None:
        complete, _ = split_complete(data)
        self.size = len(complete)
        self._plain = SEQUENCE.sub(lambda sequence: bytes(len(sequence.group())), complete)
        self._offsets = [each.start() for each in _DRAWN.finditer(self._plain)]
        self._characters = bytes(self._plain[offset] for offset in self._offsets)
        self._taken = 0  # characters up to the end of the last echo

    def take(self, line: bytes) -> tuple[int, int] | None:
        """Where the next echo of this line starts and ends in the output."""
        text = line.rstrip(b"\r")
        index = self._characters.find(text, self._taken)
        while index >= 0:
            end = self._offsets[index + len(text) - 1] + 1
            line_end = _LINE_END.match(self._plain, end)
            if text == line or line_end:
                self._taken = index + len(text)
                if line_end and text != line:
                    end = line_end.end()
                return self._offsets[index], end
            index = self._characters.find(text, index + 1)
        return None

    def unfinished_start(self, line: bytes) -> int:
        """Where the output begins to be what more of it could make this line's echo."""
        text = line.rstrip(b"\r")
        rest = self._characters[self._taken :]
        for size in range(min(len(text), len(rest)), 0, -1):
            if not rest.endswith(text[:size]):
                continue
            if size < len(text) or _BLANK.fullmatch(self._plain, self._offsets[-1] + 1):
                return self._offsets[-size]
            break
        return self.size


class Unmarker:
    """The worker's side. A mark's two ends may come in different reads."""

    def __init__(self) -> None:
        self._in_echo = False

    def views(self, data: bytes) -> tuple[bytes, list[bytes]]:
        """All that was drawn, and what the program printed between the echoed lines."""
        parts = data.split(MARK)
        printed = [b""]
        for index, part in enumerate(parts):
            if index > 0:
                self._in_echo = not self._in_echo
            if not self._in_echo:
                printed[-1] += part
            elif b"\n" in part:
                printed.append(b"")
        return b"".join(parts), printed
