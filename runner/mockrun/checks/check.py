"""A check, as a frozen value. `reading` makes one, and `judging` tries it on a subject."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from mockrun.checks.expected import Expected
from mockrun.checks.json_paths import Selector
from mockrun.language.amounts import Amount
from mockrun.text.matcher import Matcher


class Check(NamedTuple):
    """All that it gives must hold. `line`, and then `selector`, narrow the subject first."""

    line: int | None = None
    selector: Selector | None = None
    matcher: Matcher | None = None
    equals: Expected | None = None  # beside its matcher
    is_whole: bool = False  # the matcher must be all that is there, blank space aside
    times: Amount | None = None  # `count`
    empty: bool | None = None
    exactly: bytes | None = None
    same_as: str | None = None
    snapshot: str | None = None
    masks: tuple[re.Pattern[str], ...] = ()
    lines: Amount | None = None
    number: Amount | None = None
    in_order: tuple["Check", ...] = ()
    all_of: tuple["Check", ...] = ()
    any_of: tuple["Check", ...] = ()
    negated: "Check | None" = None
    save: str | None = None
    ignore_case: bool | None = None
    written: Any = None  # as the scenario spells it, for messages

    @property
    def inner(self) -> tuple["Check", ...]:
        negated = (self.negated,) if self.negated else ()
        return (*self.in_order, *self.all_of, *self.any_of, *negated)

    def walk(self) -> Iterator["Check"]:
        """Itself, and every check inside it."""
        yield self
        for inner in self.inner:
            yield from inner.walk()

    @property
    def reads_a_document(self) -> bool:
        """Whether it parses all of its subject, as opposed to one line."""
        if self.line:
            return False
        return self.selector is not None or any(each.reads_a_document for each in self.inner)

    @property
    def needs_no_text(self) -> bool:
        """It asks only whether a path selects anything, or how much."""
        return self == Check(selector=self.selector, times=self.times, written=self.written)

    @property
    def value_count(self) -> Amount | None:
        """Its `count`, if that is of selected values and not of a text."""
        return self.times if self.matcher is None or self.matcher.kind == "equals" else None

    @property
    def only_matcher(self) -> Matcher | None:
        """Its matcher, if it asks for nothing else."""
        bare = Check(matcher=self.matcher, ignore_case=self.ignore_case, written=self.written)
        return self.matcher if self._replace(equals=None) == bare else None

    def ignoring_case(self) -> "Check":
        """It reaches every check inside, except one that says `ignore_case: false`."""
        if self.ignore_case is False:
            return self
        return self._replace(
            matcher=self.matcher and self.matcher.ignoring_case(),
            in_order=tuple(each.ignoring_case() for each in self.in_order),
            all_of=tuple(each.ignoring_case() for each in self.all_of),
            any_of=tuple(each.ignoring_case() for each in self.any_of),
            negated=self.negated and self.negated.ignoring_case(),
        )
