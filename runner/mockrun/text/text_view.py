"""Output as a person would read it.

1. Escape sequences, NULs and bells are left out. A move to the right is spaces.
2. An escape string that never ends hides nothing after its own line.
3. A run of CRs, with or without an LF, is one newline. At the start of a line, CRs add nothing.
4. An overstruck letter is that letter.
"""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mockrun.text.tokenizer import LONGEST_STRING, SEQUENCE, split_complete

MOST_TAKEN_BACK = 2  # an underscore and a backspace
_UNSEEN = b"\x00\x07\x0e\x0f"  # padding, the bell and character-set shifts
_WIDEST_MOVE = 1000
_STRING_OPENINGS = (b"\x1b]", b"\x1bP", b"\x1bX", b"\x1b^", b"\x1b_")
_PLAIN_LINES = re.compile(rb"[ -~\n]*(?:\r\n[ -~\n]*)*")
_SHORT = 512  # up to here, one look with that regex costs less than the general way
_OVERSTRUCK = r"(?:_\x08)+([^\s\x00-\x1f])(?:\x08\1)*|([^\s\x00-\x1f])(?:\x08\2)+"


class TextView(NamedTuple):
    """The state between two reads. It is a value, so that a search can go back to it."""

    unfinished: bytes = b""  # a sequence or a character
    after_cr: bool = False  # a CR has ended the line, so an LF now would not end another
    tail: str = ""  # the last characters shown, which an overstrike may yet replace
    taken_back: int = 0  # how many characters of the text before it the last read replaced
    pending: str = ""  # shown, but left over by a match: the next read begins with it

    def read(self, data: bytes) -> tuple[str, "TextView"]:
        if len(data) < _SHORT and self.is_at_rest and _PLAIN_LINES.fullmatch(data):
            text = data.replace(b"\r", b"").decode()
            return text, TextView(tail=(self.tail + text)[-MOST_TAKEN_BACK:])
        data, unfinished = split_complete(self._carried() + data)
        data, after_cr = self._with_newlines(_without_sequences(data))
        text = data.decode()
        taken_back = 0
        shown = self.tail + text
        if "\b" in shown:
            shown = _without_overstrikes(shown)
            kept = len(os.path.commonprefix([self.tail, shown]))
            taken_back = len(self.tail) - kept
            text = shown[kept:]
        view = TextView(unfinished, after_cr, shown[-MOST_TAKEN_BACK:], taken_back)
        return self.pending + text, view

    @property
    def is_at_rest(self) -> bool:
        return not (self.unfinished or self.after_cr or self.pending or "\b" in self.tail)

    @property
    def rest(self) -> str:
        """What is still to be shown, if no more output comes."""
        if self._is_in_a_string_of_several_lines():
            return self.read(b"\x1b[m")[0]  # any sequence aborts the string
        return self.pending

    def _is_in_a_string_of_several_lines(self) -> bool:
        return self.unfinished.startswith(_STRING_OPENINGS) and b"\n" in self.unfinished

    def _carried(self) -> bytes:
        """A string is given up before it grows so long that the tokenizer would drop its lines."""
        if len(self.unfinished) > LONGEST_STRING // 2 and self._is_in_a_string_of_several_lines():
            return self.unfinished[self.unfinished.index(b"\n") :]
        return self.unfinished

    def _with_newlines(self, data: bytes) -> tuple[bytes, bool]:
        """Also whether a CR ended the last line."""
        if self.after_cr:
            data = data.lstrip(b"\r")
            if not data:
                return b"", True
            data = data.removeprefix(b"\n")
        if self.tail[-1:] in ("", "\n"):
            data = data.lstrip(b"\r")
        if b"\r" not in data:
            return data, False
        without = data.replace(b"\r", b"")
        if len(data) - len(without) == data.count(b"\r\n"):
            return without, False
        data = re.sub(rb"\n\r+", b"\n", data)
        return re.sub(rb"\r+\n?", b"\n", data), data.endswith(b"\r")


def _without_sequences(data: bytes) -> bytes:
    if b"\x1b" in data:
        data = SEQUENCE.sub(_seen_as, data)
    # Invalid bytes are replaced before their neighbours can join them, as in separate reads.
    if not data.isascii():
        data = data.decode(errors="replace").encode()
    if _has_any(data, _UNSEEN):
        data = data.translate(None, _UNSEEN)
    return data


def _seen_as(sequence: re.Match[bytes]) -> bytes:
    """A sequence leaves a NUL, which is dropped later. ConPTY draws spaces as moves right."""
    if sequence.lastgroup in ("osc", "string"):  # it was aborted
        _, newline, rest = sequence.group().partition(b"\n")
        return b"\0" + newline + rest
    if sequence["csi_final"] == b"C":
        count = sequence["csi"] or b"1"
        if count.isdigit() and len(count) < 9:
            return b" " * min(max(int(count), 1), _WIDEST_MOVE)
    return b"\0"


def _without_overstrikes(text: str) -> str:
    return re.sub(_OVERSTRUCK, lambda found: found[1] or found[2], text)


def is_plain(data: bytes) -> bool:
    """Whether it reads as itself, line endings aside."""
    return data.isascii() and not _has_any(data, b"\x1b\b" + _UNSEEN)


def _has_any(data: bytes, wanted: bytes) -> bool:
    return any(byte in data for byte in wanted)  # one memchr each is far faster than a regex


def as_text(data: bytes) -> str:
    text, view = TextView().read(data)
    return text + view.rest


def as_texts(blocks: Iterable[bytes], view: TextView) -> Iterator[str]:
    """The text of a whole output, in pieces."""
    held = ""
    for block in blocks:
        text, view = view.read(block)
        held = held[: max(0, len(held) - view.taken_back)] + text
        yield held[:-MOST_TAKEN_BACK]
        held = held[-MOST_TAKEN_BACK:]
    yield held + view.rest


def normalize(text: str) -> str:
    """A scenario's own text, as the view would show it in the middle of a line."""
    if "\r" in text:
        text = re.sub(r"\r+\n?", "\n", re.sub(r"\n\r+", "\n", text))
    return _without_overstrikes(text) if "\b" in text else text


def squeezed(text: str) -> str:
    """Without blanks and line ends, which a screen lays out in its own way."""
    return "".join(text.split())
