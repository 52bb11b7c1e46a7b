"""Timing a wait for a program, so that a loaded machine does not use up the program's time."""

import time

from mockrun import waits
from mockrun.terminal.loop import Loop

_MOST_STRETCH = 4  # how many times longer a bound can get on a loaded machine
_SHRINK = 4


class Bound:
    """A limit on waiting. It shrinks whenever it is used up, so it is not paid again and again."""

    def __init__(self, full: float, least: float = 0.0) -> None:
        self.seconds = full
        self._full = full
        self._least = least

    def shrink(self) -> None:
        self.seconds = max(self.seconds / _SHRINK, self._least)

    def restore(self) -> None:
        self.seconds = self._full


class Stopwatch:
    """Counts the time for which a program was watched, from look to look."""

    def __init__(self) -> None:
        self.watched = 0.0
        self._looked_at: float | None = None
        self._starved_at_first = 0.0
        self._starved = 0.0

    def lap(self, starved: float) -> float:
        """The time since the last look. `starved` is the count of the program's monitor."""
        now = time.monotonic()
        if self._looked_at is None:
            self._looked_at = now
            self._starved_at_first = starved
        lap = min(now - self._looked_at, waits.LONGEST_LAP)
        self._looked_at = now
        self._starved = starved - self._starved_at_first
        self.watched += lap
        return lap

    def less_starved(self, seconds: float, most_stretch: int = _MOST_STRETCH) -> float:
        """So much of `seconds` as the program did not spend waiting for a processor."""
        return max(seconds - self._starved, seconds / most_stretch)


def look_again_soon(loop: Loop, waited: float) -> None:
    """No descriptor tells when a program falls asleep. Most do so at once."""
    pause = min(max(waited / 2, waits.SLEEP_POLL_FIRST), waits.SLEEP_POLL_SLOWEST)
    loop.wake_at(time.monotonic() + pause)
