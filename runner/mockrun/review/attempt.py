"""One play of a scenario under review, in its worker.

1. A check that fails beside a near text is amended, and the play goes on.
2. Only a look at a terminal is done again at once. Any other step may have changed something, so
   its amendment is tried by the next play, from the start.
3. An amendment is taken back if its step still fails, or if it took a later check's text.
"""

from typing import NamedTuple

from mockrun.engine import exits
from mockrun.engine.session import Session, upcoming
from mockrun.language.registry import STEPS
from mockrun.model.result import Failure, ScenarioResult
from mockrun.processes.channel import Channel
from mockrun.review import amending
from mockrun.review.amending import Amendment, Place
from mockrun.review.changes import Change
from mockrun.review.renewing import renewed_examples, renewed_snapshots
from mockrun.steps.examples.outcomes import Outcomes


class ReviewPlay(NamedTuple):
    """What the plays so far have found."""

    amendments: tuple[Amendment, ...] = ()
    ruled_out: frozenset[Place] = frozenset()
    renews_snapshots: bool = False

    def play(self, session: Session, _: Channel) -> ScenarioResult:
        """A driver, for the worker."""
        return _ReviewPlayer(self, session).play()


class AttemptResult(NamedTuple):
    """The `extra` of a play's result."""

    attempt: ReviewPlay  # for the next play
    renewals: tuple[Change, ...]  # of snapshots and examples
    has_crashed: bool


class _ReviewPlayer:
    def __init__(self, attempt: ReviewPlay, session: Session) -> None:
        self._session = session
        self._run = session.run
        self._steps = self._run.scenario.all_steps  # as they are written
        self._amendments = {each.place: each for each in attempt.amendments}
        self._ruled_out = set(attempt.ruled_out)
        self._is_untried = False  # rule 2: a step has failed, and the play has gone on
        self._renew_snapshots(attempt.renews_snapshots)
        self._put_in()

    def play(self) -> ScenarioResult:
        session, run = self._session, self._run
        if session.open():
            run.part(Outcomes).plays_on = True
            if all(map(self._do, range(len(run.scenario.steps)))):
                session.conclude()
        has_crashed = any(exits.crash_of(each) for each in run.programs.every() if each.exit)
        has_passed_so_far = session.status == "passed"
        result = session.close()
        failed = [index for index, step in enumerate(result.steps) if step.status == "failed"]
        if has_passed_so_far and failed and session.failure:  # in the cleanup
            self._amend(failed[0], session.failure)
        for amendment in list(self._amendments.values()):
            if amending.holds_a_secret(run, amendment.new):  # one that was captured later
                self._take_back(amendment.place)
        amendments = tuple(self._amendments.values())
        renewals = renewed_examples(run, run.part(Outcomes).differing)
        if result.status == "passed":
            renewals += renewed_snapshots(run, result.snapshots)
        extra = AttemptResult(
            attempt=ReviewPlay(amendments, frozenset(self._ruled_out), run.settings.update),
            renewals=tuple(renewals),
            has_crashed=has_crashed and not result.ok,
        )
        return result._replace(snapshots=(), extra=extra)  # or the pool would write them

    def _do(self, number: int) -> bool:
        """Whether the play goes on."""
        session = self._session
        while True:
            steps = self._run.scenario.steps
            step = steps[number]
            if session.do(step, upcoming(steps, number)):
                return True
            if session.status != "failed" or not session.failure:
                return False
            if not self._amend(number, session.failure):
                return False
            spec = STEPS[step.kind]
            if not (spec.reads_stream or spec.reads_screen) or spec.sends_input:
                if step.captures:
                    return False
                self._is_untried = True
                session.forgive()
                return True
            session.forgive()
            session.steps.pop()

    def _amend(self, number: int, failure: Failure) -> bool:
        """Whether there is something new to try."""
        run = self._run
        if failure.wants_update:
            is_new = not run.settings.update
            self._renew_snapshots(True)
            return is_new
        own = [place for place in self._amendments if place.number == number]
        rewording = failure.rewording
        if rewording:
            failing = [place for place, _ in amending.places_of(run, number, rewording.wanted)]
            if not set(failing).intersection(own) and not self._was_taken(number):
                amendment = amending.amendment_for(run, number, rewording, self._ruled_out)
                if amendment:
                    self._amendments[amendment.place] = amendment
                    self._put_in()
                    return True
            own = [place for place in own if place in failing] or own
        else:
            self._was_taken(number)
        for place in own if not self._is_untried else ():
            self._take_back(place)
        return False

    def _was_taken(self, number: int) -> bool:
        """Whether the check before has consumed this one's text, as the nearest to its own.

        Then that check's own text has gone, and its amendment is taken back.
        """
        if not all(STEPS[step.kind].reads_stream for step in self._steps[number - 1 : number + 1]):
            return False
        for place, amendment in self._amendments.items():
            found = amendment.rewording.found
            if place.number == number - 1 and any(amending.places_of(self._run, number, found)):
                self._take_back(place)
                return True
        return False

    def _take_back(self, place: Place) -> None:
        del self._amendments[place]
        self._ruled_out.add(place)

    def _renew_snapshots(self, renews: bool) -> None:
        self._run.settings = self._run.settings._replace(update=renews)

    def _put_in(self) -> None:
        scenario = self._run.scenario
        steps = tuple(amending.amended(self._steps, self._amendments.values()))
        count = len(scenario.steps)
        self._run.scenario = scenario._replace(steps=steps[:count], cleanup=steps[count:])
