"""Gathering hunks into questions: the same change in many places is one.

1. Two hunks are the same change if the same words give way to the same words, or if one is a
   part of the other, as when a check asks only for half of a message.
2. What is left over of one text or snapshot is one question.
"""

import os
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from mockrun.checks.rewording import words_changed
from mockrun.review.changes import Change, Hunk, Kind, hunks_of

_MOST_COMPARED = 1000  # different hunks, each of which is looked for in all others


class Question(NamedTuple):
    hunks: tuple[Hunk, ...]

    @property
    def kinds(self) -> set[Kind]:
        return {hunk.change.kind for hunk in self.hunks}


def questions_about(changes: Iterable[Change]) -> list[Question]:
    groups: dict[object, list[Hunk]] = defaultdict(list)
    for hunk in (hunk for change in changes for hunk in hunks_of(change)):
        groups[_key(hunk)].append(hunk)
    _join_parts(groups)
    questions: dict[object, list[Hunk]] = defaultdict(list)
    for key, hunks in groups.items():
        is_alone = len({hunk.change for hunk in hunks}) == 1
        questions[hunks[0].change if is_alone else key] += hunks
    return [Question(tuple(hunks)) for hunks in questions.values()]


def _key(hunk: Hunk) -> object:
    change = hunk.change
    if change.kind is Kind.UNUSED_SNAPSHOT:
        return os.path.dirname(change.location.file)
    return change if change.kind is Kind.NEW_SNAPSHOT else words_changed(hunk.old, hunk.new)


def _join_parts(groups: dict[object, list[Hunk]]) -> None:
    texts = {
        (hunk.old.strip(), hunk.new.strip()): key
        for key, hunks in groups.items()
        for hunk in hunks
        if hunk.old.strip() and hunk.new.strip() and "\n" not in hunk.old.strip()
    }
    if len(texts) > _MOST_COMPARED:
        return
    for (old, new), key in sorted(texts.items(), key=lambda item: len(item[0][0])):
        for (whole_old, whole_new), other in texts.items():
            is_a_part = old in whole_old and new in whole_new and old not in whole_new
            if is_a_part and key != other and key in groups and other in groups:
                groups[other] += groups.pop(key)
