"""Showing how two wholes differ, however large they are."""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from mockrun.model.problem import Compared, StepFailed
from mockrun.model.quoting import visible
from mockrun.vt.masking import Masker

Read = Callable[[int, int], bytes]  # up to so many bytes, from this offset

_BLOCK = 1 << 16
_WINDOW = 16_000  # bytes that are compared after the first difference
_BEFORE = 2000
_MOST_LINES = 60
_WIDEST = 160


class Difference(NamedTuple):
    """Both sides, from a little before the place where they part."""

    expected: str
    actual: str
    first_line: int  # of these texts, from 1
    is_cut: bool

    def failure(
        self,
        masker: Masker,
        message: str,
        hint: str = "",
        labels: tuple[str, str] = ("expected", "actual"),
        shows_line_ends: bool = True,
    ) -> StepFailed:
        expected = masker.excerpt(self.expected)
        actual = masker.excerpt(self.actual)
        lines = _diff(expected, actual, labels, self.first_line, shows_line_ends)
        if self.is_cut or len(lines) > _MOST_LINES:
            lines = [*lines[:_MOST_LINES], "(what follows is left out)"]
        return StepFailed(message, hint, diff="\n".join(lines), compared=Compared(expected, actual))


def reader_of(data: bytes) -> Read:
    return lambda offset, size: data[offset : offset + size]


def text_difference(expected: str, actual: str) -> Difference | None:
    sides = (reader_of(text.encode(errors="backslashreplace")) for text in (expected, actual))
    return difference(*sides)


def difference(expected: Read, actual: Read) -> Difference | None:
    """None if they are the same."""
    offset = 0
    newlines = 0
    while (block := expected(offset, _BLOCK)) == (other := actual(offset, _BLOCK)):
        if not block:
            return None
        offset += len(block)
        newlines += block.count(b"\n")
    common = block[: len(os.path.commonprefix([block, other]))]
    parting = offset + len(common)
    start = max(0, parting - _BEFORE)
    before = expected(start, parting - start)
    if start and b"\n" in before:
        before = before.partition(b"\n")[2]
    first_line = 1 + newlines + common.count(b"\n") - before.count(b"\n")
    tails = [read(parting, _WINDOW + 1) for read in (expected, actual)]
    left, right = ((before + tail).decode(errors="backslashreplace") for tail in tails)
    return Difference(left, right, first_line, any(len(tail) > _WINDOW for tail in tails))


def _diff(
    expected: str, actual: str, labels: tuple[str, str], first_line: int, shows_line_ends: bool
) -> list[str]:
    from difflib import unified_diff

    common = os.path.commonprefix([expected, actual])
    column = len(common) - common.rfind("\n") - 1
    left, right = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (expected, actual))
    lines = list(unified_diff(left, right, *labels, lineterm=""))
    shown = lines[:2]
    for line in lines[2:]:
        if line.startswith("@@"):
            shown.append(re.sub(r"(?<=[-+])\d+", lambda at: str(int(at[0]) + first_line - 1), line))
        else:
            text = line[1:] if shows_line_ends else line[1:].removesuffix("\n")
            shown.append(line[0] + _spelt_out(text, column))
    return shown


def _spelt_out(text: str, column: int) -> str:
    """A long line is cut around the column of the first difference."""
    if len(text) > _WIDEST:
        start = max(0, min(column - _WIDEST // 2, len(text) - _WIDEST))
        end = start + _WIDEST
        text = "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
    inked = text.rstrip(" ")
    return visible(inked) + "·" * (len(text) - len(inked))
