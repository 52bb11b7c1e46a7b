"""A snapshot's masks, for the parts of a steady text that change."""

import re
from collections.abc import Callable, Sequence

from mockrun.trials.writing.spelling import escaped
from mockrun.trials.writing.steady import ANY, PROJECT, ROOT

Anchor = Callable[[str, str], tuple[str, str]]


def masks_for(steady: Sequence[str | None], texts: Sequence[tuple[str, str]]) -> list[str] | None:
    """Those that make every run's text the same, and hide nothing else. None if there are none."""
    if None in steady or any(text.count("\n") + 1 != len(steady) for text, _ in texts):
        return None
    lines = [(line or "").replace(PROJECT, ANY) for line in steady]
    for anchor in (_nearest_words, _whole_pieces):
        masks = []
        for index, line in enumerate(lines):
            masks += [_whole_line(lines, index, anchor)] if line == ANY else _masks(line, anchor)
        masks = list(dict.fromkeys(masks))
        if all(_gives(lines, masks, text.replace(root, "${root}")) for text, root in texts):
            return masks
    return None


def _nearest_words(before: str, after: str) -> tuple[str, str]:
    words_before = before.split()
    words_after = after.split()
    if words_before:
        before = before[before.rindex(words_before[-1]) :]
    if words_after:
        after = after[: after.index(words_after[0]) + len(words_after[0])]
    return before, after


def _whole_pieces(before: str, after: str) -> tuple[str, str]:
    return before, after


def _whole_line(lines: list[str], index: int, anchor: Anchor) -> str:
    """It has no steady word of its own, so it is found by its neighbours."""
    above = "\n".join([*lines[:index], ""]).rpartition(ANY)[2]
    below = "\n".join(["", *lines[index + 1 :]]).partition(ANY)[0]
    nearest_above = above[above.rstrip().rfind("\n") + 1 :]
    nearest_below = re.split(r"(?<=\S)\n", below)[0]
    before, after = (_as_pattern(each) for each in anchor(nearest_above, nearest_below))
    start = f"(?<={before})" if index else r"\A"
    return f"{start}.*(?={after})" if after else f"{start}.*"


def _as_pattern(text: str) -> str:
    return escaped(text.replace(ROOT, "${root}")).replace("\n", r"\n")


def _masks(line: str, anchor: Anchor) -> list[str]:
    pieces = line.replace(ROOT, "${root}").split(ANY)
    masks = []
    for index in range(len(pieces) - 1):
        before, after = anchor(pieces[index], pieces[index + 1])
        start = f"(?<={escaped(before)})" if before else "^"
        masks.append(f"{start}.*?(?={escaped(after)})" if after else f"{start}.*")
    return masks


def _gives(lines: list[str], masks: list[str], text: str) -> bool:
    for mask in masks:
        text = re.sub(mask, lambda found: ANY if found.group() else "", text, flags=re.MULTILINE)
    return text.replace("${root}", ROOT).split("\n") == lines
