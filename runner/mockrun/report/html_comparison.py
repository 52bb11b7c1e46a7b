"""An expected text beside the actual one, with the lines and the characters that differ marked."""

import html
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice, zip_longest

from mockrun.model.quoting import visible
from mockrun.report.lines import counted

_CONTEXT = 12  # Lines around a difference: enough to show a usual screen whole.
_MOST_LINES = 2000  # Matching takes quadratic time.
_LONGEST_LINE = 400
_WORD = re.compile(r"\w+|[\s\S]")


def comparison(expected: str, actual: str, most_rows: int) -> str:
    # Most checks ignore the last newline, so it is marked only when nothing else differs.
    if expected.removesuffix("\n") != actual.removesuffix("\n"):
        expected = expected.removesuffix("\n") + "\n"
        actual = actual.removesuffix("\n") + "\n"
    rows = _rows(_lines(expected), _lines(actual))
    shown = list(islice(rows, most_rows))
    if next(rows, None):
        shown.append(_gap("The rest is left out."))
    head = '<tr><th colspan="2">Expected</th><th colspan="2">Actual</th></tr>'
    return f'<div class="comparison"><table>{head}{"".join(shown)}</table></div>'


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _rows(expected: list[str], actual: list[str]) -> Iterator[str]:
    start = max(_equal_start(expected, actual) - _CONTEXT, 0)
    end = start + _MOST_LINES
    matcher = SequenceMatcher(None, expected[start:end], actual[start:end])
    done = 0
    for group in matcher.get_grouped_opcodes(_CONTEXT):
        if skipped := start + group[0][1] - done:
            yield _gap(counted(skipped, "equal line"))
        for _, left_from, left_to, right_from, right_to in group:
            lefts = range(start + left_from, start + left_to)
            rights = range(start + right_from, start + right_to)
            for left_index, right_index in _pairs(expected, lefts, actual, rights):
                yield _row(expected, left_index, actual, right_index)
            done = start + left_to
    if end < max(len(expected), len(actual)):
        yield _gap(f"Only the first {end:,} lines were compared.")
    elif done < len(expected):
        yield _gap(counted(len(expected) - done, "equal line"))


def _pairs(
    expected: list[str], lefts: range, actual: list[str], rights: range
) -> Iterator[tuple[int | None, int | None]]:
    """Where one side has more lines, a line stands alone if the next one is the better partner."""
    while lefts and rights:
        old = expected[lefts[0]]
        new = actual[rights[0]]
        if len(lefts) > len(rights) and _is_closer(expected[lefts[1]], old, new):
            yield lefts[0], None
            lefts = lefts[1:]
        elif len(rights) > len(lefts) and _is_closer(actual[rights[1]], new, old):
            yield None, rights[0]
            rights = rights[1:]
        else:
            yield lefts[0], rights[0]
            lefts = lefts[1:]
            rights = rights[1:]
    yield from zip_longest(lefts, rights)


def _is_closer(line: str, other: str, target: str) -> bool:
    def likeness(text: str) -> float:
        return SequenceMatcher(None, text[:_LONGEST_LINE], target[:_LONGEST_LINE]).ratio()

    return likeness(line) > likeness(other)


def _equal_start(first: Sequence[str], second: Sequence[str]) -> int:
    for index, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return index
    return min(len(first), len(second))


def _gap(words: str) -> str:
    return f'<tr><td class="gap" colspan="4">{words}</td></tr>'


def _row(expected: list[str], left: int | None, actual: list[str], right: int | None) -> str:
    old = "" if left is None else expected[left]
    new = "" if right is None else actual[right]
    if old == new:
        text = _shown(_part(old, 0).removesuffix("\n"))
        return f"<tr>{_side(left, '', text)}{_side(right, '', text)}</tr>"
    if all(line.endswith("\n") for line in (old, new) if line):  # Otherwise it is a difference.
        old = old.removesuffix("\n")
        new = new.removesuffix("\n")
    start = 0
    if max(len(old), len(new)) > _LONGEST_LINE:
        start = max(_equal_start(old, new) - _LONGEST_LINE // 4, 0)
    old_html, new_html = _marked(_part(old, start), _part(new, start))
    return f"<tr>{_side(left, 'expected', old_html)}{_side(right, 'actual', new_html)}</tr>"


def _side(index: int | None, kind: str, text: str) -> str:
    if index is None:
        return '<td class="line"></td><td class="absent"></td>'
    return f'<td class="line">{index + 1}</td><td class="{kind}">{text}</td>'


def _part(line: str, start: int) -> str:
    part = line[start : start + _LONGEST_LINE]
    if start:
        part = f"…{part}"
    if len(line) > start + _LONGEST_LINE:
        part += "…"
    return part


def _marked(old: str, new: str) -> tuple[str, str]:
    old_words = _WORD.findall(old)
    new_words = _WORD.findall(new)
    old_html = ""
    new_html = ""
    matcher = SequenceMatcher(None, old_words, new_words)
    for change, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        removed = _shown("".join(old_words[old_from:old_to]))
        added = _shown("".join(new_words[new_from:new_to]))
        if change != "equal":
            removed = removed and f"<del>{removed}</del>"
            added = added and f"<ins>{added}</ins>"
        old_html += removed
        new_html += added
    return old_html, new_html


def _shown(text: str) -> str:
    return html.escape(visible(text.replace("\n", "↵")))
