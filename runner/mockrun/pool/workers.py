"""Workers, as the main process sees them."""

import contextlib
import os
import sys
from typing import Protocol

from mockrun.isolation.scratch import Root
from mockrun.model.result import Failure, ScenarioResult
from mockrun.model.scenario import IsolationLevel
from mockrun.play.job import Job
from mockrun.processes.interpreter import start_module

_EXIT_PATIENCE = 30.0


class _Process(Protocol):
    pid: int

    def poll(self) -> int | None: ...

    def wait(self) -> int: ...

    def kill(self) -> None: ...


class Worker:
    process: _Process

    def __init__(self, level: IsolationLevel, may_fork: bool = False) -> None:
        # A fresh worker is put in UTF-8 mode, as its programs' locale is. A forked one has to be in it already.
        if sys.platform == "linux" and may_fork and sys.getfilesystemencoding() == "utf-8":
            from mockrun.pool import worker
            from mockrun.processes import forking

            self.process, self.channel = forking.fork(worker.main, "mr-worker")
        else:
            self.process, self.channel = start_module("mockrun.pool.worker")
        self.channel.send(level)
        self.job: Job | None = None
        self._root: Root | None = None

    def hear(self) -> list[object]:
        """Block for one read. If the worker has died, its job gets a result that says so."""
        self.channel.read()
        heard: list[object] = []
        while self.channel.messages:
            message = self.channel.messages.popleft()
            if isinstance(message, Root):
                self._root = message
            else:
                heard.append(message)
                self._root = None if isinstance(message, ScenarioResult) else self._root
        if (
            self.channel.ended
            and self.job
            and not any(isinstance(each, ScenarioResult) for each in heard)
        ):
            heard.append(self._result_of_death(self.job))
        return heard

    def _result_of_death(self, job: Job) -> ScenarioResult:
        code = self.process.wait()
        how = f"was killed by signal {-code}" if code < 0 else f"ended with status {code}"
        message = f"The worker process that ran this scenario {how}. Its programs have been ended."
        hint = "See whether the machine ran out of memory, or whether a step kills processes that are not its own."
        return job.result("error", Failure(job.scenario.location, message, hint))

    def dismiss(self) -> None:
        """A worker whose channel closes tears down whatever it is doing, and exits."""
        self.channel.stop_sending()

    def wait(self) -> None:
        self.channel.connection.settimeout(_EXIT_PATIENCE)
        try:
            while not self.channel.ended:
                self.channel.read()
        except TimeoutError:
            self.process.kill()
        self.process.wait()
        self.channel.close()

    def remove_root(self) -> None:
        """For a worker that died. Its keepers do the same, in case this process is gone too."""
        if self._root and self.job and not self.job.settings.keep:
            with contextlib.suppress(OSError):
                self._root.remove()


def usable_cores() -> int:
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    with contextlib.suppress(OSError, ValueError), open("/sys/fs/cgroup/cpu.max") as limit:
        quota, period = map(int, limit.read().split())
        cores = min(cores, -(-quota // period))
    return max(cores, 1)
