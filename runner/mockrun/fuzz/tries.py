"""The drivers, which run in a worker. A try is one life of the program, in a new scratch root."""

import math
import os
import re
import time
from typing import NamedTuple

from mockrun import waits
from mockrun.engine import denials, explaining
from mockrun.engine.run import Run
from mockrun.engine.session import Session
from mockrun.fuzz.choosing import Chooser
from mockrun.fuzz.inputs import FuzzInput
from mockrun.fuzz.limits import Limits
from mockrun.fuzz.screens import ScreenReader, SeenScreen, Shape
from mockrun.model.problem import Unsafe
from mockrun.model.result import ScenarioResult
from mockrun.model.scenario import Step
from mockrun.processes.activity import Activity
from mockrun.processes.channel import Channel
from mockrun.processes.messages import Exited
from mockrun.steps.faults.answering import await_answer
from mockrun.steps.faults.expect_no_fault import Faults, ProgramFault
from mockrun.steps.never.watching import Never
from mockrun.steps.shared.exit_status import Exits
from mockrun.terminal.listening import Listening
from mockrun.terminal.patience import Bound
from mockrun.terminal.terminal import Terminal

ONLY_ISOLATED = "Random input can delete things, so fuzz runs only where isolation is enforced."
_MOST_REDRAWS = 5  # of an input that is known to lead nowhere

# An input on a screen with these words, after which a try could not go on.
DeadEnd = tuple[int, FuzzInput]


class TryOutcome(NamedTuple):
    has_started: bool = False  # the scenario's own steps have passed
    inputs: tuple[FuzzInput, ...] = ()  # those that were sent
    shapes: tuple[Shape, ...] = ()  # before the first of them, and after each that it outlived
    place: str = ""  # where the last was sent
    fault: ProgramFault | None = None
    exit: Exited | None = None
    limit: str = ""  # the one that it passed
    wants_light_watch: bool = False
    last_words: str = ""  # if it ended before any input: what it printed, and what it was denied


def outcome_of(result: ScenarioResult) -> TryOutcome:
    return result.extra if isinstance(result.extra, TryOutcome) else TryOutcome()


class Try(NamedTuple):
    """Its scenario leads to the start. The last step of that is left for after the inputs."""

    inputs: tuple[FuzzInput, ...] = ()
    more: int = 0  # how many to choose after those
    seed: int = 0
    dead_ends: frozenset[DeadEnd] = frozenset()
    tried: frozenset[int] = frozenset()  # see `attempt_number`
    until: float = math.inf  # on the monotonic clock, which all processes share

    def play(self, session: Session, _: Channel) -> ScenarioResult:
        *lead, check = session.job.scenario.steps
        outcome = TryOutcome()
        if _open(session) and session.do_all(lead) == len(lead):
            player = _TryPlayer(self, session, check)
            with session.judged():
                player.play()
            outcome = player.outcome()
        return _close(session, outcome)


def replay(session: Session, _: Channel) -> ScenarioResult:
    """As an ordinary run, but within the limits."""
    if _open(session):
        session.do_all(session.job.scenario.steps)
        session.conclude()
    return _close(session, TryOutcome())


def _open(session: Session) -> bool:
    if session.open():
        run = session.run
        with session.judged():
            if run.sandbox.refusal:  # even for the mock, since its commands can start others
                raise Unsafe(ONLY_ISOLATED, '"mockrun doctor" shows what this machine lacks.')
            run.part(Limits)
    return session.status == "passed"


def _close(session: Session, outcome: TryOutcome) -> ScenarioResult:
    run = session.run
    fault = _fault_of(session)
    terminal = run.programs.last_terminal
    printed = terminal.output.recent_text(consumed_too=True) if terminal else ""
    result = session.close()
    limit = next((each.passed for each in run.hooks if isinstance(each, Limits)), "")
    if limit or session.was_interrupted:
        fault = None
    if fault and fault.kind == "exception" and _is_due_to_isolation(run, printed, outcome):
        fault = None
    if outcome.exit and not outcome.inputs:
        words = [explaining.last_lines(run, printed), denials.denied_read_hint(run, printed)]
        outcome = outcome._replace(last_words=run.masker.text("\n".join(filter(None, words))))
    outcome = outcome._replace(
        fault=run.masker.everywhere(fault),
        limit=limit,
        wants_light_watch=run.part(Exits).has_seen_tracing,
    )
    return result._replace(extra=outcome)


def _is_due_to_isolation(run: Run, printed: str, outcome: TryOutcome) -> bool:
    """A program that may not read its own files fails here, but not for its users."""
    denied = [
        each.finding.path for each in run.observations if each.finding.outcome == "unreadable"
    ]
    if any(f"{path}'" in printed or f'{path}"' in printed for path in denied):
        return True
    return bool(denied and outcome.has_started and not outcome.shapes)


def _fault_of(session: Session) -> ProgramFault | None:
    run = session.run
    if session.status == "unsafe" and (violations := denials.violations(run)):
        denial = violations[0].finding
        # The name may be what was typed, or hold a process ID.
        where = re.sub(r"\d+", "", os.path.dirname(denial.path) or denial.path)
        return ProgramFault("unsafe", f"tries to {denial.action}", where)
    if session.status != "failed":
        return None
    if "never" in run.scenario.entries and (broken := run.part(Never).broken):
        return ProgramFault("never", str(broken[0]))
    faults = run.part(Faults)
    terminal = run.programs.last_terminal
    return faults.failed_for or (faults.seen_in(terminal) if terminal else None)


class _TryPlayer:
    def __init__(self, plan: Try, session: Session, check: Step) -> None:
        self._plan = plan
        self._session = session
        self._run = session.run
        self._check = check
        self._chooser = Chooser(plan.seed, plan.tried)
        self._inputs: list[FuzzInput] = []
        self._shapes: list[Shape] = []
        self._place = ""
        self._is_always_busy = False
        self._is_stuck = False  # so the last check need not wait as long again

    def outcome(self) -> TryOutcome:
        terminal = self._run.programs.last_terminal
        ended = terminal.exit if terminal else None
        return TryOutcome(True, tuple(self._inputs), tuple(self._shapes), self._place, exit=ended)

    def play(self) -> None:
        self._run.terminal_name = None
        terminal = self._run.terminal
        reader = ScreenReader(self._run, terminal)
        start = await_answer(self._run, terminal, waits.HANG_PROVED, waits.LATE_FAULT)
        terminal.typing.busy_bound = Bound(waits.HANG)
        can_go_on = start is not Activity.ENDED
        while can_go_on and self._can_take_input(terminal):
            screen = reader.read()
            self._shapes.append(screen.shape)
            if (given := self._next(screen)) is None:
                break
            reader.note(given)
            self._inputs.append(given)
            self._place = screen.place
            latest = time.monotonic() + waits.HANG
            can_go_on = self._session.do(given.step(self._check.location), latest=latest)
            can_go_on = can_go_on and self._await_listener(terminal)
        if self._session.status == "passed" and (terminal.exit or not self._is_late()):
            self._judge(waits.HANG_PROBE if self._is_stuck else waits.HANG)
            self._run.part(Limits).look()

    def _is_late(self) -> bool:
        return time.monotonic() > self._plan.until

    def _next(self, screen: SeenScreen) -> FuzzInput | None:
        plan = self._plan
        done = len(self._inputs)
        if done >= len(plan.inputs) + plan.more or self._is_late():
            return None
        if plan.more:
            self._chooser.learn(screen)
        if done < len(plan.inputs):
            given = plan.inputs[done]
            return given if _can_be_sent(given, screen) else None
        for _ in range(_MOST_REDRAWS):
            given = self._chooser.choose(screen, self._inputs)
            if _can_be_sent(given, screen) and (screen.shape.words, given) not in plan.dead_ends:
                return given
        return FuzzInput("press", "enter")

    def _can_take_input(self, terminal: Terminal) -> bool:
        """Not once it has ended or gone wrong, nor while it is stuck."""
        if terminal.exit or not terminal.is_open or self._run.part(Faults).seen_in(terminal):
            return False
        return self._session.status == "passed"

    def _await_listener(self, terminal: Terminal) -> bool:
        """As the next step would, so that a replay sends each input at the same point."""
        run = self._run
        listening = Listening(run.loop, terminal, b"")
        run.loop.wait_until(listening.is_over, math.inf)
        if listening.found_listener or not terminal.is_open:
            terminal.typing.is_ready = not terminal.typing.escape_is_pending
            return True
        if terminal.unread_input():
            answer = await_answer(run, terminal, waits.HANG, waits.LATE_FAULT, until_read=True)
            self._is_stuck = answer is Activity.BUSY
            return answer is Activity.LISTENING
        if self._is_always_busy:
            return True
        if await_answer(run, terminal, waits.HANG_PROBE, 0.0) is Activity.BUSY:
            self._is_always_busy = self._judge(waits.HANG_PROBE)
            return self._is_always_busy
        return True

    def _judge(self, seconds: float) -> bool:
        return self._session.do(self._check._replace(fields={"timeout": f"{seconds:g}s"}))


def _can_be_sent(given: FuzzInput, screen: SeenScreen) -> bool:
    return screen.has_mouse or given.kind not in ("click", "scroll")
