"""How long a trial waits: for a whole answer when it learns, and briefly when it has a fault."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

from mockrun.engine.hooks import Hooks
from mockrun.engine.run import Run
from mockrun.language.registry import STEPS
from mockrun.model.problem import StepFailed
from mockrun.model.scenario import Step
from mockrun.processes.activity import Activity, Look
from mockrun.terminal.loop import Handlers
from mockrun.terminal.patience import Stopwatch
from mockrun.terminal.settling import Settling
from mockrun.terminal.terminal import Terminal

_UNKNOWN_ANSWER = 1.0  # how long a resting program gets, if nobody has seen it answer before
_LATE = 0.5
_LOOK_EVERY = 0.02
# What a step may need beyond its passing time. Each is above the waits that mockrun itself makes.
_GRACE_WITH_TIMERS = 0.6
_GRACE_FOR_INPUT = 1.5
_GRACE_WHEN_BUSY = 5.0
_SLOWER = 1.5


class Pace(NamedTuple):
    """How a program answered an input before."""

    screen: str
    seconds: float


def await_answer(run: Run, terminal: Terminal, pace: Pace | None) -> None:
    """Until the program has settled, and has shown what it showed before or will show no more."""
    settling = Settling(run.loop, lambda: [terminal])
    idle = _IdleTime()
    patience = _SLOWER * pace.seconds + _LATE if pace else _UNKNOWN_ANSWER

    def is_complete() -> bool:
        look = terminal.look()
        idle.add(look.activity is Activity.BUSY)
        if idle.seconds > patience or terminal.exit:
            return True
        if look.activity is Activity.LISTENING and (pace is None or _only_input_wakes(look)):
            return True
        return pace is not None and terminal.frame().text == pace.screen

    run.loop.wait_until(is_complete, time.monotonic() + run.scenario.timeout + patience, poll=True)
    run.loop.wait_until(lambda: settling.is_reached(terminal.last_activity), math.inf)


class Impatience(Hooks):
    """A source of the wait loop that fails a step which takes much longer than it did.

    This is for programs that never stand still, so that no step fails at once. It counts only the
    time in which no program is busy, so a loaded machine does not make a fault seem noticed.
    """

    seconds: Sequence[float] = ()  # what each step took when the scenario passed

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._idle: _IdleTime | None = None
        self._extra = 0.0
        self._next_look = 0.0
        run.loop.sources.append(self)

    def before_step(self, step: Step) -> None:
        spec = STEPS[step.kind]
        self._idle = _IdleTime() if spec.asserts or spec.sends_input else None
        self._extra = _GRACE_FOR_INPUT if spec.sends_input else 0.0
        self._next_look = time.monotonic() + _LOOK_EVERY

    def after_step(self, step: Step) -> None:
        self._idle = None

    def explain(self) -> list[str]:
        self._idle = None
        return []

    def attend(self, readers: Handlers, writers: Handlers) -> None:
        idle = self._idle
        if idle is None or self.run.phase == "teardown":
            return
        if time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + _LOOK_EVERY
            if self._is_hopeless(idle):
                self._idle = None
                raise StepFailed("The step took much longer than it does without the fault.")
        self.run.loop.wake_at(self._next_look)

    def _is_hopeless(self, idle: "_IdleTime") -> bool:
        longest = max(self.seconds)
        looks = [program.look() for program in self.run.programs]
        idle.add(any(look.activity is Activity.BUSY for look in looks))
        if idle.stopwatch.watched > _GRACE_WHEN_BUSY + 10 * longest:
            return True
        # With the fault, a program's slowest answer may fall to any step.
        return idle.seconds > _SLOWER * longest + _GRACE_WITH_TIMERS + self._extra


class _IdleTime:
    def __init__(self) -> None:
        self.seconds = 0.0
        self.stopwatch = Stopwatch()

    def add(self, is_busy: bool) -> None:
        lap = self.stopwatch.lap(starved=0.0)
        if not is_busy:
            self.seconds += lap


def _only_input_wakes(look: Look) -> bool:
    return look.is_exact and look.timer_at == math.inf and not look.awaits_network
