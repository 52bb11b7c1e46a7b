"""Waiting until a check holds. Every check of a screen, a file or a pipe comes through here.

1. A check that misses is tried again until the step's time is up, or nothing can change.
2. One that holds passes at once, unless more output could undo it, or it held before the last
   input. Then it must still hold when the programs have settled, even if that takes longer.
3. `--update` stores a snapshot only when it has stayed the same for half a second.
4. Captures, doubts and snapshots are taken from the look that passes, and from no other.
"""

import abc
import math
import time
from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

from mockrun import waits
from mockrun.checks.check import Check
from mockrun.checks.evidence import Evidence, Weakness, same_as_itself
from mockrun.checks.judging import Judge, NoSnapshot
from mockrun.checks.misses import Miss
from mockrun.engine.run import Run
from mockrun.model import events
from mockrun.model.problem import StepFailed
from mockrun.steps.shared.files import file_content, without_following
from mockrun.steps.shared.snapshots import keep_snapshots, snapshots_of
from mockrun.terminal.program import Program
from mockrun.terminal.settling import Settling

State = TypeVar("State")


class CheckSource(abc.ABC, Generic[State]):
    """Something that changes while programs run."""

    polls = False  # nothing in the wait loop announces a change

    def __init__(self, run: Run) -> None:
        self.run = run

    @abc.abstractmethod
    def state(self) -> State:
        """Cheap, and equal to the last one if nothing has changed."""

    @abc.abstractmethod
    def is_final(self) -> bool: ...

    def may_change_from_outside(self) -> bool:
        return False

    def programs(self) -> list[Program]:
        """Those that can change it."""
        return self.run.programs.attended

    def before_input(self, state: State) -> list[State]:
        """Its state when the last input was sent, if there was any and that is known.

        `state` is the one that has just been judged. A new look could already show the answer.
        """
        return []

    @abc.abstractmethod
    def explain(self, failure: StepFailed) -> None:
        """Add what the programs were doing, and a hint if there is none."""

    def is_starting(self) -> bool:
        """Whether it is blank only because its program has yet to draw."""
        return False


def judge_once(run: Run, test: Callable[[Judge], object]) -> Evidence:
    """Raises Miss. Nothing is kept until the evidence is given to `accept`."""
    judge = Judge(run.masker, snapshots_of(run), partial(file_content, run))
    with run.bounded():
        test(judge)
    return judge.evidence


def accept(run: Run, evidence: Evidence) -> None:
    run.capture(evidence.captures)
    for weakness in dict.fromkeys(evidence.weaknesses):
        run.doubt(*weakness)
    for match in evidence.matches:
        run.log.emit(events.Matched(time.monotonic(), match.text[:1000], match.cells))
    keep_snapshots(run, evidence.snapshots)


def compared_with_itself(run: Run, check: Check, path: str) -> list[Weakness]:
    """`path` is the file that holds the check's subject."""
    return [
        same_as_itself(each.same_as)
        for each in check.walk()
        if each.same_as and without_following(run, each.same_as) == without_following(run, path)
    ]


def explained(run: Run, miss: Miss) -> StepFailed:
    with run.bounded():
        return miss.explain()


def await_check(
    run: Run,
    source: CheckSource[State],
    test: Callable[[Judge, State], object],
    hold_for: float = 0.0,
) -> Evidence:
    """`test` raises Miss unless it holds. With `hold_for`, it must then go on holding that long."""
    watch = _CheckWatch(run, source, test)
    if hold_for:
        watch.wait(watch.holds, run.deadline)
        watch.fail_at_a_miss()
        watch.wait(lambda: not watch.holds(), time.monotonic() + hold_for)
        watch.fail_at_a_miss('It held at first, but not for as long as "for" asks.')
    watch.wait(watch.is_decided, run.deadline)
    if not watch.has_passed and watch.miss is None:
        watch.wait(lambda: watch.is_decided() or watch.is_hopeless(), math.inf)
    watch.fail_at_a_miss()
    evidence = watch.evidence()
    accept(run, evidence)
    return evidence


def _snapshot_texts(evidence: Evidence) -> list[str]:
    return [each.actual for each in evidence.snapshots]


class _CheckWatch(Generic[State]):
    def __init__(
        self, run: Run, source: CheckSource[State], test: Callable[[Judge, State], object]
    ) -> None:
        self.miss: Miss | None = None
        self.has_passed = False
        self._run = run
        self._source = source
        self._test = test
        self._evidence = Evidence()
        self._states: list[State] = []  # the last one, once there has been a look
        self._began = time.monotonic()
        self._changed_at = self._began
        self._steady_since = self._began
        self._next_look = 0.0
        self._is_final = False
        self._held_before_input: bool | None = None
        self._settling: Settling | None = None

    def wait(self, condition: Callable[[], bool], deadline: float) -> None:
        def is_over() -> bool:
            self._is_final = self._source.is_final()
            if not self._is_final and time.monotonic() < min(self._next_look, deadline):
                self._run.loop.wake_at(self._next_look)
                return False
            self._look()
            return self._is_final or condition()

        run, source = self._run, self._source
        if deadline == run.deadline:
            run.wait_for(is_over, source.polls, source.may_change_from_outside())
        else:
            run.loop.wait_until(is_over, deadline, source.polls)

    def _look(self) -> None:
        began = time.monotonic()
        try:
            state = self._source.state()
            if self._states != [state]:
                self._states = [state]
                self._changed_at = began
            elif not self._source.polls:
                return
            evidence = judge_once(self._run, lambda judge: self._test(judge, state))
        except Miss as miss:
            self.miss = miss
        else:
            if self.miss or _snapshot_texts(evidence) != _snapshot_texts(self._evidence):
                self._steady_since = began
            self.miss = None
            self._evidence = evidence
        # Under a flood, looking may take only half of the time. A cheap look is never put off.
        cost = time.monotonic() - began
        self._next_look = began + 2 * cost if cost > waits.CHEAP_LOOK else 0.0

    def holds(self) -> bool:
        return self.miss is None

    def is_decided(self) -> bool:
        if self.miss:
            is_drawn = not self._source.is_starting()
            return (
                isinstance(self.miss, NoSnapshot)
                and is_drawn
                and self._after(self._began + waits.STEADY)
            )
        self.has_passed = self._is_steady() and self._has_settled()
        return self.has_passed

    def is_hopeless(self) -> bool:
        """Past the deadline, only settling is still waited for."""
        return self.miss is not None or not self._is_steady()

    def _after(self, moment: float) -> bool:
        if time.monotonic() >= moment:
            return True
        self._run.loop.wake_at(moment)
        return False

    def _is_steady(self) -> bool:
        new = [each for each in self._evidence.snapshots if not each.is_equal]
        if not new or self._is_final:
            return True
        return all(each.actual.strip() for each in new) and self._after(
            self._steady_since + waits.STEADY
        )

    def _has_settled(self) -> bool:
        if not self._evidence.can_be_undone and not self._was_true_before_input():
            return True
        if self._source.is_starting() and not self._after(self._began + waits.FIRST_DRAWING):
            return False
        self._settling = self._settling or Settling(self._run.loop, self._source.programs)
        if not self._settling.is_reached(self._changed_at):
            return False
        self._look()  # a file may have been written just before its program came to rest
        return self.holds() and self._is_steady()

    def _was_true_before_input(self) -> bool:
        if self._held_before_input is None:
            before = self._source.before_input(self._states[0])
            self._held_before_input = any(map(self._holds_in, before))
        return self._held_before_input

    def _holds_in(self, state: State) -> bool:
        if self._states == [state]:
            return True
        try:
            judge_once(self._run, lambda judge: self._test(judge, state))
        except Miss:
            return False
        return True

    def fail_at_a_miss(self, remark: str = "") -> None:
        if self.miss:
            failure = explained(self._run, self.miss)
            if remark:
                failure.message += f"\n{remark}"
                failure.hint = "Correct the step or the program."
            self._source.explain(failure)
            raise failure

    def evidence(self) -> Evidence:
        if not self.has_passed and not self._is_steady():
            raise StepFailed(
                "It stayed blank, or kept changing, so the snapshot was not written.",
                'Wait for it with "expect_screen" first, and hide parts that change with "mask".',
            )
        return self._evidence
