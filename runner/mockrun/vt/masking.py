"""Hiding secrets in text, on screens and in raw output, also where they are split or cut."""

import dataclasses
import json
import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from typing import Any, TypeVar

from mockrun.model.frame import Frame, Style
from mockrun.model.quoting import visible
from mockrun.vt.tokenizer import SEQUENCE

MASK = "***"
WITHHELD = "(withheld: it may hold a secret)"
_SHORTEST_PIECE = 6  # of a secret that is partly overwritten or erased
_SHORTEST_PART = 4  # of a secret that is cut off at an edge
_BETWEEN_TEXT = SEQUENCE.pattern + rb"|[\x00-\x08\x0a-\x1a\x1c-\x1f]+|\x1b"
_CLIPBOARD = rb"(?<=\x1b\]52;)([a-z0-9]*;)([A-Za-z0-9+/=]+)"
_JSON_ESCAPE = r'\\(?:u(?:[dD][89abAB][0-9a-fA-F]{2}\\u)?[0-9a-fA-F]{4}|["\\/bfnrt])'
_MOST_JSON_LEVELS = 2  # a document may stand in a string of another
_KEYWORD_FIELDS = ("status", "level", "step", "kind", "stream", "phase", "cause", "outcome")

Value = TypeVar("Value")


class Masker:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self.secrets: set[str] = set()
        self.is_withholding = False  # a secret may be in the output, but its value is not known yet
        self._spellings: list[str] = []
        self.add(secrets)

    def __bool__(self) -> bool:
        return bool(self.secrets) or self.is_withholding

    def add(self, secrets: Iterable[str]) -> None:
        for secret in secrets:
            self.secrets |= {line.strip() for line in secret.splitlines() if line.strip()}
        spellings = {
            spelling
            for secret in self.secrets
            for spelling in (
                secret,
                visible(secret),
                re.escape(secret),
                secret.replace("'", "''"),
                repr(secret)[1:-1],
            )
        }
        spellings |= {secret.replace("\\", "\\\\").replace('"', '\\"') for secret in self.secrets}
        spellings |= {
            secret.encode(errors="replace").hex(" ") for secret in self.secrets if len(secret) > 1
        }
        self._spellings = sorted(spellings, key=len, reverse=True)

    def text(self, text: str) -> str:
        return _blotted(text, _spans(text, self._spellings)) if self else text

    def names(self, text: str) -> str:
        """For names that a program chose, such as those of its files."""
        return WITHHELD if self.is_withholding and text else text

    def excerpt(self, text: str) -> str:
        """For text that was cut out of a longer one, or that a program broke into lines."""
        if not self:
            return text
        if self.is_withholding and text.strip():
            return WITHHELD
        places = [index for index, character in enumerate(text) if character != "\n"]
        spans = _spans(text.replace("\n", ""), self._spellings, edges=True)
        return _blotted(text, ((places[start], places[end - 1] + 1) for start, end in spans))

    def frame(self, frame: Frame, in_part: bool = True) -> Frame:
        """`in_part`: also what is left of a secret that was partly drawn over."""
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
        secrets = [secret.replace(" ", "").replace("\t", "") for secret in self.secrets]
        shown = "".join(place[2] for place in places)
        spans = list(_spans(shown, secrets, edges=True))
        if in_part:
            spans += _spans(shown, _pieces(secrets))
        if self.is_withholding:
            spans = [(0, len(places))]
        for start, end in spans:
            for row_index, column, _ in places[start:end]:
                cells[row_index][column] = "*"
                if cells[row_index][column + 1 : column + 2] == [""]:
                    cells[row_index][column + 1] = "*"
        rows = tuple(
            row._replace(cells=tuple(masked), styles=tuple(map(self._style, row.styles)))
            for row, masked in zip(frame.rows, cells, strict=True)
        )
        return frame._replace(rows=rows)

    def _style(self, style: Style) -> Style:
        return style._replace(link=self.excerpt(style.link)) if style.link else style

    def raw(self, data: bytes) -> bytes:
        """Stars in place, so that the length, and with it a recording's timing, stays the same."""
        if not self:
            return data
        if self.is_withholding:
            return re.sub(rb"[^\r\n ]", b"*", data)
        # With its sequences blanked, each byte of the text can be traced back to its place.
        shown = re.sub(_BETWEEN_TEXT, lambda between: bytes(len(between.group())), data)
        masked = bytearray(re.sub(_CLIPBOARD, self._clipboard, data))
        if b"\\" in data:
            text = data.decode(errors="surrogateescape")
            for spelt in {text[start:end] for start, end in _spans(text, self.secrets)}:
                secret = spelt.encode(errors="surrogateescape")
                masked = masked.replace(secret, b"*" * len(secret))
        for spelling in self._spellings:
            for found in _spread(spelling).finditer(shown):
                for index in range(*found.span()):
                    masked[index] = ord("*") if shown[index] else masked[index]
        for secret in (spelling.encode(errors="replace") for spelling in self._spellings):
            masked = masked.replace(secret, b"*" * len(secret))
        return bytes(masked)

    def _clipboard(self, found: re.Match[bytes]) -> bytes:
        import base64

        try:
            plain = base64.b64decode(found[2] + b"==")
        except ValueError:
            return found.group()
        masked = base64.b64encode(self.raw(plain))
        return found[1] + masked[: len(found[2])].ljust(len(found[2]), b"=")

    def everywhere(self, value: Value) -> Value:
        """Every text and screen inside a result. A type that it does not know is an error."""
        return self._inside(value) if self else value

    def _inside(self, value: Any) -> Any:
        if value is None or isinstance(value, int | float):
            return value
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, bytes):
            return self.raw(value)
        if isinstance(value, Frame):
            return self.frame(value)
        if isinstance(value, dict):
            return {self._inside(key): self._inside(item) for key, item in value.items()}
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            names = [field.name for field in dataclasses.fields(value)]
            return dataclasses.replace(value, **self._fields(value, names))
        if hasattr(value, "_fields"):
            return value._replace(**self._fields(value, value._fields))
        if isinstance(value, tuple | list | set | frozenset):
            return type(value)(map(self._inside, value))
        raise TypeError(f"a {type(value).__name__} cannot be masked")

    def _fields(self, value: object, names: Iterable[str]) -> dict[str, Any]:
        """A keyword such as "failed" stays, even if a secret is spelt like a part of it."""
        texts = (name for name in names if name not in _KEYWORD_FIELDS)
        return {name: self._inside(getattr(value, name)) for name in texts}


def _pieces(secrets: Iterable[str]) -> set[str]:
    size = _SHORTEST_PIECE
    return {each[at : at + size] for each in secrets for at in range(len(each[:500]) - size + 1)}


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


def _spans(
    text: str, secrets: Collection[str], edges: bool = False, levels: int = _MOST_JSON_LEVELS
) -> Iterator[tuple[int, int]]:
    """JSON may spell any character as an escape, so the text is also searched without those."""
    yield from _literal_spans(text, secrets, edges)
    if levels and secrets and re.search(_JSON_ESCAPE, text):
        plain = _Unescaped(text)
        for start, end in _spans(plain.text, secrets, edges, levels - 1):
            yield plain.origin(start), plain.origin(end)


class _Unescaped:
    """A text with JSON's escapes read, which knows where each character came from."""

    def __init__(self, escaped: str) -> None:
        self._places: list[int] = []  # of each character that was an escape
        self._shrinkage = [0]  # before the first of them, and after each
        self.text = re.sub(_JSON_ESCAPE, self._read, escaped)

    def _read(self, escape: re.Match[str]) -> str:
        characters: str = json.loads(f'"{escape.group()}"')
        self._places.append(escape.start() - self._shrinkage[-1])
        self._shrinkage.append(self._shrinkage[-1] + len(escape.group()) - len(characters))
        return characters

    def origin(self, place: int) -> int:
        return place + self._shrinkage[bisect_left(self._places, place)]


def _literal_spans(text: str, secrets: Iterable[str], edges: bool) -> Iterator[tuple[int, int]]:
    for secret in secrets:
        start = text.find(secret)
        while start >= 0:
            yield start, start + len(secret)
            start = text.find(secret, start + 1)
        for size in range(_SHORTEST_PART, len(secret) if edges else 0):
            if text.startswith(secret[-size:]):
                yield 0, size
            if text.endswith(secret[:size]):
                yield len(text) - size, len(text)


def _blotted(text: str, spans: Iterable[tuple[int, int]]) -> str:
    pieces = []
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join(pieces) + text[done:]
