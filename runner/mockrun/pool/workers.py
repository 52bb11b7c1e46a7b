"""Workers, as the main process sees them."""

import contextlib
import math
import os
import sys
from importlib import import_module
from typing import Protocol

from mockrun import waits
from mockrun.engine.job import Job, Shared
from mockrun.isolation import installations
from mockrun.isolation.scratch import Root
from mockrun.model.quoting import visible
from mockrun.model.result import Failure, ScenarioResult, Server, StepResult
from mockrun.model.scenario import IsolationLevel
from mockrun.pool.messages import FirstSteps, send_first_steps
from mockrun.processes import interpreter

# Loaded before the fork, these are loaded once. The rest, each side loads beside the other.
_NEEDED_ON_BOTH_SIDES = (
    *("steps.programs.starting", "steps.programs.ending", "steps.programs.stop"),
    *("steps.input.keys", "steps.output.expect"),
    *("isolation.installations", "processes.reaper", "text.masking"),
    *(["isolation.linux.kernel"] if sys.platform == "linux" else []),
)


class _WorkerProcess(Protocol):
    pid: int

    def poll(self) -> int | None: ...

    def wait(self) -> int: ...

    def kill(self) -> None: ...


class Worker:
    process: _WorkerProcess

    def __init__(self, level: IsolationLevel, may_fork: bool = False) -> None:
        # Programs get a UTF-8 locale, and their worker must match. A fresh worker is put in
        # UTF-8 mode, but a forked one has to be in it already.
        if sys.platform == "linux" and may_fork and sys.getfilesystemencoding() == "utf-8":
            from mockrun.pool import worker
            from mockrun.processes import forking

            self.process, self.channel = forking.fork(worker.main, "mr-worker")
        else:
            self.process, self.channel = interpreter.start_module("mockrun.pool.worker")
        self.channel.send(level)
        self.is_new = True
        self.job: Job | None = None
        self.shared: Shared | None = None  # once it has played a setup, and holds its root
        self._root: Root | None = None
        self._steps: list[StepResult] = []  # of the result that is on its way

    def hear(self) -> list[object]:
        """Block for one read. If the worker has died, its job gets a result that says so."""
        self.channel.read()
        heard: list[object] = []
        has_result = False
        while self.channel.messages:
            message = self.channel.messages.popleft()
            if isinstance(message, Root):
                self._root = message
            elif isinstance(message, Shared):
                self.shared = message
            elif isinstance(message, FirstSteps):
                self._steps += message.steps
            elif isinstance(message, ScenarioResult):
                heard.append(_name_holders(message._replace(steps=(*self._steps, *message.steps))))
                self._steps = []
                has_result = True
            else:
                heard.append(message)
        if has_result and not self.shared:
            self._root = None  # the worker has removed it
        if self.channel.ended and self.job and not has_result:
            heard.append(self._result_of_death(self.job))
        return heard

    def _result_of_death(self, job: Job) -> ScenarioResult:
        code = self.process.wait()
        how = f"was killed by signal {-code}" if code < 0 else f"ended with status {code}"
        failure = Failure(
            job.scenario.location,
            f"The worker process that ran this scenario {how}. Its programs have been ended.",
            "See whether the machine ran out of memory, "
            "or whether a step kills processes that are not its own.",
        )
        return job.result("error", failure)

    def dismiss(self) -> None:
        """A worker whose channel closes tears down whatever it is doing, and exits."""
        self.channel.stop_sending()

    def wait(self) -> None:
        self.channel.connection.settimeout(waits.WORKER_EXIT)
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


def _name_holders(result: ScenarioResult) -> ScenarioResult:
    """Of the servers that it was kept from. A worker is shielded from other processes."""
    if result.failure is None or not result.strangers:
        return result
    lines = [result.failure.message]
    for server in result.strangers:
        if holder := _holder(server):
            lines.append(visible(f"{server.address} is held by {holder}."))
    failure = result.failure._replace(message="\n".join(lines))
    return result._replace(failure=failure)


def _holder(server: Server) -> str:
    """Empty if it is another user's, or has ended."""
    import psutil  # most runs never get here

    try:
        if server.port:
            sockets = psutil.net_connections(server.protocol.lower())
            found = [each for each in sockets if not each.raddr and server.port in each.laddr]
        else:
            sockets = psutil.net_connections("unix")
            found = [each for each in sockets if str(each.laddr).rstrip("@") == server.address]
        for each in found:
            if each.pid:
                return f"{psutil.Process(each.pid).name()} (PID {each.pid})"
    except (psutil.Error, OSError):
        pass
    return ""


class Workers:
    """All the workers of one pool."""

    def __init__(self, level: IsolationLevel) -> None:
        self.busy: list[Worker] = []
        self._level = level
        self._idle: list[Worker] = []
        # A worker that has played a setup does nothing more, so that no scenario can end it.
        # It removes the setup's root when it exits, which it also does if this process is killed.
        self._holders: list[Worker] = []
        self._strangers: list[int] | None = None
        self._installations: installations.Installations | None = None

    def warm_up(self, count: int) -> None:
        """Fork workers now, while this process is small and has no threads."""
        for module in _NEEDED_ON_BOTH_SIDES:
            import_module(f"mockrun.{module}")
        while len(self._idle) < count:
            self._idle.append(Worker(self._level, may_fork=True))

    def adopt_orphans(self) -> None:
        """From now on, this process ends the programs of a worker and keeper that were killed."""
        if self._strangers is not None:
            return
        from mockrun.processes.reaper import adopt_orphans
        from mockrun.processes.tree import children

        adopt_orphans()
        # Children from before, such as a shell's background jobs, are not ours to end.
        ours = self._pids()
        self._strangers = [pid for pid in children(os.getpid()) if pid not in ours]

    def take(self) -> Worker:
        while self._idle and self._idle[0].process.poll() is not None:
            self._idle.pop(0).wait()
        worker = self._idle.pop(0) if self._idle else Worker(self._level)
        self.busy.append(worker)
        return worker

    def assign(self, worker: Worker, job: Job) -> None:
        """The first job brings what is installed, found while the worker was getting ready."""
        worker.job = job
        if worker.is_new:
            if self._installations is None or self._installations.caller != job.caller:
                self._installations = installations.Installations(job.caller)
            job = job._replace(installations=self._installations)
            worker.is_new = False
        worker.channel.send(job.with_steps(send_first_steps(worker.channel, job.scenario.steps)))

    def give_back(self, worker: Worker) -> None:
        self.busy.remove(worker)
        if worker.channel.ended:
            self._reap(worker)
        elif worker.shared:
            self._holders.append(worker)
        else:
            worker.job = None
            self._idle.append(worker)

    def dismiss_busy(self) -> None:
        self._dismiss(self.busy)

    def dismiss_holders(self) -> None:
        self._dismiss(self._holders)

    def close(self) -> None:
        self._dismiss(self.busy)
        self._dismiss(self._idle)
        self._dismiss(self._holders)

    def _dismiss(self, workers: list[Worker]) -> None:
        for worker in workers:
            worker.dismiss()
        while workers:
            self._reap(workers.pop())

    def _reap(self, worker: Worker) -> None:
        worker.wait()
        if self._strangers is not None and worker.process.wait():
            from mockrun.processes.reaper import kill_adopted

            kill_adopted(spare=self._strangers + self._pids())
        worker.remove_root()

    def _pids(self) -> list[int]:
        return [worker.process.pid for worker in self._idle + self.busy + self._holders]


def usable_cores() -> int:
    cores = os.cpu_count() or 1
    if hasattr(os, "sched_getaffinity"):
        cores = len(os.sched_getaffinity(0))
    # A container may be given less time than its cores have.
    with contextlib.suppress(OSError, ValueError), open("/sys/fs/cgroup/cpu.max") as limit:
        quota, period = limit.read().split()
        cores = min(cores, math.ceil(int(quota) / int(period)))
    return max(cores, 1)
