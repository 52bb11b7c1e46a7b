"""Whether nothing can change before a step's time is up, so that it may fail at once.

All of these must hold. In any doubt, the step waits.

1. The programs are traced, and the scenario shares no folder or server with others.
2. The step waits for no moment of its own, and no input is on its way.
3. Every thread sleeps, with no timeout as short as the step's, and no timer is set.
4. Nothing outside can wake one: see `processes/linux/wakers.py`.
5. No thread has run since the look before, nor during this one. So the step has seen it all.
"""

import enum
import math
import sys
import time
from typing import TYPE_CHECKING

from mockrun import waits
from mockrun.processes.activity import Activity, Look
from mockrun.terminal.loop import has_work
from mockrun.terminal.program import Program
from mockrun.terminal.terminal import Terminal

if TYPE_CHECKING:
    from mockrun.engine.run import Run


class Stillness(enum.Enum):
    """Each value ends the sentence "mockrun did not wait, because"."""

    LISTENING = "nothing can change until the program gets input"
    SLEEPING = "the program sleeps for longer than that"
    STUCK = "the program is stuck: it waits for something that can no longer happen"
    ENDED = "no program is running any more"


class Standstill:
    """One wait."""

    def __init__(self, run: "Run") -> None:
        self._run = run
        self._began = time.monotonic()
        self._next_look = self._began + waits.STILL
        self._wakeups: list[int] | None = None  # at the last look, if all slept then
        self._is_in_doubt = False  # by rule 4, until a thread runs

    def look(self) -> Stillness | None:
        """Straight after the step has looked for what it awaits. It arranges the next look."""
        now = time.monotonic()
        if now >= self._next_look:
            pause = min(max((now - self._began) / 4, waits.STILL), waits.STILL_POLL_SLOWEST)
            self._next_look = now + pause
            if self._is_closed_off() and (stillness := self._judge()):
                return stillness
        self._run.loop.wake_at(self._next_look)
        return None

    def _is_closed_off(self) -> bool:
        sandbox = self._run.sandbox
        is_traced = sandbox.enforcement.watched and sandbox.policy.rules.watch == "full"
        if not is_traced or sandbox.grants.write or sandbox.grants.connect:
            return False
        return not any(hooks.is_open_to_others() for hooks in self._run.hooks)

    def _judge(self) -> Stillness | None:
        run = self._run
        before = self._wakeups
        looks = self._look_at_sleepers()
        if self._wakeups != before:
            self._is_in_doubt = False
            return None
        if looks is None or self._is_in_doubt or run.loop.next_wake != math.inf:
            return None
        self._is_in_doubt = any(map(_may_be_woken, run.programs))
        if self._is_in_doubt or has_work(run.loop.sources):
            return None
        if self._look_at_sleepers() is None or self._wakeups != before:
            return None
        return _stillness([look for each, look in looks.items() if not each.is_helper])

    def _look_at_sleepers(self) -> dict[Program, Look] | None:
        """None unless rule 3 holds."""
        self._wakeups = None
        programs = list(self._run.programs)
        for terminal in _on_terminals(programs):
            terminal.device.settle_input()
        looks = {program: program.look() for program in programs}
        # Not the deadline itself: a program that ticks would seem still after its last tick.
        far_off = self._run.deadline + time.monotonic() - self._began
        for program, look in looks.items():
            is_asleep = look.is_exact and look.activity is not Activity.BUSY
            if not is_asleep or look.timer_at <= far_off or program.has_timers_set:
                return None
        self._wakeups = [program.wakeups for program in programs]
        return looks


def _on_terminals(programs: list[Program]) -> list[Terminal]:
    terminals = [each for each in programs if isinstance(each, Terminal)]
    return [each for each in terminals if each.is_open and not each.is_piped]


def _may_be_woken(program: Program) -> bool:
    if sys.platform == "linux":
        from mockrun.processes.linux import wakers

        for terminal in _on_terminals([program]):
            # After the program's exit, input to what it left behind can be on its way unseen.
            if terminal.exit or wakers.times_reads(terminal.device.fileno()):
                return True
        root = program.launch.policy.root
        return any(wakers.may_be_woken(pid, root, program.is_helper) for pid in program.members())
    return True


def _stillness(looks: list[Look]) -> Stillness:
    activities = {look.activity for look in looks} - {Activity.ENDED}
    if not activities:
        return Stillness.ENDED
    if any(look.activity is Activity.RESTING and look.timer_at != math.inf for look in looks):
        return Stillness.SLEEPING
    return Stillness.LISTENING if Activity.LISTENING in activities else Stillness.STUCK
