"""A proposed change, and its hunks: the pieces that can be accepted one by one."""

import enum
from collections.abc import Iterable
from typing import NamedTuple

from mockrun.checks.comparison import line_blocks
from mockrun.loading.source import SourceSpan
from mockrun.model.encoding import lines_as_saved
from mockrun.model.problem import Location


class Kind(enum.Enum):
    CHECK = "check"
    EXAMPLE = "example"
    SNAPSHOT = "snapshot"
    NEW_SNAPSHOT = "new_snapshot"
    UNUSED_SNAPSHOT = "unused_snapshot"


class Change(NamedTuple):
    """`old` and `new` are a check's value, or else the text of the whole file."""

    kind: Kind
    location: Location
    old: str
    new: str
    span: SourceSpan | None = None  # of a check's value
    obstacle: str = ""  # why it is only pointed out. `old` and `new` are then what may be shown


class Hunk(NamedTuple):
    change: Change
    lines: range  # of its `old`, from 0
    old: str
    new: str


def hunks_of(change: Change) -> list[Hunk]:
    old, new = lines_as_saved(change.old), lines_as_saved(change.new)
    if not old or not new:
        return [Hunk(change, range(len(old)), change.old, change.new)]
    hunks = []
    for is_equal, before, now in line_blocks(old, new, is_cut=False):
        if is_equal:
            continue
        if len(before) == len(now):
            pairs = zip(before, now, strict=True)
            hunks += [Hunk(change, range(at, at + 1), old[at], new[to]) for at, to in pairs]
        else:
            texts = ("".join(old[before.start : before.stop]), "".join(new[now.start : now.stop]))
            hunks.append(Hunk(change, before, *texts))
    return hunks


def with_hunks(old: str, hunks: Iterable[Hunk]) -> str:
    lines = lines_as_saved(old)
    for hunk in sorted(hunks, key=lambda each: (each.lines.start, each.lines.stop), reverse=True):
        lines[hunk.lines.start : hunk.lines.stop] = [hunk.new]
    return "".join(lines)
