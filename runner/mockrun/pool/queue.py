"""The jobs that wait for a worker, and for their lock."""

import socket
from collections import deque

from mockrun.engine.job import Job
from mockrun.isolation.reservations import claim_lock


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
