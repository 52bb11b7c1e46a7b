"""The calls that stubs got and the requests that servers got, and waiting for a number of them."""

import contextlib
import time
from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

from mockrun.checks.evidence import Evidence
from mockrun.checks.judging import Judge
from mockrun.checks.misses import Miss, Unreadable
from mockrun.engine import explaining
from mockrun.engine.run import Run
from mockrun.language.amounts import COUNT, Amount
from mockrun.language.fields import field
from mockrun.model import events
from mockrun.model.problem import StepFailed
from mockrun.model.quoting import visible
from mockrun.steps.shared import checking, hints
from mockrun.terminal.settling import Settling

MOST_CALLS = 100_000
MOST_CHARACTERS = 64 << 20
_MOST_LISTED = 15
_MOST_COMPARED = 200
_LONGEST_SHOWN = 300
_LONGEST_PART = 4000

Parts = dict[str, bytes | str | None]  # by label


class Measurable(Protocol):
    @property
    def size(self) -> int:
        """In characters."""


Logged = TypeVar("Logged", bound=Measurable)


class CallLog(Generic[Logged]):
    def __init__(self) -> None:
        self.all: list[Logged] = []
        self._size = 0

    def add(self, call: Logged) -> None:
        self._size += call.size
        if len(self.all) == MOST_CALLS or self._size > MOST_CHARACTERS:
            raise StepFailed(
                f"The calls or requests are over the limit of {MOST_CALLS:,}, "
                f"or of {MOST_CHARACTERS >> 20} MiB of arguments or headers.",
                "See whether the program tries again for ever.",
            )
        self.all.append(call)


class Wanted(NamedTuple, Generic[Logged]):
    """What a step looks for."""

    times: Amount
    require: Callable[[Judge, Logged], object]  # raises Miss for one that does not fit
    likeness: Callable[[Logged], tuple[int, float]]  # the greatest is the nearest miss
    wording: Callable[[int], str]  # the failure, from how many fit
    describe: Callable[[Logged], str] = str  # its line in the failure's list


def shown(run: Run, text: str) -> str:
    """It is masked before it is cut, since a part of a secret would not be recognised."""
    text = visible(run.masker.excerpt(text))
    return text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "…"


def similarity(wanted: str, actual: str) -> float:
    from difflib import SequenceMatcher

    return SequenceMatcher(None, wanted[:_LONGEST_SHOWN], actual[:_LONGEST_SHOWN]).ratio()


def await_calls(run: Run, calls: Sequence[Logged], wanted: Wanted[Logged]) -> None:
    """`calls` grows while the wait goes on."""
    tally = _Tally(run, calls, wanted)
    checking.await_check(run, tally, tally.require)


class _Tally(checking.CheckSource[int], Generic[Logged]):
    """Each call is judged once. The state is how many of them fit.

    A step that can pass with none must not do so because a call could not be parsed.
    """

    def __init__(self, run: Run, calls: Sequence[Logged], wanted: Wanted[Logged]) -> None:
        super().__init__(run)
        self._calls: Sequence[Logged] = calls
        self._wanted: Wanted[Logged] = wanted
        self._settling = Settling(run.loop, self.programs)
        self._judged = 0
        self._fitting: set[int] = set()
        self._last_evidence = Evidence()
        self._unreadable: Logged | None = None

    def state(self) -> int:
        for index in range(self._judged, len(self._calls)):
            try:
                self._last_evidence = self._judge(self._calls[index])
            except Unreadable:
                if self._unreadable is None and self._wanted.times.allows(0):
                    self._unreadable = self._calls[index]
            except Miss:
                continue
            else:
                self._fitting.add(index)
        self._judged = len(self._calls)
        if self._unreadable is not None:
            raise Unreadable.saying(
                "A call or request could not be checked, so it cannot be ruled out."
            )
        return len(self._fitting)

    def _judge(self, call: Logged) -> Evidence:
        def test(judge: Judge) -> None:
            judge.may_pass_by_a_miss = self._wanted.times.allows(0)
            self._wanted.require(judge, call)

        return checking.judge_once(self.run, test)

    def require(self, judge: Judge, count: int) -> None:
        if not self._wanted.times.allows(count):
            raise Miss(lambda: StepFailed(self._wanted.wording(count)))
        judge.evidence.add(self._last_evidence)
        judge.evidence.can_be_undone = self._wanted.times.at_most is not None

    def is_final(self) -> bool:
        with contextlib.suppress(Unreadable):
            self.state()
        if self._has_too_many() or self._unreadable is not None:
            return True
        if not all(each.is_gone or each.is_helper for each in self.programs()):
            return False
        # A server may still be reading a request whose sender did not wait for the answer.
        return self._settling.is_reached(0.0)

    def _has_too_many(self) -> bool:
        at_most = self._wanted.times.at_most
        return at_most is not None and len(self._fitting) > at_most

    def explain(self, failure: StepFailed) -> None:
        failure.detail = self._listing()
        failure.hint = explaining.COMPARE
        if self._unreadable is not None:
            self._add_why_not(failure, self._unreadable, "It is")
            failure.hint = 'If it is right as it is, rule out a plain "text" instead.'
            return
        if self._has_too_many():
            return
        if not self.is_final():
            failure.hint = hints.waiting_hint(self.run, None)
        others = [each for index, each in enumerate(self._calls) if index not in self._fitting]
        if not others:
            return
        nearest = max(reversed(others[-_MOST_COMPARED:]), key=self._wanted.likeness)
        self._add_why_not(failure, nearest, "Nearest")

    def _add_why_not(self, failure: StepFailed, call: Logged, label: str) -> None:
        try:
            self._judge(call)
        except Miss as miss:
            why = checking.explained(self.run, miss)
            failure.message += f"\n{label}: {shown(self.run, str(call))}\n{why.message}"
            failure.hint = why.hint or failure.hint
            failure.diff = why.diff
            failure.compared = why.compared
            failure.rewording = why.rewording
            failure.wants_update = why.wants_update

    def _listing(self) -> str:
        if not self._calls:
            return ""
        first = max(0, len(self._calls) - _MOST_LISTED)
        lines = [f"({first:,} earlier ones are left out)"] if first else []
        for index in range(first, len(self._calls)):
            mark = "  (fits)" if index in self._fitting else ""
            text = shown(self.run, self._wanted.describe(self._calls[index]))
            lines.append(f"{index + 1}. {text}{mark}")
        return "\n".join(lines)


HOW_MANY = field(
    COUNT, "How many must fit. The default is at least 1.", 2, 0, default=Amount(1, None)
)
NONE_IS_WANTED = {"count": "0"}


def trace_exchange(
    run: Run, kind: str, title: str, outcome: str, is_bad: bool, parts: Parts, check: str = ""
) -> None:
    """A part is left out if it is empty, or may hold a secret that is not captured yet."""
    kept = []
    for label, content in parts.items():
        if content and not run.masker.is_withholding:
            data = content.encode(errors="replace") if isinstance(content, str) else content
            text = run.masker.text(data[: 2 * _LONGEST_PART].decode(errors="replace"))
            is_cut = len(text) > _LONGEST_PART or len(data) > 2 * _LONGEST_PART
            kept.append(events.Part(label, text[:_LONGEST_PART] + "…" * is_cut))
    facts = (title, outcome, is_bad, tuple(kept), check)
    run.log.emit(events.Exchange(time.monotonic(), kind, *facts))
