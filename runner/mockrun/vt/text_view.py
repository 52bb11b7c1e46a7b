"""Output as a person would read it: no escape sequences, and every line ending as one newline."""

import re
from typing import NamedTuple

from mockrun.vt.tokenizer import SEQUENCE, split_complete

_LINE_ENDING = re.compile(rb"\r+\n?")
_UNSEEN = b"\x00\x07\x0e\x0f"  # padding, the bell and character-set shifts
_WIDEST_MOVE = 1000
_PLAIN_LINES = re.compile(rb"[ -~\n]*(?:\r\n[ -~\n]*)*")
_SHORT = 512  # up to here, one look with that regex costs less than the general way


class TextView(NamedTuple):
    """The state between two reads. It is a value, so that a search can go back to it."""

    unfinished: bytes = b""
    after_cr: bool = False

    def read(self, data: bytes) -> tuple[str, "TextView"]:
        if len(data) < _SHORT and self == _AT_REST and _PLAIN_LINES.fullmatch(data):
            return data.replace(b"\r", b"").decode(), self
        data, unfinished = split_complete(self.unfinished + data)
        if b"\x1b" in data:
            data = SEQUENCE.sub(_seen_as, data)
        if not data:
            return "", TextView(unfinished, self.after_cr)
        # Invalid bytes are judged before their neighbours can join them, as they would be in separate reads.
        if not data.isascii():
            data = data.decode(errors="replace").encode()
        if _has_any(data, _UNSEEN):
            data = data.translate(None, _UNSEEN)
        after_cr = data.endswith(b"\r") if data else self.after_cr
        if self.after_cr:
            data = data.lstrip(b"\r").removeprefix(b"\n")
        if b"\r" in data:
            without = data.replace(b"\r", b"")
            data = (
                without
                if len(data) - len(without) == data.count(b"\r\n")
                else _LINE_ENDING.sub(b"\n", data)
            )
        return data.decode(), TextView(unfinished, after_cr)


_AT_REST = TextView()


def is_plain(data: bytes) -> bool:
    """Whether it reads as itself, line endings aside."""
    return data.isascii() and not _has_any(data, b"\x1b" + _UNSEEN)


def _has_any(data: bytes, wanted: bytes) -> bool:
    return any(
        byte in data for byte in wanted
    )  # one memchr each is far faster than a regex or a translation


def _seen_as(sequence: re.Match[bytes]) -> bytes:
    """ConPTY draws spaces as moves to the right. Any other sequence leaves a NUL, which is dropped later."""
    if sequence["csi_final"] == b"C" and (
        (count := sequence["csi"]) == b"" or (count.isdigit() and len(count) < 9)
    ):
        return b" " * min(max(int(count or 1), 1), _WIDEST_MOVE)
    return b"\0"


def as_text(data: bytes) -> str:
    return TextView().read(data)[0]


def normalize(text: str) -> str:
    """Line endings in a scenario's own text, as the view shows them."""
    return re.sub(r"\r+\n?", "\n", text) if "\r" in text else text
