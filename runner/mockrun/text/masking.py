"""Hiding secrets in text, on screens and in raw output. `secret_search` finds them.

A report also hides a secret's beginning or end. A snapshot or a recording does not: it would
then hold for a wrong output, and lose ordinary words that the secret happens to begin with.
"""

import copy
import re
from collections.abc import Iterable, Iterator
from enum import Enum
from itertools import groupby
from typing import Any, TypeVar

from mockrun.model.frame import Frame, Style
from mockrun.model.result import StoredSnapshot
from mockrun.text.escapes import Span
from mockrun.text.secret_search import SecretSearch, lines_of, occurrences
from mockrun.text.tokenizer import SEQUENCE

MASK = "***"
WITHHELD = "(withheld: it may hold a secret)"
_SHORTEST_PIECE = 6  # of a secret that is partly overwritten or erased
_OVERLAP = 1 << 16  # a secret may lie across two blocks
_BETWEEN = b"\x18"  # it ends any sequence, so none holds it
_NOT_NULS = re.compile(rb"[^\0]+")
_CONTROLS = bytes(range(0x20)).replace(b"\t", b"")
_TO_NULS = bytes.maketrans(_CONTROLS, bytes(len(_CONTROLS)))
_KEYWORD_FIELDS = ("status", "level", "step", "kind", "stream", "phase", "cause", "outcome")
_NAMING_FIELDS = ("file", "name", "artifacts", "kept_root")  # things are looked up by these

Value = TypeVar("Value")


class Masker:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self.secrets: set[str] = set()
        self.is_withholding = False  # a secret may be in the output, but its value is not known yet
        self._hides_parts = True
        self._star = "*"
        self._search = SecretSearch(())
        self.add(secrets)

    def __bool__(self) -> bool:
        return bool(self.secrets) or self.is_withholding

    def add(self, secrets: Iterable[str]) -> None:
        if new := {secret for secret in secrets if secret.strip()} - self.secrets:
            self.secrets |= new
            self._search = SecretSearch(self.secrets)

    def of_wholes(self, star: str = "*") -> "Masker":
        """For what is stored or looked up: it leaves a mere beginning or end as it is."""
        masker = copy.copy(self)
        masker._hides_parts = False
        masker._star = star
        return masker

    def spans(self, text: str) -> list[Span]:
        """Where the secrets are, in order and with no overlap."""
        return _merged(self._search.spans(text, self._hides_parts))

    def text(self, text: str) -> str:
        return replaced(text, self.spans(text), self._star * len(MASK)) if self else text

    def names(self, text: str) -> str:
        """For names that a program chose, such as those of its files."""
        return WITHHELD if self.is_withholding and text else text

    def excerpt(self, text: str) -> str:
        """For a program's text, which may have been cut out of a longer one."""
        if not self:
            return text
        if self.is_withholding and text.strip():
            return WITHHELD
        return replaced(text, _merged(self._in_an_excerpt(text)), self._star * len(MASK))

    def _in_an_excerpt(self, text: str) -> Iterator[Span]:
        parts = self._hides_parts
        inked = text.rstrip("\n")
        return self._search.spans(inked, parts, edges=(parts, parts))

    def frame(self, frame: Frame) -> Frame:
        """A report also hides what is left of a secret that was partly drawn over."""
        if not self:
            return frame
        # Blanks are left out on both sides, since a wrapped secret may be indented or padded.
        places = [
            (row_index, column, character)
            for row_index, row in enumerate(frame.rows)
            for column, cell in enumerate(row.cells)
            for character in cell.strip(" │┃║")
        ]
        cells = [list(row.cells) for row in frame.rows]
        shown = "".join(place[2] for place in places)
        spans = list(self._on_a_screen(shown))
        if self._hides_parts:
            spans += (span for piece in self._pieces() for span in occurrences(shown, piece))
        if self.is_withholding:
            spans = [(0, len(places))]
        for start, end in _merged(spans):
            for row_index, column, _ in places[start:end]:
                cells[row_index][column] = self._star
                if cells[row_index][column + 1 : column + 2] == [""]:
                    cells[row_index][column + 1] = self._star
        rows = tuple(
            row._replace(cells=tuple(masked), styles=tuple(map(self._style, row.styles)))
            for row, masked in zip(frame.rows, cells, strict=True)
        )
        return frame._replace(rows=rows)

    def _on_a_screen(self, shown: str) -> Iterator[Span]:
        """The top is always an edge, since a secret may have half scrolled off."""
        parts = self._hides_parts
        return self._search.spans(shown, parts, edges=(True, parts), is_folded=True)

    def _lines(self) -> set[str]:
        return {line for secret in self.secrets for line in lines_of(secret)}

    def _pieces(self) -> set[str]:
        size = _SHORTEST_PIECE
        lines = ["".join(line.split())[:500] for line in self._lines()]
        return {line[at : at + size] for line in lines for at in range(len(line) - size + 1)}

    def _style(self, style: Style) -> Style:
        return style._replace(link=self.excerpt(style.link)) if style.link else style

    def raw(self, data: bytes) -> bytes:
        """Stars in place, so that the length, and with it a recording's timing, stays the same."""
        if not self:
            return data
        if self.is_withholding:
            return re.sub(rb"[^\r\n ]", b"*", data)
        # With its sequences blanked, each byte of the text can be traced back to its place.
        sequences: set[bytes] = set()

        def blank(found: re.Match[bytes]) -> bytes:
            sequences.add(found.group())
            return bytes(len(found.group()))

        shown = SEQUENCE.sub(blank, data).translate(_TO_NULS)
        spans = list(self._in_bytes(shown))
        for line in self._lines():
            spans += (found.span() for found in _spread(line).finditer(shown))
        masked = bytearray(self._in_sequences(data, list(sequences)))
        for start, end in _merged(spans):
            for run in _NOT_NULS.finditer(shown, start, end):
                masked[run.start() : run.end()] = b"*" * len(run.group())
        for line in self._lines():  # a stray ESC takes the first letter after it for its own
            secret = line.encode(errors="replace")
            if sequences and secret in data:
                for found in re.finditer(re.escape(secret), data):
                    masked[found.start() : found.end()] = b"*" * len(secret)
        return bytes(masked)

    def _in_sequences(self, data: bytes, sequences: list[bytes]) -> bytes:
        """A title, a link or the clipboard stands inside one."""
        joined = bytearray(_BETWEEN.join(sequences))
        spans = list(self._in_bytes(bytes(joined)))
        if not spans:
            return data
        for start, end in spans:
            joined[start:end] = re.sub(rb"[^\r\n\x18]", b"*", joined[start:end])
        masked = dict(zip(sequences, joined.split(_BETWEEN), strict=True))
        return SEQUENCE.sub(lambda found: bytes(masked[found.group()]), data)

    def _in_bytes(self, data: bytes) -> Iterator[Span]:
        text = data.decode(errors="surrogateescape")
        done = 0
        offset = 0
        for start, end in self.spans(text):
            first = offset + len(text[done:start].encode(errors="surrogateescape"))
            offset = first + len(text[start:end].encode(errors="surrogateescape"))
            done = end
            yield first, offset

    def blocks(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """As `raw`, for an output of any size."""
        if not self:
            yield from blocks
            return
        held = b""
        given = 0  # how much of what is held has been given already
        for block in blocks:
            held += block
            if len(held) > 3 * _OVERLAP:
                yield self.raw(held)[given:-_OVERLAP]
                held, given = held[-2 * _OVERLAP :], _OVERLAP
        yield self.raw(held)[given:]

    def everywhere(self, value: Value) -> Value:
        """Every text and screen inside a result. A type that it does not know is an error."""
        return self._inside(value) if self else value

    def _inside(self, value: Any) -> Any:
        if value is None or isinstance(value, int | float | Enum):
            return value
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, bytes):
            return self.raw(value)
        if isinstance(value, Frame):
            return self.frame(value)
        if isinstance(value, StoredSnapshot):  # its text is masked already, and is yet to be stored
            return value._replace(location=self._inside(value.location))
        if isinstance(value, dict):
            return {self._inside(key): self._inside(item) for key, item in value.items()}
        if hasattr(value, "_fields"):
            return value._replace(**self._fields(value, value._fields))
        if isinstance(value, tuple | list | set | frozenset):
            return type(value)(map(self._inside, value))
        raise TypeError(f"a {type(value).__name__} cannot be masked")

    def _fields(self, value: object, names: Iterable[str]) -> dict[str, Any]:
        """A keyword such as "failed" stays, even if a secret is spelt like a part of it."""
        fields = {}
        for name in names:
            if name not in _KEYWORD_FIELDS:
                masker = self.of_wholes() if name in _NAMING_FIELDS else self
                fields[name] = masker._inside(getattr(value, name))
        return fields


def replaced(text: str, spans: Iterable[Span], stand_in: str) -> str:
    """The spans are in order, and do not overlap."""
    pieces = []
    done = 0
    for start, end in spans:
        pieces += [text[done:start], stand_in]
        done = end
    return "".join(pieces) + text[done:]


def _spread(secret: str) -> re.Pattern[bytes]:
    """With NULs for sequences. At a wrap, a line editor adds a blank or repeats a character."""
    pattern = b""
    before = ""
    for character, run in groupby(secret):
        count = len(list(run))
        spelt = re.escape(character.encode(errors="replace"))
        gap = rb"\0*+" if " " in (before, character) else rb"(?: ?\0++)?"
        pattern += (
            (gap if pattern else b"")
            + spelt
            + b"(?:%b%b){%d,%d}" % (gap, spelt, count - 1, count + 1)
        )
        before = character
    return re.compile(pattern)


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
