"""Spreading scenarios over workers, and giving their results back in a stable order."""

import os
import socket
import time
from collections import deque
from collections.abc import Sequence

from mockrun.isolation.real_home import current_caller
from mockrun.isolation.scratch import scratch_parent, sweep_stale_roots
from mockrun.model.problem import Explained, Location, Problem, Unsafe
from mockrun.model.result import Failure, RunResult, ScenarioResult
from mockrun.model.scenario import IsolationLevel, Scenario, Settings
from mockrun.play.job import Job
from mockrun.pool.messages import Cancel
from mockrun.pool.snapshots import Snapshots
from mockrun.pool.workers import Worker, usable_cores
from mockrun.processes.readiness import wait_ready

_TICK = 0.1
_BREACHED = "not run: another scenario breached isolation, and nothing blocks at the level checked"


class RunListener:
    """Told of a run as it goes. This base does nothing."""

    def running(self, names: list[str], done: int, total: int) -> None:
        """Called several times a second."""

    def finished(self, result: ScenarioResult) -> None:
        """Called in the order of the scenarios, whichever ends first."""


class Stop:
    """A request to end a run early. `request` may be called from a signal handler or another thread."""

    def __init__(self) -> None:
        self.signal: int | None = None
        self.reader, self._writer = socket.socketpair()

    def request(self, signal_number: int) -> None:
        self.signal = self.signal or signal_number
        self._writer.send(b"!")

    def close(self) -> None:
        self.reader.close()
        self._writer.close()


class Pool:
    """Workers are started when they are needed, and stay until `close`."""

    def __init__(self, level: IsolationLevel, adopts_orphans: bool = False) -> None:
        """`adopts_orphans` is for a process that is all mockrun's: it then outlasts a killed worker and keeper."""
        self.level = level
        self.idle: list[Worker] = []
        self.busy: list[Worker] = []
        self._strangers: list[int] | None = (
            None  # children from before, such as a shell's background jobs
        )
        self._adopts_orphans = adopts_orphans

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def warm_up(self, count: int) -> None:
        """Fork workers now, while this process is small and has no threads. Later ones are fresh interpreters."""
        while len(self.idle) < count:
            self.idle.append(Worker(self.level, may_fork=True))

    def run(
        self,
        scenarios: Sequence[Scenario],
        settings: Settings,
        listener: RunListener | None = None,
        stop: Stop | None = None,
    ) -> RunResult:
        if settings.isolation != self.level:
            raise ValueError(
                f"these workers run at the level {self.level}, not {settings.isolation}"
            )
        if self._adopts_orphans and self._strangers is None:
            from mockrun.processes.reaper import adopt_orphans
            from mockrun.processes.tree import children

            adopt_orphans()
            self._strangers = [
                pid for pid in children(os.getpid()) if pid not in self._worker_pids()
            ]
        return _Run(self, settings, listener or RunListener(), stop).all_of(scenarios)

    def _worker_pids(self) -> list[int]:
        return [worker.process.pid for worker in self.idle + self.busy]

    def take(self) -> Worker:
        while self.idle and self.idle[0].process.poll() is not None:
            self.idle.pop(0).wait()
        self.busy.append(self.idle.pop(0) if self.idle else Worker(self.level))
        return self.busy[-1]

    def give_back(self, worker: Worker) -> None:
        self.busy.remove(worker)
        if worker.channel.ended:
            self._reap(worker)
        else:
            worker.job = None
            self.idle.append(worker)

    def _reap(self, worker: Worker) -> None:
        worker.wait()
        if self._strangers is not None and worker.process.wait():
            from mockrun.processes.reaper import kill_adopted

            kill_adopted(spare=self._strangers + self._worker_pids())
        worker.remove_root()

    def close(self) -> None:
        for worker in self.idle + self.busy:
            worker.dismiss()
        for workers in (self.idle, self.busy):
            while workers:
                self._reap(workers.pop())


class _Run:
    def __init__(
        self, pool: Pool, settings: Settings, listener: RunListener, stop: Stop | None
    ) -> None:
        self._pool, self._settings, self._listener, self._stop = pool, settings, listener, stop
        self._width = settings.jobs or usable_cores()
        self._waiting: deque[Job] = deque()
        self._snapshots = Snapshots()
        self._early: dict[int, ScenarioResult] = {}  # ahead of one that still runs
        self._results: list[ScenarioResult] = []
        self._is_breached = False

    def all_of(self, scenarios: Sequence[Scenario]) -> RunResult:
        began, settings, caller = time.monotonic(), self._settings, current_caller()
        try:
            parent = scratch_parent(settings.root, caller)
        except Explained as refusal:
            problem = Problem(Location("--root"), refusal.message, refusal.hint)
            result = ScenarioResult.of_problem(
                problem, "unsafe" if isinstance(refusal, Unsafe) else "error"
            )
            self._listener.finished(result)
            return RunResult((result,))
        for repetition in range(1, settings.repeat + 1):
            for scenario in scenarios:
                self._waiting.append(
                    Job(scenario, settings, caller, parent, len(self._waiting) + 1, repetition)
                )
        total = len(self._waiting)
        sweep_stale_roots(parent)
        while self._waiting or self._pool.busy:
            self._hand_out()
            names = [worker.job.scenario.name for worker in self._pool.busy if worker.job]
            self._listener.running(names, len(self._results) + len(self._early), total)
            if self._pool.busy:
                self._listen()
        interrupted_by = self._stop.signal if self._stop else None
        return RunResult(
            tuple(self._results), round((time.monotonic() - began) * 1000, 1), interrupted_by
        )

    def _hand_out(self) -> None:
        while self._waiting and len(self._pool.busy) < self._width:
            job = self._waiting.popleft()
            if self._stop and self._stop.signal:
                self._record(job, job.result("skipped", reason="not run: the run was interrupted"))
            elif job.scenario.skip is not None:
                self._record(job, job.result("skipped", reason=job.scenario.skip))
            else:
                self._start(job)

    def _start(self, job: Job) -> None:
        try:
            worker = self._pool.take()
        except OSError as error:
            if self._pool.busy:  # go on with the workers that there is room for
                self._width = len(self._pool.busy)
                self._waiting.appendleft(job)
            else:
                self._record(job, job.result("error", Failure.of(job.scenario.location, error)))
            return
        worker.job = job
        worker.channel.send(job)

    def _listen(self) -> None:
        workers = {worker.channel.fileno(): worker for worker in self._pool.busy}
        stop = [self._stop.reader.fileno()] if self._stop else []
        for descriptor in wait_ready([*workers, *stop], timeout=_TICK)[0]:
            if worker := workers.get(descriptor):
                for result in worker.hear():
                    job = worker.job
                    assert job and isinstance(result, ScenarioResult)
                    self._pool.give_back(worker)
                    self._record(job, result)
            elif self._stop:
                self._stop.reader.recv(1)
                self._cancel_running()

    def _cancel_running(self) -> None:
        for worker in self._pool.busy:
            worker.channel.send(Cancel())

    def _record(self, job: Job, result: ScenarioResult) -> None:
        if (
            self._is_breached and result.status == "error"
        ):  # cancelled by us: the run's verdict is the breach
            result = job.result("skipped", reason=_BREACHED)
        self._early[job.number] = result = self._snapshots.judge(result)
        if result.isolation.is_breached and not self._is_breached:
            self._is_breached = True
            self._skip_the_rest(_BREACHED)
            self._cancel_running()
        elif self._settings.fail_fast and not result.ok:
            self._skip_the_rest("not run: -x stops at the first failure")
        while ready := self._early.pop(len(self._results) + 1, None):
            self._results.append(ready)
            self._listener.finished(ready)

    def _skip_the_rest(self, reason: str) -> None:
        while self._waiting:
            job = self._waiting.popleft()
            self._early[job.number] = job.result("skipped", reason=reason)
