"""What every face calls to run scenarios, or to get one ready that it plays itself."""

import _thread
import contextlib
import itertools
import time
from collections.abc import Iterator, Sequence

from mockrun import waits
from mockrun.engine.job import Driver, Job
from mockrun.isolation.real_home import current_caller
from mockrun.isolation.reservations import claim_lock
from mockrun.isolation.scratch import scratch_parent, sweep_stale_roots
from mockrun.model.problem import Explained, Location, Problem, Unsafe, explained
from mockrun.model.result import RunResult, ScenarioResult
from mockrun.model.scenario import IsolationLevel, Scenario, Settings
from mockrun.pool.batch import Batch, RunListener, Setups, Stop, lock_refusal
from mockrun.pool.workers import Worker, Workers

__all__ = ["Pool", "RunListener", "Stop"]


class Pool:
    """Workers are started when they are needed, and stay until `close`."""

    def __init__(
        self, level: IsolationLevel, adopts_orphans: bool = False, keeps_setups: bool = False
    ) -> None:
        """`adopts_orphans` is for a process that is all mockrun's: see `Workers.adopt_orphans`.

        With `keeps_setups`, a project's setup runs once for all calls of `run`, not once for each.
        """
        self.level = level
        self._adopts_orphans = adopts_orphans
        self._keeps_setups = keeps_setups
        self._workers = Workers(level)
        self._setups = Setups()
        self._turn = _thread.allocate_lock()  # any thread may prepare a job, or borrow a worker

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def busy(self) -> list[Worker]:
        return self._workers.busy

    def warm_up(self, count: int) -> None:
        self._workers.warm_up(count)

    def run(
        self,
        scenarios: Sequence[Scenario],
        settings: Settings,
        listener: RunListener | None = None,
        stop: Stop | None = None,
        drivers: Sequence[Driver | None] = (),
    ) -> RunResult:
        """With `drivers`, each scenario is played by its own."""
        if settings.isolation != self.level:
            raise ValueError(
                f"these workers run at the level {self.level}, not {settings.isolation}"
            )
        if self._adopts_orphans:
            self._workers.adopt_orphans()
        listener = listener or RunListener()
        began = time.monotonic()
        try:
            jobs = _jobs(scenarios, settings, drivers)
        except Explained as refusal:
            return _refused("--root", refusal, listener)
        try:
            self._remove_old_artifacts(jobs, settings)
        except OSError as error:
            return _refused("--artifacts", error, listener)
        try:
            results = Batch(self._workers, self._setups, settings, listener, stop).run(jobs)
        finally:
            if not self._keeps_setups:
                self._workers.dismiss_holders()
                self._setups = Setups()
        duration_ms = round((time.monotonic() - began) * 1000, 1)
        return RunResult(tuple(results), duration_ms, stop.signal if stop else None)

    @contextlib.contextmanager
    def prepared(
        self,
        scenario: Scenario,
        settings: Settings,
        stop: Stop | None = None,
        is_patient: bool = False,
    ) -> Iterator[Job | ScenarioResult]:
        """The job for a scenario that the caller plays, or the result that keeps it from starting.

        The project's setup has run, and the scenario's lock is held until the block ends.
        It waits for the lock as long as a step would, or as a run does if it `is_patient`.
        Raises `Explained` if `settings.root` is refused.
        """
        patience = waits.LOCK if is_patient else scenario.timeout
        (job,) = _jobs([scenario], settings._replace(repeat=1))
        with self._turn:
            Batch(self._workers, self._setups, settings, RunListener(), stop).set_up([job])
        with contextlib.ExitStack() as stack:
            if obstacle := self._setups.obstacle(job):
                yield obstacle
            elif scenario.lock is None or _take_lock(scenario.lock, patience, stack):
                yield self._setups.with_shared(job)
            else:
                yield lock_refusal(job)

    def lend(self, job: Job) -> Worker:
        """A worker that has begun this job. The caller listens to it, and gives it back."""
        with self._turn:
            worker = self._workers.take()
            self._workers.busy.remove(worker)  # no batch may wait for it
            self._workers.assign(worker, job)
        return worker

    def take_back(self, worker: Worker) -> None:
        with self._turn:
            self._workers.busy.append(worker)
            self._workers.give_back(worker)

    def _remove_old_artifacts(self, jobs: Sequence[Job], settings: Settings) -> None:
        if settings.artifacts:
            from mockrun.artifact_folders import remove_outdated

            played = [job.scenario for job in (*self._setups.jobs_needed_by(jobs), *jobs)]
            remove_outdated(settings.artifacts, played, settings.shard)

    def close(self) -> None:
        self._workers.close()
        self._setups = Setups()


def _take_lock(name: str, timeout: float, stack: contextlib.ExitStack) -> bool:
    deadline = time.monotonic() + timeout
    while (claim := claim_lock(name)) is None:
        if time.monotonic() > deadline:
            return False
        time.sleep(waits.LOCK_POLL)
    stack.enter_context(claim)
    return True


def _jobs(
    scenarios: Sequence[Scenario], settings: Settings, drivers: Sequence[Driver | None] = ()
) -> list[Job]:
    caller = current_caller()
    parent = scratch_parent(settings.root, caller)
    sweep_stale_roots(parent)
    jobs: list[Job] = []
    for repetition in range(1, settings.repeat + 1):
        for scenario, driver in itertools.zip_longest(scenarios, drivers):
            jobs.append(Job(scenario, settings, caller, parent, len(jobs) + 1, repetition, driver))
    return jobs


def refusal_at(location: Location, error: Exception) -> ScenarioResult:
    cause = explained(error)
    problem = Problem(location, cause.message, cause.hint)
    return ScenarioResult.of_problem(problem, "unsafe" if isinstance(cause, Unsafe) else "error")


def _refused(option: str, error: Exception, listener: RunListener) -> RunResult:
    result = refusal_at(Location(option), error)
    listener.finished(result)
    return RunResult((result,))
