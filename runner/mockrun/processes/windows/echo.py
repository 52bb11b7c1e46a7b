"""Denial the console's echo of typed input in what ConPTY draws.

A console echoes a line when the program reads it, which may be long after it was typed, and ConPTY draws it with
escape sequences and line breaks of its own. So each typed line is awaited until its characters have been drawn
once. They are then put between two MARKs: the screen shows them, but they are not the program's output.
"""

import re
from threading import Lock

from mockrun.vt.tokenizer import SEQUENCE, split_complete

MARK = b"\0"  # pywinpty drops every NUL, so none is ever output
_ERASED = re.compile(r"[^\x00-\x1f\x7f][\b\x7f]")
_PIECE = re.compile(rb"[^\x00-\x08\x0a-\x1f\x7f]+\r?")
_DRAWN = re.compile(rb"[^\x00-\x20\x7f]")
_LINE_END = re.compile(rb"[\0 \r]*\n")
_BLANK = re.compile(rb"[\0 \r]*")


def echoed_lines(typed: str) -> list[bytes]:
    """The characters that a console in line mode would draw, line by line. One that Enter ends has a final CR."""
    count = 1
    while count:
        typed, count = _ERASED.subn("", typed)
    pieces = _PIECE.findall(SEQUENCE.sub(b"\0", typed.encode()))
    return [line for piece in pieces if (line := piece.translate(None, b" \t")).rstrip(b"\r")]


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
            data, self._held = self._held + data, b""
            return self._mark(data) if self._awaited else data

    def release(self) -> bytes:
        """What was held back, for when no more has come."""
        held, self._held = self._held, b""
        return held

    def _mark(self, data: bytes) -> bytes:
        complete, _ = split_complete(data)
        plain = SEQUENCE.sub(lambda sequence: bytes(len(sequence.group())), complete)
        offsets = [each.start() for each in _DRAWN.finditer(plain)]
        drawn = bytes(plain[offset] for offset in offsets)
        marked, done, index, still_awaited = b"", 0, 0, []
        hold_from = len(complete)
        for line in self._awaited:
            found = _find(line, drawn, index, offsets, plain)
            if found:
                start, end, index = found
                marked += data[done:start] + MARK + data[start:end] + MARK
                done = end
            else:
                still_awaited.append(line)
        for line in still_awaited:
            if size := _overlap(line.rstrip(b"\r"), drawn[index:]):
                is_whole = size == len(line.rstrip(b"\r"))
                if not is_whole or _BLANK.fullmatch(plain, offsets[-1] + 1):
                    hold_from = min(hold_from, offsets[-size])
        self._awaited, self._held = still_awaited, data[hold_from:]
        return marked + data[done:hold_from]


def _find(
    line: bytes, drawn: bytes, index: int, offsets: list[int], plain: bytes
) -> tuple[int, int, int] | None:
    """Where the echo starts and ends in the output, and where it ends in `drawn`."""
    text = line.rstrip(b"\r")
    while (index := drawn.find(text, index)) >= 0:
        after = index + len(text)
        end = offsets[after - 1] + 1
        if text == line:
            return offsets[index], end, after
        if line_end := _LINE_END.match(plain, end):
            return offsets[index], line_end.end(), after
        index += 1
    return None


def _overlap(text: bytes, drawn: bytes) -> int:
    """How much of the start of `text` is at the end of `drawn`."""
    return next(
        (size for size in range(min(len(text), len(drawn)), 0, -1) if drawn.endswith(text[:size])),
        0,
    )


class Unmarker:
    """The worker's side. A mark's two ends may come in different reads."""

    def __init__(self) -> None:
        self._in_echo = False

    def views(self, data: bytes) -> tuple[bytes, list[bytes]]:
        """All that was drawn, and what the program printed between the echoed lines."""
        parts = data.split(MARK)
        printed = [b""]
        for index, part in enumerate(parts, self._in_echo):
            if index % 2 == 0:
                printed[-1] += part
            elif b"\n" in part:
                printed.append(b"")
        self._in_echo ^= len(parts) % 2 == 0
        return b"".join(parts), printed
