"""The "..." of an example: any text in a line, or alone on a line any lines."""

import re
from collections.abc import Callable, Sequence

from mockrun.checks.comparison import line_blocks
from mockrun.text.matcher import fits_around

DOTS = "..."
_WORDS = re.compile(r"\.\.\.|\w+|\s+|.")
_LONGEST_REWORDED = 2000  # characters in a line

Lines = Sequence[str]


def fits(expected: Lines, printed: Lines) -> bool:
    groups: list[list[str]] = [[]]
    for line in expected:
        if _is_dots(line):
            groups.append([])
        else:
            groups[-1].append(line)

    def is_at(group: Lines, start: int) -> bool:
        return all(_line_fits(line, printed[start + n]) for n, line in enumerate(group))

    if len(groups) == 1:
        return len(expected) == len(printed) and is_at(expected, 0)
    first, *middle, last = groups
    position, end = len(first), len(printed) - len(last)
    if position > end or not is_at(first, 0) or not is_at(last, end):
        return False
    for group in middle:  # the earliest place leaves the most room for the rest
        starts = range(position, end - len(group) + 1)
        found = next((start for start in starts if is_at(group, start)), None)
        if found is None:
            return False
        position = found + len(group)
    return True


def _is_dots(line: str) -> bool:
    return line.strip() == DOTS


def _line_fits(expected: str, line: str) -> bool:
    pieces = expected.split(DOTS)
    if pieces[1:] == [""] and line == pieces[0].rstrip():  # its blank end has been trimmed
        return True
    return fits_around(pieces, line)


def renewed(expected: Lines, printed: Lines) -> list[str]:
    """Lines that fit `printed`, with each "..." of `expected` that still has a place."""
    if fits(expected, printed):
        return list(expected)
    plain = set(expected)
    patterns = [line for line in dict.fromkeys(expected) if DOTS in line and not _is_dots(line)]

    def as_expected(line: str) -> str:
        if line in plain:
            return line
        return next((each for each in patterns if _line_fits(each, line)), line)

    return _merged(expected, printed, [as_expected(line) for line in printed], _renewed_line)


def _renewed_line(expected: str, line: str) -> str:
    if _line_fits(expected, line):
        return expected
    if DOTS not in expected or len(line) > _LONGEST_REWORDED:
        return line
    old, new = _WORDS.findall(expected), _WORDS.findall(line)
    own = [word for word in old if word.strip() not in ("", DOTS)]
    if 2 * sum(word in new for word in own) < len(own):
        return line  # it is another line altogether
    merged = "".join(_merged(old, new, new, lambda _, word: word))
    return merged if _line_fits(merged, line) and not _is_dots(merged) else line


def _merged(old: Lines, new: Lines, keys: Lines, renew: Callable[[str, str], str]) -> list[str]:
    """Of lines or of words. `keys` spells each of `new` as `old` does, if it is there."""
    merged: list[str] = []
    for is_equal, olds, news in line_blocks(list(old), list(keys), False):
        before = old[olds.start : olds.stop]
        merged += before if is_equal else _changed(before, new[news.start : news.stop], renew)
    return merged


def _changed(old: Lines, new: Lines, renew: Callable[[str, str], str]) -> list[str]:
    """Where nothing is equal, each of `old` gives way to one of `new`, and dots take the rest."""
    dots = [index for index, each in enumerate(old) if _is_dots(each)]
    if not dots:
        return [*map(renew, old, new), *new[len(old) :]]
    head, tail = old[: dots[0]], old[dots[-1] + 1 :]
    merged = [*map(renew, head, new), old[dots[0]]]
    position = min(len(head), len(new))
    end = max(position, len(new) - len(tail))
    for each in old[dots[0] + 1 : dots[-1] + 1]:
        if _is_dots(each) or position == end:
            continue
        position = _most_alike(each, new, range(position, end))
        merged += [renew(each, new[position]), old[dots[0]]]
        position += 1
    return [*merged, *map(renew, tail, new[end:])]


def _most_alike(wanted: str, texts: Lines, among: range) -> int:
    from rapidfuzz.fuzz import ratio

    return max(among, key=lambda index: ratio(wanted, texts[index][:_LONGEST_REWORDED]))
