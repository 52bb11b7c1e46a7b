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

from mockrun.processes.activity import Activity
from mockrun.terminal.loop import Loop, has_work
from mockrun.terminal.patience import Stopwatch, look_again_soon
from mockrun.terminal.program import QUIET, Program


class Settling:
    """One wait. Make a new one for each step."""

    def __init__(self, loop: Loop, programs: Callable[[], Iterable[Program]]) -> None:
        self._loop = loop
        self._programs = programs
        self._watches: dict[Program, _Watch] = {}

    def is_reached(self, changed_at: float) -> bool:
        """For a condition of `Loop.wait_until`: it never blocks, and arranges the next look.

        `changed_at` is the monotonic time at which the subject last changed. When this is true,
        all output has been read. A file may have changed since it was read: read it again.
        """
        programs = list(self._programs())
        watches = [self._watch(program) for program in programs]
        settled = [watch.has_settled(changed_at) for watch in watches]
        if any(watch.may_await_others for watch in watches):
            for other in self._loop.sources:
                if isinstance(other, Program) and other not in programs:
                    watches.append(self._watch(other))
                    settled.append(watches[-1].has_settled(changed_at))
        if all(settled) and not self._is_passing_work_on(watches):
            return True
        look_again_soon(self._loop, max(watch.stopwatch.watched for watch in watches))
        return False

    def _watch(self, program: Program) -> "_Watch":
        if program not in self._watches:
            self._watches[program] = _Watch(program)
        return self._watches[program]

    def _is_passing_work_on(self, watches: list["_Watch"]) -> bool:
        """A client may have woken a server that was looked at before it, or have called a stub."""
        if not all(watch.is_still_asleep() for watch in watches[:-1]):
            return True
        if not watches or any(watch.has_given_up for watch in watches):
            return False
        return has_work(each for each in self._loop.sources if not isinstance(each, Program))


class _Watch:
    def __init__(self, program: Program) -> None:
        self.stopwatch = Stopwatch()
        self.may_await_others = False
        self._program = program
        self._bound = program.settling_bound.seconds
        self.has_given_up = False
        self._is_asleep = False  # by rule 1
        self._was_busy = True
        self._quiet_since = 0.0
        self._rested = 0.0

    def has_settled(self, changed_at: float) -> bool:
        program = self._program
        look = program.look()
        lap = self.stopwatch.lap(program.starved)
        is_busy = look.activity is Activity.BUSY or program.is_mid_update
        self.may_await_others |= look.awaits_network or look.activity is Activity.RESTING
        quiet_since = max(changed_at, program.disturbed_at)
        if quiet_since != self._quiet_since:
            self._quiet_since = quiet_since
            self._rested = 0.0
        elif not is_busy and not self._was_busy:
            self._rested += lap
        self._was_busy = is_busy
        now = time.monotonic()
        self._is_asleep = not is_busy and look.timer_at > now + QUIET - self._rested
        has_rested = self._rested >= QUIET or program.settled_at > quiet_since
        if self._is_asleep or (has_rested and not is_busy):
            program.settled_at = now
            program.settling_bound.restore()
            return True
        is_overdue = self.stopwatch.less_starved(self.stopwatch.watched) >= self._bound
        if is_overdue and not self.has_given_up:
            self.has_given_up = True
            program.settling_bound.shrink()
        return self.has_given_up

    def is_still_asleep(self) -> bool:
        if self.has_given_up or not self._is_asleep:
            return True
        wakeups = self._program.wakeups
        return self._program.activity() is not Activity.BUSY and self._program.wakeups == wakeups
