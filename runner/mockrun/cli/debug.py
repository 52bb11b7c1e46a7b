"""--debug, in the main process. The worker's part is by_hand/debugging.py."""

import contextlib
import functools
import os
import signal
import sys

from mockrun.model.problem import BadValue
from mockrun.model.scenario import Settings
from mockrun.pool.pool import Pool

_HINT = "Leave it out. --html and --artifacts keep what a failure showed."

if sys.platform == "win32":

    def for_debugging(settings: Settings, pool: Pool) -> Settings:
        raise BadValue("--debug needs Linux or macOS.", _HINT)

else:

    def for_debugging(settings: Settings, pool: Pool) -> Settings:
        """One scenario at a time, each of which hands its terminal to the person if it fails."""
        if not (os.isatty(0) and os.isatty(1)):
            raise BadValue("--debug needs a terminal, and input or output is not one here.", _HINT)
        from mockrun.by_hand.debugging import play_and_pause

        def tell_the_worker(number: int, _frame: object) -> None:
            for worker in pool.busy:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(worker.process.pid, number)

        # Only this process hears that the window has changed its size.
        signal.signal(signal.SIGWINCH, tell_the_worker)
        driver = functools.partial(play_and_pause, os.ttyname(0))
        return settings._replace(jobs=1, driver=driver)
