"""Trying a check on one look at a subject. Nothing here waits, or changes anything."""

from collections.abc import Callable
from typing import Any, NamedTuple

from mockrun.checks import documents
from mockrun.checks.check import Check
from mockrun.checks.diffs import Read, difference, reader_of
from mockrun.checks.misses import Miss, Unreadable, plural, sentence
from mockrun.checks.snapshots import Comparison, Snapshots
from mockrun.checks.subject import Match, Subject
from mockrun.language.amounts import Amount, as_number
from mockrun.model.problem import StepFailed
from mockrun.model.quoting import as_yaml, quoted
from mockrun.vt.masking import Masker
from mockrun.vt.matcher import Matcher


class Weakness(NamedTuple):
    """Why a check that held may prove less than it seems to. It becomes a doubt."""

    kind: str
    message: str
    hint: str


class Evidence:
    """What a check that holds has found."""

    def __init__(self) -> None:
        self.captures: dict[str, str] = {}
        self.matches: list[Match] = []
        self.weaknesses: list[Weakness] = []
        self.snapshots: list[Comparison] = []
        self.can_be_undone = False  # by more output

    def add(self, other: "Evidence") -> None:
        self.captures |= other.captures
        self.matches += other.matches
        self.weaknesses += other.weaknesses
        self.snapshots += other.snapshots
        self.can_be_undone |= other.can_be_undone


class NoSnapshot(Miss):
    """Waiting will not make it appear."""


class Judge:
    """One look. `require` raises Miss if a check does not hold, or else adds to `evidence`."""

    def __init__(
        self, masker: Masker, snapshots: Snapshots, open_file: Callable[[str], Subject]
    ) -> None:
        self.evidence = Evidence()
        self._masker = masker
        self._snapshots = snapshots
        self._open_file = open_file
        self._documents: dict[Any, Any] = {}

    def require(self, check: Check, subject: Subject) -> Subject:
        """Return what follows the last of its matches."""
        self.evidence.can_be_undone |= _can_be_undone(check)
        narrowed = self._narrow(check, subject)
        rests = [narrowed]
        if check.matcher and check.times and check.matcher.kind != "equals":
            rests.append(self._occurrences(check.matcher, check.times, narrowed))
        elif check.matcher:
            rests.append(self._matcher(check.matcher, narrowed))
        self._whole(check, narrowed)
        self._amounts(check, narrowed)
        if check.in_order:
            rests.append(self._in_order(check.in_order, narrowed))
        for index, inner in enumerate(check.all_of):
            rests.append(self._item(inner, narrowed, _place(index, check.all_of)))
        if check.any_of:
            rests.append(self._any(check.any_of, narrowed))
        if check.negated:
            self._not(check.negated, narrowed)
        if check.save:
            self.evidence.captures[check.save] = narrowed.value()
        if narrowed is not subject:
            return subject
        return max(rests, key=lambda rest: rest.start)

    def _narrow(self, check: Check, subject: Subject) -> Subject:
        if check.line:
            subject = _line(subject, check.line)
        if check.selector is None:
            return subject
        selection = documents.select(check.selector, subject, self._masker, self._documents)
        if not selection.size and not (check.times and check.times.allows(0)):
            raise selection.why_none
        counts_values = check.matcher is None or check.matcher.kind == "equals"
        if check.times and counts_values and not check.times.allows(selection.size):
            raise Miss.saying(
                f"the path {check.selector.path} selects {plural(selection.size, 'value')} in "
                f"{subject.name}, not {check.times.spoken()}.",
                _count_hint(check.selector.path, selection),
            )
        return selection.subject

    def _matcher(self, matcher: Matcher, subject: Subject) -> Subject:
        match = subject.find(matcher)
        if match is None:
            raise Miss(lambda: subject.lacks(matcher, self._masker))
        self._keep(match)
        if matcher.kind == "equals" and (reason := subject.cleaned(matcher)):
            message = f'"equals" holds only for the text as it is read: {subject.name} {reason}.'
            hint = 'To compare every byte, use "exactly". If they do not matter, use "text".'
            self.evidence.weaknesses.append(Weakness("cleaned", message, hint))
        return match.rest

    def _keep(self, match: Match) -> None:
        self.evidence.matches.append(match)
        self.evidence.captures |= match.captures
        self.evidence.can_be_undone |= match.may_grow

    def _occurrences(self, matcher: Matcher, times: Amount, subject: Subject) -> Subject:
        count = subject.count(matcher)
        if not count and not times.allows(0):
            raise Miss(lambda: subject.lacks(matcher, self._masker))
        if not times.allows(count):
            raise Miss.saying(
                f"{subject.name} has {matcher} {plural(count, 'time')}, not {times.spoken()}."
            )
        return self._matcher(matcher, subject) if count else subject

    def _whole(self, check: Check, subject: Subject) -> None:
        if check.empty is not None:
            is_empty = not subject.bytes_reader()(0, 1)
            if is_empty != check.empty:
                raise Miss.saying(f"{subject.name} is {'empty' if is_empty else 'not empty'}.")
        if check.exactly is not None:
            self._same_bytes(reader_of(check.exactly), subject, "is not exactly the expected text")
        if check.same_as is not None:
            other = self._open_file(check.same_as)
            self._same_bytes(other.bytes_reader(), subject, f"differs from {other.name}")
        if check.snapshot is not None:
            comparison = self._snapshots.compare(check.snapshot, check.masks, subject)
            self._snapshot(comparison)

    def _same_bytes(self, expected: Read, subject: Subject, words: str) -> None:
        if differing := difference(expected, subject.bytes_reader()):
            message = sentence(f"{subject.name} {words}.")
            raise Miss(lambda: differing.failure(self._masker, message))

    def _snapshot(self, comparison: Comparison) -> None:
        if not comparison.is_equal and not self._snapshots.is_updating:
            kind = NoSnapshot if comparison.stored is None else Miss
            raise kind(lambda: comparison.failure(self._masker))
        self.evidence.snapshots.append(comparison)
        if comparison.hides_everything:
            name = comparison.subject.name
            message = f'"mask" hides all of {name}, so this snapshot can hardly fail.'
            hint = "Mask only the parts that change."
            self.evidence.weaknesses.append(Weakness("slip", message, hint))

    def _amounts(self, check: Check, subject: Subject) -> None:
        if check.lines and not check.lines.allows(count := subject.line_count()):
            raise Miss.saying(
                f"{subject.name} has {plural(count, 'line')}, not {check.lines.spoken()}."
            )
        if check.number is None:
            return
        text = subject.beginning(10_000)
        number = as_number(text) if len(text) <= 10_000 else None
        shown = self._masker.excerpt(text.strip()[:200])
        if number is None:
            raise Unreadable.saying(
                f"{subject.name} is {quoted(shown)}, which is not a number.",
                'Narrow it to the number alone, with "line" or "json". A fraction has a point, '
                "and thousands have no separator.",
            )
        if not check.number.allows(number):
            raise Miss.saying(f"{subject.name} is {shown}, not {check.number.spoken()}.")

    def _item(self, check: Check, subject: Subject, place: str) -> Subject:
        try:
            return self.require(check, subject)
        except Miss as miss:
            raise _with_prefix(miss, place) from None

    def _in_order(self, checks: tuple[Check, ...], subject: Subject) -> Subject:
        rest = subject
        for index, check in enumerate(checks):
            place = _place(index, checks)
            try:
                rest = self._item(check, rest, place)
            except Miss:
                if not index or not self._holds(check, subject):
                    raise
                raise Miss.saying(
                    f"{place}{subject.name[:1].upper()}{subject.name[1:]} has {_spoken(check)}, "
                    f"but not after {_spoken(checks[index - 1])}.",
                    'If the order does not matter, write "all" in place of "in_order".',
                ) from None
        return rest

    def _try(self, check: Check, subject: Subject) -> tuple[Subject, Evidence]:
        """Without a trace in `evidence`."""
        before = self.evidence
        self.evidence = Evidence()
        try:
            return self.require(check, subject), self.evidence
        finally:
            self.evidence = before

    def _holds(self, check: Check, subject: Subject) -> bool:
        try:
            self._try(check, subject)
        except Unreadable:
            raise
        except Miss:
            return False
        return True

    def _any(self, checks: tuple[Check, ...], subject: Subject) -> Subject:
        """Of those that hold, the one that is found first counts."""
        held = []
        misses = []
        for check in checks:
            try:
                held.append(self._try(check, subject))
            except Miss as miss:
                misses.append(miss)
        if not held:
            is_unreadable = any(isinstance(miss, Unreadable) for miss in misses)
            raise (Unreadable if is_unreadable else Miss)(lambda: _none_of(misses))
        rest, evidence = min(held, key=lambda each: each[0].start)
        self.evidence.add(evidence)
        return rest

    def _not(self, check: Check, subject: Subject) -> None:
        if not self._holds(check, subject):
            return
        for choice in check.any_of:
            if choice.only_matcher and self._holds(choice, subject):
                check = choice
        words = f"fits {_spoken(check)}, which it must not"
        if check.only_matcher:
            words = subject.unwanted.format(check.only_matcher)
        raise Miss.saying(f"{subject.name} {words}.")


def _can_be_undone(check: Check) -> bool:
    if check.matcher and check.matcher.kind == "equals":
        return True
    wholes = (check.empty, check.exactly, check.same_as, check.snapshot, check.save, check.negated)
    amounts = (check.times, check.lines, check.number)
    return (check.line or 0) < 0 or any(each is not None for each in (*wholes, *amounts))


def _line(subject: Subject, number: int) -> Subject:
    wanted = number if number > 0 else subject.line_count() + 1 + number
    line = subject.line(wanted) if wanted > 0 else None
    if line is None:
        count = plural(subject.line_count(), "line")
        raise Miss.saying(f"{subject.name} has {count}, so there is no line {number}.")
    return line


def _count_hint(path: str, selection: documents.Selection) -> str:
    if selection.size == 1 and selection.subject.beginning(1).startswith("["):
        return f"A list is one value. To count its items, write {path}[*] as the path."
    return ""


def _spoken(check: Check) -> str:
    return str(check.only_matcher or as_yaml(check.written))


def _place(index: int, checks: tuple[Check, ...]) -> str:
    return f"Check {index + 1} of {len(checks)}: " if len(checks) > 1 else ""


def _with_prefix(miss: Miss, prefix: str) -> Miss:
    def explain() -> StepFailed:
        failure = miss.explain()
        failure.message = prefix + failure.message
        return failure

    return type(miss)(explain)


def _none_of(misses: list[Miss]) -> StepFailed:
    failures = [miss.explain() for miss in misses[:10]]
    lines = [f'None of the {plural(len(misses), "check")} under "any" holds.']
    lines += [f"{number}. {each.message}" for number, each in enumerate(failures, 1)]
    hint = next((each.hint for each in failures if each.hint), "")
    return StepFailed("\n".join(lines), hint)
