"""A file's text, however it was saved, and places in it."""

import functools
import os
import re
import stat
import sys
from array import array
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from mockrun.model.encoding import decode
from mockrun.model.problem import InvalidScenarios, Location, Problem

LARGEST_FILE = 10 << 20
_USUAL_FILE = 64 << 10
_LONGEST_EXCERPT_LINE = 100_000
_LONGEST_REST = 500


class Source:
    def __init__(self, name: str, text: str, folder: str) -> None:
        self.name = name
        self.folder = folder
        self.as_saved = text.lstrip("\ufeff")
        self.text = self.as_saved.replace("\r\n", "\n").replace("\r", "\n")
        # Only where the lines end: millions of short texts would take too much memory.
        self._ends = array("i", [-1])
        self._ends.extend(each.start() for each in re.finditer("\n", self.text))
        self._ends.append(len(self.text))
        self.line_count = len(self._ends) - 1

    def line(self, number: int) -> str:
        if not 0 < number <= self.line_count:
            return ""
        return self.text[self._ends[number - 1] + 1 : self._ends[number]]

    @property
    def lines(self) -> Iterator[str]:
        return map(self.line, range(1, self.line_count + 1))

    def at(self, line: int, column: int = 0, last_line: int = 0) -> Location:
        """With the line before, and up to four more of its own."""
        line = min(line, self.line_count)
        numbers = range(max(line - 1, 1), min(max(last_line, line), line + 4) + 1)
        excerpt = [_numbered(each, text) for each in numbers if (text := self.line(each)).strip()]
        return Location(self.name, line, column, tuple(excerpt), last_line)


@functools.lru_cache(8)  # so that neighbouring steps share a line, and need less memory
def _numbered(number: int, text: str) -> tuple[int, str]:
    return number, text if len(text) < _LONGEST_EXCERPT_LINE else "(a very long line)"


class SourceSpan(NamedTuple):
    line: int
    column: int
    end_line: int
    end_column: int  # of the first character after it


class Node:
    """A YAML value with its place. A scalar is its text as typed, or None if there is none.

    A file may have 300,000, so `keys` and `span` take no memory where they can be worked out.
    """

    __slots__ = ("_keys", "_span", "column", "last_line", "line", "source", "style", "value")

    def __init__(self, value: Any, source: Source, line: int, column: int, style: str = "") -> None:
        self.value = value
        self.source = source
        self.line = line
        self.column = column
        self.style = style  # a scalar's quote, or "flow" for a collection in brackets
        self.last_line = line
        self._keys: Mapping[str, Node] | None = None
        self._span: SourceSpan | int = column  # within its line, only the column of its end

    @property
    def keys(self) -> "Mapping[str, Node]":
        """Where each name of a mapping stands. A short form stands for its own field."""
        if self._keys:
            return self._keys
        return dict.fromkeys(self.value, self) if isinstance(self.value, dict) else {}

    @keys.setter
    def keys(self, keys: "Mapping[str, Node]") -> None:
        self._keys = keys

    @property
    def span(self) -> SourceSpan:
        """Of a scalar. For an alias, of its anchor."""
        if isinstance(self._span, int):
            return SourceSpan(self.line, self.column, self.line, self._span)
        return self._span

    @span.setter
    def span(self, span: SourceSpan) -> None:
        is_within_its_line = span[:3] == (self.line, self.column, self.line)
        self._span = span.end_column if is_within_its_line else span

    @property
    def written(self) -> str:
        """A scalar as it stands in the file, with its quotes and escapes."""
        line, column, end_line, end_column = self.span
        if line == end_line:
            return self.source.line(line)[column - 1 : end_column - 1]
        first = self.source.line(line)[column - 1 :]
        last = self.source.line(end_line)[: end_column - 1]
        return "\n".join([first, *map(self.source.line, range(line + 1, end_line)), last])

    @property
    def rest_of_line(self) -> str:
        _, _, line, column = self.span
        return self.source.line(line)[column - 1 : column - 1 + _LONGEST_REST]

    @property
    def location(self) -> Location:
        return self.source.at(self.line, self.column, self.last_line)

    def problem(self, message: str, hint: str = "") -> Problem:
        return Problem(self.source.at(self.line, self.column), message, hint)

    def invalid(self, message: str, hint: str) -> InvalidScenarios:
        """For a problem after which the reading cannot go on."""
        return InvalidScenarios([self.problem(message, hint)])

    def with_value(self, value: Any) -> "Node":
        node = Node(value, self.source, self.line, self.column, self.style)
        node.last_line = self.last_line
        node._span = self._span
        return node

    def children(self) -> "list[Node]":
        if isinstance(self.value, dict):
            return list(self.value.values())
        return self.value if isinstance(self.value, list) else []

    def walk(self) -> "Iterator[Node]":
        """Itself, and every value inside it."""
        yield self
        for child in self.children():
            yield from child.walk()

    def inside(self, path: Iterable[str | int]) -> "Node":
        node = self
        for part in path:
            node = node.value[part]
        return node

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: child.plain() for key, child in self.value.items()}
        return (
            [child.plain() for child in self.value] if isinstance(self.value, list) else self.value
        )


def read_source(path: str) -> Source:
    try:
        mode = os.stat(path).st_mode
        if not (stat.S_ISREG(mode) or path.startswith(("/dev/fd/", "/dev/stdin"))):
            raise OSError(
                0, "it is a folder" if stat.S_ISDIR(mode) else "it is not an ordinary file"
            )
        with open(path, "rb") as file:
            data = file.read(_USUAL_FILE)  # a read takes memory for all that it asks for
            if len(data) == _USUAL_FILE:
                data += file.read(LARGEST_FILE + 1 - _USUAL_FILE)
    except OSError as error:
        problem = Problem(
            Location(path),
            f"This file cannot be read: {error.strerror}.",
            "Check its path and permissions.",
        )
        raise InvalidScenarios([problem]) from error
    return decode_source(path, data, os.path.dirname(os.path.abspath(path)))


def read_standard_input(name: str) -> Source:
    data = sys.stdin.buffer.read(LARGEST_FILE + 1) if sys.stdin else b""
    return decode_source(name, data, os.getcwd())


def decode_source(name: str, data: bytes, folder: str) -> Source:
    if len(data) > LARGEST_FILE:
        hint = 'Split it, and keep large texts in fixtures: "files: {NAME: {from: PATH}}".'
        raise InvalidScenarios(
            [Problem(Location(name), "This file is over the limit of 10 MiB.", hint)]
        )
    try:
        return Source(name, decode(data), folder)
    except UnicodeDecodeError as error:
        whole = Source(name, decode(data, "replace"), folder)
        before = whole.text.partition("\ufffd")[0].split("\n")
        problem = Problem(
            whole.at(len(before), len(before[-1]) + 1),
            f"This file is not in UTF-8 (byte {error.object[error.start]:#04x}). "
            "It may use a legacy encoding.",
            "Save it again, and choose UTF-8 as the encoding.",
        )
        raise InvalidScenarios([problem]) from error
