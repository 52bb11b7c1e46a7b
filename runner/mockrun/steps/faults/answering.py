"""Waiting for the whole answer to an input, for longer than typing would."""

import math

from mockrun.engine.run import Run
from mockrun.processes.activity import Activity
from mockrun.terminal.patience import Stopwatch, look_again_soon
from mockrun.terminal.terminal import Terminal

_MOST_STRETCH = 20  # on a loaded machine, a slow answer must not pass for a hang


def await_answer(
    run: Run, terminal: Terminal, busy: float, resting: float, until_read: bool = False
) -> Activity:
    """Until it listens or ends, or has been busy or resting for so many seconds. Return which.

    With `until_read`, a program that has read all its input counts as listening.
    """
    stopwatch = Stopwatch()
    rested = 0.0
    outcome = Activity.ENDED

    def is_over() -> bool:
        nonlocal rested, outcome
        if terminal.exit or not terminal.is_open:
            outcome = Activity.ENDED
            return True
        look = terminal.look()
        lap = stopwatch.lap(terminal.starved)
        if (until_read or look.activity is Activity.LISTENING) and not terminal.unread_input():
            outcome = Activity.LISTENING
            return True
        look_again_soon(run.loop, stopwatch.watched)
        if look.activity is Activity.BUSY:
            outcome = Activity.BUSY
            return stopwatch.less_starved(stopwatch.watched - rested, _MOST_STRETCH) >= busy
        outcome = Activity.RESTING
        rested += lap
        return rested >= resting or (look.timer_at == math.inf and not look.awaits_network)

    run.loop.wait_until(is_over, math.inf)
    return outcome
