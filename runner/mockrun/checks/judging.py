"""Trying a check on one look at a subject. Nothing here waits, or changes anything."""

import contextlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from mockrun.checks import equality, wording
from mockrun.checks.check import Check
from mockrun.checks.diffs import Read, difference, not_exactly, reader_of
from mockrun.checks.documents import PathSelection, Rank
from mockrun.checks.evidence import Evidence, Weakness
from mockrun.checks.expected import Expected
from mockrun.checks.misses import Miss, Unreadable, plural, sentence
from mockrun.checks.snapshots import Comparison, Snapshots
from mockrun.checks.subject import Match, Subject
from mockrun.language.amounts import Amount, as_number
from mockrun.model.quoting import quoted
from mockrun.text.masking import Masker
from mockrun.text.matcher import Matcher

if TYPE_CHECKING:
    from decimal import Decimal

_LONGEST_NUMBER = 10_000


class NoSnapshot(Miss):
    """Waiting will not make it appear."""


class Judge:
    """One look. `require` raises Miss if a check does not hold, or else adds to `evidence`."""

    def __init__(
        self, masker: Masker, snapshots: Snapshots, open_file: Callable[[str], Subject]
    ) -> None:
        self.evidence = Evidence()
        self.may_pass_by_a_miss = False  # then, as under `not`, all of a check must be readable
        self._masker = masker
        self._snapshots = snapshots
        self._open_file = open_file
        self._documents: dict[Any, Any] = {}

    def require(self, check: Check, subject: Subject) -> None:
        if self.may_pass_by_a_miss:
            self._require_readable(check, subject)
        self._require(check, subject)

    def _require(self, check: Check, subject: Subject) -> Subject:
        """Return what follows the last of its matches."""
        self.evidence.can_be_undone |= _can_be_undone(check)
        if check.line:
            line = _line(subject, check.line)
            return line.leave(self._require(check._replace(line=None), line))
        if check.selector is None:
            return self._tests(check, subject)
        selection = self._select(check, subject)
        try:
            _require_values(check, selection)
            if not check.needs_no_text:
                self._tests(check, selection.subject)
        except Miss as miss:
            hint = wording.list_hint(check, selection) or selection.spelling_hint
            raise wording.reworded(miss, hint=hint) from None
        return subject

    def _select(self, check: Check, subject: Subject) -> PathSelection:
        assert check.selector
        selection = PathSelection(check.selector, subject, self._masker, self._documents)
        if message := wording.list_misreading(check, selection):
            self.evidence.weaknesses.append(
                Weakness("slip", message, wording.list_hint(check, selection))
            )
        if selection.is_in_plain_text:
            message = f"{subject.name} is only plain text to YAML, so no path selects anything."
            hint = "Also check a key that must be there."
            self.evidence.weaknesses.append(Weakness("slip", sentence(message), hint))
        return selection

    def _tests(self, check: Check, subject: Subject) -> Subject:
        rests = [subject]
        if check.matcher and check.times and check.matcher.kind != "equals":
            rests.append(self._occurrences(check.matcher, check.times, subject))
        elif check.matcher and check.equals:
            rests.append(self._equals(check.equals, check.matcher, subject))
        elif check.matcher and check.is_whole:
            self._nothing_but(check.matcher, subject)
        elif check.matcher:
            rests.append(self._matcher(check.matcher, subject))
        self._whole(check, subject)
        self._amounts(check, subject)
        if len(check.in_order) > 1 and check.in_order[0].reads_a_document:
            self._values_in_order(check.in_order, subject)
        elif check.in_order:
            rests.append(self._in_order(check.in_order, subject))
        for index, inner in enumerate(check.all_of):
            rests.append(self._item(inner, subject, wording.place(index, check.all_of)))
        if check.any_of:
            rests.append(self._any(check.any_of, subject))
        if check.negated:
            self._not(check.negated, subject)
        if check.save:
            self.evidence.captures[check.save] = subject.value()
        return max(rests, key=lambda rest: rest.start)

    def _matcher(self, matcher: Matcher, subject: Subject) -> Subject:
        match = subject.find(matcher)
        if match is None:
            raise Miss(lambda: subject.lacks(matcher, self._masker))
        self._keep(match)
        return match.rest

    def _nothing_but(self, matcher: Matcher, subject: Subject) -> None:
        text = subject.text("whole")
        blanks = len(text) - len(text.lstrip())
        # The indentation of the first line counts, as that of the others does.
        starts = [0, *(index + 1 for index in range(blanks) if text[index] == "\n")]
        pattern = matcher.with_its_ends(is_whole=True)
        with_newline = text + "\n"  # a screen's last line has none
        if not any(pattern.match(with_newline, start) for start in starts):
            named = "" if "\n" in matcher.text.strip() else f": {quoted(matcher.text)}"
            message = sentence(f"{subject.name} is not the expected text{named}.")
            raise Miss(lambda: not_exactly(self._masker, matcher, text, message, ""))

    def _equals(self, expected: Expected, matcher: Matcher, subject: Subject) -> Subject:
        if match := equality.by_value(expected, matcher, subject, self._masker):
            self._keep(match)
            return match.rest
        rest = self._matcher(matcher, subject)
        equality.require_line_endings(expected, subject, self._masker)
        if reason := subject.cleaned(matcher):
            message = f'"equals" holds only for the text as it is read: {subject.name} {reason}.'
            hint = 'To compare every byte, use "exactly". If they do not matter, use "text".'
            self.evidence.weaknesses.append(Weakness("cleaned", message, hint))
        return rest

    def _keep(self, match: Match) -> None:
        self.evidence.matches.append(match)
        self.evidence.captures |= match.captures
        self.evidence.can_be_undone |= match.may_grow

    def _occurrences(self, matcher: Matcher, times: Amount, subject: Subject) -> Subject:
        if times.allows(0):
            subject = subject.with_echo()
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
            self._same_bytes(
                other.bytes_reader(), subject, f"differs from {other.name}", is_written=False
            )
        if check.snapshot is not None:
            comparison = self._snapshots.compare(check.snapshot, check.masks, subject)
            self._snapshot(comparison)

    def _same_bytes(
        self, expected: Read, subject: Subject, words: str, is_written: bool = True
    ) -> None:
        if differing := difference(expected, subject.bytes_reader()):
            message = sentence(f"{subject.name} {words}.")
            raise Miss(lambda: differing.failure(self._masker, message, is_written=is_written))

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
        if check.number and not check.number.allows(self._number(subject)):
            shown = self._masker.excerpt(subject.beginning(_LONGEST_NUMBER).strip()[:200])
            raise Miss.saying(f"{subject.name} is {shown}, not {check.number.spoken()}.")

    def _number(self, subject: Subject) -> "Decimal":
        text = subject.beginning(_LONGEST_NUMBER)
        number = as_number(text) if len(text) <= _LONGEST_NUMBER else None
        if number is None:
            shown = self._masker.excerpt(text.strip()[:200])
            raise Unreadable.saying(
                f"{subject.name} is {quoted(shown)}, which is not a number.",
                'Narrow it to the number alone, with "line" or "json". A fraction has a point, '
                "and thousands have no separator.",
            )
        return number

    def _item(self, check: Check, subject: Subject, place: str) -> Subject:
        try:
            return self._require(check, subject)
        except Miss as miss:
            raise wording.reworded(miss, prefix=place) from None

    def _in_order(self, checks: tuple[Check, ...], subject: Subject) -> Subject:
        rest = subject
        for index, check in enumerate(checks):
            try:
                rest = _past_repeats(check, self._item(check, rest, wording.place(index, checks)))
            except Unreadable:
                raise
            except Miss:
                with contextlib.suppress(Unreadable):
                    if index and self._holds(check, subject):
                        raise wording.out_of_order(subject, checks, index) from None
                raise
        return rest

    def _values_in_order(self, checks: tuple[Check, ...], subject: Subject) -> None:
        """Each item takes the first of its path's values that fits, from the last one on."""
        last: Rank = ()
        rest = subject
        for index, check in enumerate(checks):
            selection = self._select(check, subject)
            if not selection.values or check.times:
                self._item(check, subject, wording.place(index, checks))
            on_one = check._replace(selector=None, times=None)
            is_earlier = False
            for place, value in selection.in_order():
                shares_a_value = place == last and check.matcher is not None
                chosen = rest if shares_a_value else value
                if (place > last or shares_a_value) and self._holds(on_one, chosen):
                    rest = self._require(on_one, chosen)
                    last = place
                    break
                is_earlier = is_earlier or (place <= last and self._holds(on_one, value))
            else:
                if selection.values and not is_earlier:
                    raise wording.fits_no_value(selection, checks, index)
                if is_earlier:
                    raise wording.out_of_order(subject, checks, index)

    def _try(self, check: Check, subject: Subject) -> tuple[Subject, Evidence]:
        """Without a trace in `evidence`."""
        before = self.evidence
        self.evidence = Evidence()
        try:
            return self._require(check, subject), self.evidence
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
            raise (Unreadable if is_unreadable else Miss)(lambda: wording.none_of(misses))
        rest, evidence = min(held, key=lambda each: each[0].start)
        self.evidence.add(evidence)
        return rest

    def _not(self, check: Check, subject: Subject) -> None:
        subject = subject.with_echo()
        self._require_readable(check, subject)
        if not self._holds(check, subject):
            for choice in (check, *check.any_of):
                self._doubt_a_last_newline(choice, subject)
            return
        if check._replace(written=None, ignore_case=None) == Check(any_of=check.any_of):
            check = next(choice for choice in check.any_of if self._holds(choice, subject))
        words = f"fits {wording.spoken(check)}, which it must not"
        if check.only_matcher:
            words = subject.unwanted.format(check.only_matcher)
        raise Miss.saying(f"{subject.name} {words}.")

    def _doubt_a_last_newline(self, check: Check, subject: Subject) -> None:
        if check.line or check.selector:
            return
        if check.exactly is not None:
            check = check._replace(exactly=check.exactly + b"\n")
        elif check.matcher and check.matcher.kind == "equals":
            check = check._replace(matcher=check.matcher._replace(text=check.matcher.text + "\n"))
        else:
            return
        if self._holds(check, subject):
            message = f"{subject.name} differs from what is ruled out only by its last newline."
            hint = 'End that text with "\\n", or rule it out with "text".'
            self.evidence.weaknesses.append(Weakness("slip", sentence(message), hint))

    def _require_readable(self, check: Check, subject: Subject) -> None:
        """Judging stops at the first miss, and would not notice what is unreadable after it."""
        for each in check.walk():
            if each.same_as is not None:
                self._open_file(each.same_as)
        self._parse_all(check, subject, is_ordered=False)

    def _parse_all(self, check: Check, subject: Subject, is_ordered: bool) -> None:
        """`is_ordered`: a number would be read from an earlier item's end, which is unknown."""
        if not any(each.selector or each.number for each in check.walk()):
            return
        if check.line:
            try:
                subject = _line(subject, check.line)
            except Miss as miss:
                raise Unreadable(miss.explain) from None
        if check.selector:
            selection = self._select(check, subject)
            if not selection.values:
                return
            subject = selection.subject
        if check.number and not is_ordered:
            self._number(subject)
        for inner in check.inner:
            self._parse_all(inner, subject, is_ordered or inner in check.in_order)


def _can_be_undone(check: Check) -> bool:
    if check.is_whole or (check.matcher and check.matcher.kind == "equals"):
        return True
    wholes = (check.empty, check.exactly, check.same_as, check.snapshot, check.save, check.negated)
    amounts = (check.times, check.lines, check.number)
    return (check.line or 0) < 0 or any(each is not None for each in (*wholes, *amounts))


def _line(subject: Subject, number: int) -> Subject:
    whole = subject.whole()
    wanted = number if number > 0 else whole.line_count() + 1 + number
    line = subject.line(wanted) if wanted > 0 else None
    if line is not None:
        return line
    count = whole.line_count()
    if 0 < wanted <= count:
        raise Miss.saying(f"line {number} of {subject.name} lies before what was found last.")
    raise Miss.saying(f"{subject.name} has {plural(count, 'line')}, so there is no line {number}.")


def _past_repeats(check: Check, rest: Subject) -> Subject:
    """`rest` follows the first occurrence, but all that `count` asks for must come first."""
    if not (check.matcher and check.times) or check.selector:
        return rest
    for _ in range(int(check.times.at_least or 0) - 1):
        if match := rest.find(check.matcher):
            rest = match.rest
    return rest


def _require_values(check: Check, selection: PathSelection) -> None:
    size = len(selection.values)
    if not size and not (check.times and check.times.allows(0)):
        raise selection.why_none()
    if check.value_count and not check.value_count.allows(size):
        raise Miss.saying(
            f"the path {selection.chosen.path} selects {plural(size, 'value')} in "
            f"{selection.source.name}, not {check.value_count.spoken()}."
        )
