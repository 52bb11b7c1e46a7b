"""Whether programs have finished reacting, so that what they show can be judged.

A program has settled when one of these holds:

1. It is not busy, and no timer of its own can wake it within the quiet time.
2. It has rested for the quiet time since the subject last changed, and since its last input.
3. It has been watched for a second. For one that never stops, that bound then shrinks.

A program that waits for a socket, or for anything but its terminal, may be waiting for another
program of the scenario. Then all of them must have settled.
"""

import time
from collections.abc import Callable, Iterable

from mockrun import waits
from mockrun.processes.activity import Activity
from mockrun.terminal.loop import Loop, has_work
from mockrun.terminal.patience import Stopwatch, look_again_soon
from mockrun.terminal.program import Program


class Settling:
    """One wait. Make a new one for each step."""

    def __init__(self, loop: Loop, programs: Callable[[], Iterable[Program]]) -> None:
        self._loop = loop
        self._programs = programs
        self._watches: dict[Program, _ProgramWatch] = {}

    def is_reached(self, changed_at: float) -> bool:
        """For a condition of `Loop.wait_until`: it never blocks, and arranges the next look.

        `changed_at` is the monotonic time at which the subject last changed. When this is true,
        all output has been read. A file may have changed since it was read: read it again.
        """
        # A client does not rest while its server works.
        was_calm = all(watch.was_calm for watch in self._watches.values())
        programs = list(self._programs())
        watches = [self._look(program, changed_at, was_calm) for program in programs]
        if any(watch.may_await_others for watch in watches):
            for other in self._loop.sources:
                if isinstance(other, Program) and other not in programs:
                    watches.append(self._look(other, changed_at, was_calm))
        self._watches = {watch.program: watch for watch in watches}
        if all(watch.is_done for watch in watches) and not self._is_passing_work_on(watches):
            for watch in watches:
                watch.conclude()
            return True
        look_again_soon(self._loop, max(watch.stopwatch.watched for watch in watches))
        return False

    def _look(self, program: Program, changed_at: float, was_calm: bool) -> "_ProgramWatch":
        watch = self._watches.get(program) or _ProgramWatch(program)
        watch.look(changed_at, was_calm)
        return watch

    def _is_passing_work_on(self, watches: list["_ProgramWatch"]) -> bool:
        """A client may have woken a server that was looked at before it, or have called a stub."""
        if any(watch.has_woken() for watch in watches[:-1]):
            return True
        if not watches or any(watch.is_overdue for watch in watches):
            return False
        return has_work(each for each in self._loop.sources if not isinstance(each, Program))


class _ProgramWatch:
    """One program during one wait."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.stopwatch = Stopwatch()
        self.may_await_others = False
        self.was_calm = False  # at the last look, it kept no other program from resting
        self.is_overdue = False  # rule 3
        self._has_settled = False  # rule 1 or 2
        self._bound = program.settling_bound.seconds
        self._quiet_since = 0.0
        self._rested = 0.0

    @property
    def is_done(self) -> bool:
        return self._has_settled or self.is_overdue

    def look(self, changed_at: float, was_calm: bool) -> None:
        """`was_calm`: no program was busy at the last look."""
        program = self.program
        look = program.look()
        lap = self.stopwatch.lap(program.starved)
        is_busy = look.activity is Activity.BUSY or program.is_mid_update
        self.may_await_others |= look.awaits_network or look.activity is Activity.RESTING
        quiet_since = max(changed_at, program.disturbed_at)
        if quiet_since != self._quiet_since:
            self._quiet_since = quiet_since
            self._rested = 0.0
        elif was_calm and not is_busy:
            self._rested += lap
        is_asleep = look.timer_at > time.monotonic() + waits.QUIET - self._rested
        has_rested = self._rested >= waits.QUIET or program.settled_at > quiet_since
        self._has_settled = not is_busy and (is_asleep or has_rested)
        self.is_overdue = self.stopwatch.less_starved(self.stopwatch.watched) >= self._bound
        self.was_calm = not is_busy or self.is_overdue

    def has_woken(self) -> bool:
        """Since the last look."""
        if self.is_overdue:
            return False
        wakeups = self.program.wakeups
        return self.program.activity() is Activity.BUSY or self.program.wakeups != wakeups

    def conclude(self) -> None:
        if self._has_settled:
            self.program.settled_at = time.monotonic()
            self.program.settling_bound.restore()
        elif self.program.settling_bound.seconds == self._bound:
            self.program.settling_bound.shrink()
