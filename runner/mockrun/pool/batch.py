"""One run: its jobs are handed to workers, and their results come back in a stable order.

1. Every setup that a job needs ends before any scenario starts.
2. A setup is listed only if it fails. Then the scenarios of its project are skipped.
3. An interrupt, a breach, or a failure under -x skips all that has not started.
"""

import socket
import time
from collections import deque
from collections.abc import Iterable, Sequence

from mockrun import waits
from mockrun.engine.job import Job, Shared
from mockrun.isolation.reservations import claim_lock
from mockrun.model.result import Failure, NotRun, ScenarioResult
from mockrun.model.scenario import Settings
from mockrun.pool.messages import Cancel
from mockrun.pool.snapshots import SnapshotWriter
from mockrun.pool.workers import Worker, Workers, usable_cores
from mockrun.processes.readiness import wait_ready


class RunListener:
    """Told of a run as it goes. This base does nothing."""

    def running(self, names: list[str], done: int, total: int) -> None:
        """Called several times a second."""

    def finished(self, result: ScenarioResult) -> None:
        """Called in the order of the scenarios, whichever ends first."""


class Stop:
    """A request to end a run early. A signal handler or another thread may call `request`."""

    def __init__(self) -> None:
        self.signal: int | None = None
        self.reader, self._writer = socket.socketpair()

    def request(self, signal_number: int) -> None:
        self.signal = self.signal or signal_number
        self._writer.send(b"!")

    def close(self) -> None:
        self.reader.close()
        self._writer.close()


def lock_refusal(job: Job) -> ScenarioResult:
    """For a job that has waited for its lock in vain."""
    failure = Failure(
        job.scenario.where("lock"),
        f'The lock "{job.scenario.lock}" is held by another run or session of mockrun.',
        "End that one first. Scenarios that use ${port.NAME} for their port need no lock.",
    )
    return job.result("error", failure)


def _not_run(job: Job, why: NotRun, more: str = "") -> ScenarioResult:
    return job.result("skipped", reason=why.reason + more)._replace(not_run=why)


def _without_its_setup(job: Job, setup: ScenarioResult) -> ScenarioResult:
    if not setup.ok:
        return _not_run(job, NotRun.SETUP_FAILED)
    why = setup.not_run.value if setup.not_run else setup.reason
    return _not_run(job, NotRun.SETUP_SKIPPED, f" ({why})")


class JobQueue:
    """Jobs leave in order, except that one whose lock is held lets the others pass."""

    def __init__(self) -> None:
        self._lines: dict[str | None, deque[Job]] = {}  # one for each lock
        self._claims: dict[str, socket.socket] = {}

    def __bool__(self) -> bool:
        return bool(self._lines)

    def add(self, job: Job) -> None:
        self._lines.setdefault(job.scenario.lock, deque()).append(job)

    def take(self) -> Job | None:
        """The first job that may start. It has its lock until `release`."""
        for job in self.heads():
            lock = job.scenario.lock
            if lock is not None:
                claim = claim_lock(lock)
                if claim is None:
                    continue
                self._claims[lock] = claim
            line = self._lines[lock]
            line.popleft()
            if not line:
                del self._lines[lock]
            return job
        return None

    def heads(self) -> list[Job]:
        """The next job of each lock."""
        return sorted((line[0] for line in self._lines.values()), key=lambda job: job.number)

    def put_back(self, job: Job) -> None:
        self.release(job)
        self._lines.setdefault(job.scenario.lock, deque()).appendleft(job)

    def release(self, job: Job) -> None:
        if job.scenario.lock is not None:
            self._claims.pop(job.scenario.lock).close()

    def take_all(self) -> list[Job]:
        """For jobs that will not run, and so need no lock."""
        jobs = [job for line in self._lines.values() for job in line]
        self._lines.clear()
        return jobs

    def close(self) -> None:
        for claim in self._claims.values():
            claim.close()
        self._claims.clear()


class Setups:
    """Each project's `setup`: which must still run, and what came of those that did."""

    def __init__(self) -> None:
        # Each of these is by project folder.
        self._results: dict[str, ScenarioResult] = {}
        self._shared: dict[str, Shared] = {}
        self._unreported: dict[str, ScenarioResult] = {}

    def jobs_needed_by(self, jobs: Iterable[Job]) -> list[Job]:
        needed: dict[str, Job] = {}
        for job in jobs:
            setup = job.scenario.setup
            if setup is None or setup.project in self._results or setup.project in needed:
                continue
            sealed = job.settings.sealed_setup or job.settings.sealed
            settings = job.settings._replace(retries=0, sealed=sealed)
            # The number 0 keeps its artifacts apart from the scenarios', which count from 1.
            needed[setup.project] = Job(setup, settings, job.caller, job.parent, 0, is_setup=True)
        return list(needed.values())

    def add(self, job: Job, result: ScenarioResult, shared: Shared | None) -> None:
        project = job.scenario.project
        self._results[project] = result
        if shared and result.status == "passed":
            self._shared[project] = shared
            self._unreported[project] = result

    def obstacle(self, job: Job) -> ScenarioResult | None:
        """The result of the job's setup, if that did not pass."""
        project = job.scenario.project
        if job.scenario.setup is None or project in self._shared:
            return None
        return self._results.get(project)

    def with_shared(self, job: Job) -> Job:
        if job.scenario.setup is None:
            return job
        return job._replace(shared=self._shared[job.scenario.project])

    def with_remarks(self, job: Job, result: ScenarioResult) -> ScenarioResult:
        """A setup that passed is not listed, so its first scenario carries its remarks."""
        if job.shared is None or job.scenario.project not in self._unreported:
            return result
        setup = self._unreported.pop(job.scenario.project)
        notes = [f"In the setup: {note}" for note in setup.notes]
        for verb, paths in (("read", setup.isolation.read), ("write", setup.isolation.write)):
            notes += [f"The setup was given to {verb}: {path}" for path in paths]
        if setup.kept_root:
            notes.append(f"The scratch root of the setup is kept at {setup.kept_root}")
        return result._replace(
            notes=(*notes, *result.notes),
            doubts=setup.doubts + result.doubts,
            artifacts=setup.artifacts + result.artifacts,
        )


class Batch:
    def __init__(
        self,
        workers: Workers,
        setups: Setups,
        settings: Settings,
        listener: RunListener,
        stop: Stop | None,
    ) -> None:
        self._workers = workers
        self._setups = setups
        self._settings = settings
        self._listener = listener
        self._stop = stop
        self._width = settings.jobs or usable_cores()
        self._queue = JobQueue()
        self._snapshots = SnapshotWriter()
        self._results: list[ScenarioResult] = []
        # By job number: those that ended ahead of one that still runs.
        self._early: dict[int, tuple[Job, ScenarioResult]] = {}
        self._next_number = 1
        self._total = 0
        self._halt_reason: NotRun | None = None

    def run(self, jobs: Sequence[Job]) -> list[ScenarioResult]:
        self._total = len(jobs)
        wanted = [job for job in jobs if job.scenario.skip is None]
        self.set_up(wanted)
        self._report_failed_setups(wanted)
        for job in jobs:
            if job.scenario.skip is not None:
                self._record(job, job.result("skipped", reason=job.scenario.skip))
            elif setup := self._setups.obstacle(job):
                self._record(job, _without_its_setup(job, setup))
            else:
                self._queue.add(self._setups.with_shared(job))
        self._play_queue()
        return self._results

    def set_up(self, jobs: Sequence[Job]) -> None:
        for setup in self._setups.jobs_needed_by(jobs):
            self._queue.add(setup)
        self._play_queue()

    def _report_failed_setups(self, jobs: Sequence[Job]) -> None:
        one_of_each_project = {job.scenario.project: job for job in jobs}
        for job in one_of_each_project.values():
            result = self._setups.obstacle(job)
            if result and not result.ok:
                self._report(result)

    def _play_queue(self) -> None:
        last_busy = time.monotonic()
        try:
            while self._queue or self._workers.busy:
                self._hand_out()
                self._report_progress()
                if self._workers.busy:
                    self._listen()
                    last_busy = time.monotonic()
                elif time.monotonic() - last_busy > waits.LOCK:
                    for job in self._queue.take_all():
                        self._record(job, lock_refusal(job))
                elif self._queue:
                    self._listen()  # until another run frees a lock
        finally:
            self._workers.dismiss_busy()  # after an exception: they must end before their locks do
            self._queue.close()

    def _report_progress(self) -> None:
        names = [worker.job.scenario.name for worker in self._workers.busy if worker.job]
        if not names:
            names = [f'waiting for the lock "{job.scenario.lock}"' for job in self._queue.heads()]
        done = self._next_number - 1 + len(self._early)
        self._listener.running(names, done, self._total)

    def _hand_out(self) -> None:
        if self._stop and self._stop.signal:
            self._halt_reason = self._halt_reason or NotRun.INTERRUPTED
        while not self._halt_reason and len(self._workers.busy) < self._width:
            job = self._queue.take()
            if job is None:
                break
            self._start(job)
        if self._halt_reason:
            for job in self._queue.take_all():
                self._record(job, _not_run(job, self._halt_reason))

    def _start(self, job: Job) -> None:
        try:
            worker = self._workers.take()
        except OSError as error:
            if self._workers.busy:  # go on with the workers that there is room for
                self._width = len(self._workers.busy)
                self._queue.put_back(job)
            else:
                self._queue.release(job)
                self._record(job, job.result("error", Failure.of(job.scenario.location, error)))
            return
        self._workers.assign(worker, job)

    def _listen(self) -> None:
        workers = {worker.channel.fileno(): worker for worker in self._workers.busy}
        descriptors = list(workers)
        if self._stop:
            descriptors.append(self._stop.reader.fileno())
        readable, _ = wait_ready(descriptors, timeout=waits.POOL_POLL)
        for descriptor in readable:
            if descriptor in workers:
                self._hear(workers[descriptor])
            elif self._stop:
                self._stop.reader.recv(1)
                self._cancel_running()

    def _hear(self, worker: Worker) -> None:
        for result in worker.hear():
            job = worker.job
            assert job and isinstance(result, ScenarioResult)
            self._workers.give_back(worker)
            self._queue.release(job)
            self._record(job, result, worker.shared)

    def _cancel_running(self) -> None:
        for worker in self._workers.busy:
            worker.channel.send(Cancel())

    def _record(self, job: Job, result: ScenarioResult, shared: Shared | None = None) -> None:
        if self._halt_reason == NotRun.BREACH and result.status == "error":
            # This run cancelled the job, and the breach is the run's verdict.
            result = _not_run(job, NotRun.BREACH)
        result = self._snapshots.judge(result)
        if result.isolation.is_breached and self._halt_reason != NotRun.BREACH:
            self._halt_reason = NotRun.BREACH
            self._cancel_running()
        elif self._settings.fail_fast and not result.ok:
            self._halt_reason = self._halt_reason or NotRun.FAILED_FAST
        if job.is_setup:
            self._setups.add(job, result, shared)
            return
        self._early[job.number] = (job, result)
        while self._next_number in self._early:
            job, result = self._early.pop(self._next_number)
            self._report(self._setups.with_remarks(job, result))
            self._next_number += 1

    def _report(self, result: ScenarioResult) -> None:
        self._results.append(result)
        self._listener.finished(result)
