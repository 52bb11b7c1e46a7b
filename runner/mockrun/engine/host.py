"""What one process keeps between the scenarios that it plays."""

import contextlib
import signal
import sys

from mockrun.engine.job import Job
from mockrun.isolation import given
from mockrun.isolation.enforcement import Enforcement
from mockrun.isolation.installations import Installations
from mockrun.isolation.platforms import establish
from mockrun.model.scenario import IsolationLevel
from mockrun.processes.keepers import Keepers


class Host:
    """It changes the process for good, and forks.

    So only a worker, or a command with no threads, may make one.
    """

    def __init__(self, level: IsolationLevel) -> None:
        if sys.platform != "win32":
            # Ignored or blocked by our caller, signals would break reaping and time limits.
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_SETMASK, ())
        self.enforcement = Enforcement()
        if level == "enforced":
            self.enforcement = establish()
        self.keepers = Keepers()
        self.resources = (
            contextlib.ExitStack()
        )  # a setup leaves its root here, until the process ends
        self._installations: Installations | None = None

    def installations(self, job: Job) -> Installations:
        if self._installations is None or self._installations.caller != job.caller:
            self._installations = job.installations or Installations(job.caller)
        return self._installations

    def close(self) -> None:
        self.keepers.close()
        self.resources.close()
        given.remove_empty(is_last_chance=True)
