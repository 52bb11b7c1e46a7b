"""Each project's `setup`: which must still run, and what came of those that did."""

import dataclasses
from collections.abc import Iterable

from mockrun.engine.job import Job, Shared
from mockrun.model.result import ScenarioResult


class Setups:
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
            settings = dataclasses.replace(job.settings, retries=0, sealed=sealed)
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
        return dataclasses.replace(
            result,
            notes=(*notes, *result.notes),
            doubts=setup.doubts + result.doubts,
            artifacts=setup.artifacts + result.artifacts,
        )
