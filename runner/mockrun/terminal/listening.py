"""When input may be typed.

1. At once when the program listens, and has read all earlier input.
2. A key that raises a signal needs no listener, and waits only while the program is busy. So does
   an act that types nothing, such as a signal or a resize.
3. Such a key waits only a moment once a check has passed on the answer to the last input: the
   program is then busy with the very work that the key is to interrupt.
4. Otherwise input is typed ahead: after a bound, or at once if nothing can wake the program.
5. A bound that is used up shrinks, until the program is next seen to listen.
"""

import time

from mockrun import waits
from mockrun.processes.activity import Activity, Look
from mockrun.terminal.loop import Loop
from mockrun.terminal.patience import Stopwatch, look_again_soon
from mockrun.terminal.terminal import Terminal

# Input that is typed too early can be lost, so a loaded machine stretches this wait the most.
_MOST_BUSY_STRETCH = 12


class Listening:
    """The wait before one input. Its `data` is None for an act that types nothing."""

    def __init__(self, loop: Loop, terminal: Terminal, data: bytes | None) -> None:
        self.found_listener = False
        self._loop = loop
        self._terminal = terminal
        self._data = data
        self._stopwatch = Stopwatch()
        self._began = time.monotonic()
        self._rested = 0.0
        self._was_busy = True
        self._has_given_up = False

    def is_over(self) -> bool:
        """For a condition of `Loop.wait_until`: it never blocks, and arranges the next look."""
        terminal = self._terminal
        if not terminal.is_open:
            return True
        look = terminal.look()
        lap = self._stopwatch.lap(terminal.starved)
        is_busy = look.activity is Activity.BUSY
        if not is_busy and not self._was_busy:
            self._rested += lap
        self._was_busy = is_busy
        if look.activity is Activity.LISTENING and not terminal.unread_input():
            typing = terminal.typing
            for bound in (typing.busy_bound, typing.resting_bound, typing.unread_bound):
                bound.restore()
            self.found_listener = True
            return True
        if not is_busy and (not self._needs_listener() or self._cannot_wake(look)):
            return True
        if self._must_interrupt():
            return True
        if self._has_waited_enough() and self._earlier_input_had_its_turn():
            return True
        look_again_soon(self._loop, self._stopwatch.watched)
        return False

    def _must_interrupt(self) -> bool:
        if self._data is None or not self._terminal.interrupts_work(self._data):
            return False
        latest = self._began + waits.BEFORE_INTERRUPT
        self._loop.wake_at(latest)
        return time.monotonic() >= latest

    def _needs_listener(self) -> bool:
        return self._data is not None and not self._terminal.raises_signal(self._data)

    def _cannot_wake(self, look: Look) -> bool:
        return (
            look.timer_at > time.monotonic() + waits.INPUT_WHILE_RESTING and not look.awaits_network
        )

    def _has_waited_enough(self) -> bool:
        typing = self._terminal.typing
        stopwatch = self._stopwatch
        busy = stopwatch.less_starved(stopwatch.watched - self._rested, _MOST_BUSY_STRETCH)
        for bound, waited in ((typing.busy_bound, busy), (typing.resting_bound, self._rested)):
            if waited >= bound.seconds and not self._has_given_up:
                self._has_given_up = True
                bound.shrink()
        return self._has_given_up

    def _earlier_input_had_its_turn(self) -> bool:
        """A game that polls the keyboard never listens, but must get each key on its own too."""
        bound = self._terminal.typing.unread_bound
        if not self._terminal.unread_input():
            bound.restore()
            return True
        if self._stopwatch.less_starved(self._stopwatch.watched) < bound.seconds:
            return False
        bound.shrink()
        return True
