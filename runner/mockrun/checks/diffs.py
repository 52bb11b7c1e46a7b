"""Showing how two wholes differ, however large they are."""

import os
import re
from collections.abc import Callable, Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from mockrun.checks import rewording
from mockrun.checks.closest import closest
from mockrun.checks.comparison import Stretch, line_blocks, split_lines
from mockrun.model.problem import Compared, StepFailed
from mockrun.model.quoting import quoted, visible
from mockrun.text.masking import Masker
from mockrun.text.matcher import Matcher

Read = Callable[[int, int], bytes]  # up to so many bytes, from this offset

BLOCK = 1 << 16
_WINDOW = 32_000  # bytes that are compared after the first difference
_BEFORE = 32_000
_MOST_LINES = 60
_CONTEXT = 3
_WIDEST = 160
_LONGEST_QUOTE = 400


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
        is_written: bool = True,
    ) -> StepFailed:
        """`is_written`: the expected text is one that `review` can rewrite."""
        expected = masker.excerpt(self.expected)
        actual = masker.excerpt(self.actual)
        compared = Compared(expected, actual, (self.first_line,) * 2, self.is_cut, labels)
        diff = unified_diff(compared, shows_line_ends)
        failure = StepFailed(message, hint, diff=diff, compared=compared)
        if is_written and not self.is_cut:
            failure.rewording = rewording.in_its_place(expected, actual)
        return failure


def with_closest(failure: StepFailed, masker: Masker, matcher: Matcher, text: str) -> StepFailed:
    """The failure, with what `text` has in place of what was looked for, if anything is near."""
    wanted = masker.text(matcher.text)
    text = masker.excerpt(text)
    near = closest(wanted, text) if matcher.kind in ("text", "like") else None
    has_stars = len(matcher.pieces) > 1
    if not near:
        if has_stars:
            failure.rewording = failure.rewording or rewording.by_its_words(wanted, text)
        return failure
    failure.rewording = failure.rewording or rewording.around(wanted, near, text, has_stars)
    # In a pattern, a * would be shown as a difference.
    if matcher.kind == "text" and not failure.compared:
        sides = [wanted.strip("\n"), near]
        if sides[0].strip(" ") != near.strip(" "):  # a screen does not keep the outer blanks
            sides = [each.strip(" ") for each in sides]
        if matcher.ignores_case:
            sides = [each.lower() for each in sides]
        failure.compared = Compared(sides[0], sides[1], None, labels=("expected", "closest"))
        if "\n" in near or len(near) > _WIDEST:
            failure.diff = unified_diff(failure.compared, shows_line_ends=False)
            failure.message += "\nThe closest text is compared with it below."
            return failure
    failure.message += f"\nThe closest text was {quoted(near[:_LONGEST_QUOTE])}."
    return failure


def reader_of(data: bytes) -> Read:
    return lambda offset, size: data[offset : offset + size]


def text_difference(expected: str, actual: str) -> Difference | None:
    sides = (reader_of(text.encode(errors="backslashreplace")) for text in (expected, actual))
    return difference(*sides)


def difference(expected: Read, actual: Read) -> Difference | None:
    """None if they are the same."""
    offset = 0
    newlines = 0
    while (block := expected(offset, BLOCK)) == (other := actual(offset, BLOCK)):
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


def unified_diff(compared: Compared, shows_line_ends: bool) -> str:
    """For programs that read a report. People are shown `comparison.rows`."""
    lines = list(islice(_hunks(compared, shows_line_ends), _MOST_LINES + 1))
    if not lines:
        return ""
    if compared.is_cut or len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = ["(what follows is left out)"]
    return "\n".join([f"--- {compared.labels[0]}", f"+++ {compared.labels[1]}", *lines])


def _hunks(compared: Compared, shows_line_ends: bool) -> Iterator[str]:
    common = os.path.commonprefix([compared.expected, compared.actual])
    column = len(common) - common.rfind("\n") - 1
    expected, actual = split_lines(compared.expected), split_lines(compared.actual)
    first_left, first_right = compared.first_lines or (1, 1)

    def signed(sign: str, lines: list[str]) -> Iterator[str]:
        for line in lines:
            yield sign + _spelt_out(line if shows_line_ends else line.removesuffix("\n"), column)

    for group in _groups(line_blocks(expected, actual, compared.is_cut)):
        before = min(group[0].expected.start, _CONTEXT)
        left, right = group[0].expected.start - before, group[0].actual.start - before
        ends = (group[-1].expected.stop, group[-1].actual.stop)
        following = zip(expected[ends[0] :], actual[ends[1] : ends[1] + _CONTEXT], strict=False)
        after = len(list(takewhile(lambda pair: pair[0] == pair[1], following)))
        old = _span(first_left + left, ends[0] + after - left)
        new = _span(first_right + right, ends[1] + after - right)
        yield f"@@ -{old} +{new} @@"
        for _, lefts, rights in group:
            yield from signed(" ", expected[left : lefts.start])
            yield from signed("-", expected[lefts.start : lefts.stop])
            yield from signed("+", actual[rights.start : rights.stop])
            left = lefts.stop
        yield from signed(" ", expected[left : left + after])


def _groups(blocks: list[Stretch]) -> list[list[Stretch]]:
    """The differences, those together whose contexts touch."""
    groups: list[list[Stretch]] = []
    for block in blocks:
        if block.is_equal:
            continue
        if not groups or block.expected.start - groups[-1][-1].expected.stop > 2 * _CONTEXT:
            groups.append([])
        groups[-1].append(block)
    return groups


def _span(first: int, count: int) -> str:
    if count == 1:
        return str(first)
    return f"{first if count else first - 1},{count}"


def _spelt_out(text: str, column: int) -> str:
    """A long line is cut around the column of the first difference."""
    if len(text) > _WIDEST:
        start = max(0, min(column - _WIDEST // 2, len(text) - _WIDEST))
        end = start + _WIDEST
        text = "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
    inked = text.rstrip(" ")
    return visible(inked) + "·" * (len(text) - len(inked))


def trimmed(text: str) -> str:
    """Without the blank lines before it, and the blank space after it."""
    return re.sub(r"\A\s*\n", "", text).rstrip()


def not_exactly(
    masker: Masker, matcher: Matcher, actual: str, message: str, hint: str
) -> StepFailed:
    """What stands in the place of a text that allows nothing beside it."""
    actual = trimmed(actual)
    lines = actual.split("\n")
    expected = trimmed(matcher.text).split("\n")
    for index, wanted in enumerate(matcher.lines()[: len(expected)]):
        # A * that fits must not be shown as a difference.
        pattern = wanted.with_its_ends(is_whole=True)
        if len(wanted.pieces) > 1 and (fitting := next(filter(pattern.match, lines), None)):
            expected[index] = fitting
            lines = lines[lines.index(fitting) + 1 :]
    differing = text_difference("\n".join(expected) + "\n", actual + "\n")
    if differing is None or matcher.kind == "regex" or matcher.data:
        return StepFailed(message, hint)
    failed = differing.failure(masker, message, hint, shows_line_ends=False)
    asked = masker.text(matcher.text)
    found = rewording.with_ends_of(asked, masker.excerpt(actual).strip())
    failed.rewording = rewording.in_its_place(asked, found)
    return failed
