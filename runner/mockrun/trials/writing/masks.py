"""A snapshot's masks, for the parts of a steady text that change."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from mockrun.checks.matchers import mask_between
from mockrun.model.quoting import Quoted
from mockrun.model.variables import escape_references
from mockrun.trials.writing.spelling import Texts
from mockrun.trials.writing.steady import ANY, PROJECT, ROOT

Anchor = Callable[[str, str], tuple[str, str]]


class Mask(NamedTuple):
    """The texts around a part that changes. An empty one is that end of the line."""

    before: str
    after: str

    @property
    def pattern(self) -> re.Pattern[str]:
        return mask_between(*(side.replace(ROOT, "${root}") for side in self))

    def written(self) -> Any:
        if not any(self) or "*" in self.before + self.after:  # no `like` can say these
            return self.pattern.pattern
        return {"like": Quoted(escape_references("*".join(self).replace(ROOT, "${root}")))}


def masks_for(steady: Sequence[str | None], texts: Texts) -> list[Mask] | None:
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


def _whole_line(lines: list[str], index: int, anchor: Anchor) -> Mask:
    """It has no steady word of its own, so it is found by its neighbours."""
    above = "\n".join([*lines[:index], ""]).rpartition(ANY)[2]
    below = "\n".join(["", *lines[index + 1 :]]).partition(ANY)[0]
    nearest_above = above[above.rstrip().rfind("\n") + 1 :]
    nearest_below = re.split(r"(?<=\S)\n", below)[0]
    return Mask(*anchor(nearest_above, nearest_below))


def _masks(line: str, anchor: Anchor) -> list[Mask]:
    return [Mask(*anchor(*around)) for around in pairwise(line.split(ANY))]


def _gives(lines: list[str], masks: list[Mask], text: str) -> bool:
    for mask in masks:
        text = mask.pattern.sub(lambda found: ANY if found.group() else "", text)
    return text.replace("${root}", ROOT).split("\n") == lines
