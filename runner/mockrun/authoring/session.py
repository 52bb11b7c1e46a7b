"""A scenario that stays open in a worker of its own, and is given its steps one at a time."""

import dataclasses

from mockrun.isolation.real_home import current_caller
from mockrun.isolation.scratch import scratch_parent, sweep_stale_roots
from mockrun.model.result import ScenarioResult
from mockrun.model.scenario import Scenario, Settings
from mockrun.play.job import Job
from mockrun.pool.messages import Finish, Look, Open, Perform, Progress
from mockrun.pool.workers import Worker


class Session:
    """Each call blocks, and gives `Progress` while the session lives, or its final result once it has ended."""

    def __init__(self, scenario: Scenario, settings: Settings) -> None:
        caller = current_caller()
        self._job = Job(scenario, settings, caller, scratch_parent(settings.root, caller))
        sweep_stale_roots(self._job.parent)
        self._scopes_used = 0
        self._worker = Worker(settings.isolation)
        self._worker.job = self._job
        self.result: ScenarioResult | None = None

    def open(self) -> Progress | ScenarioResult:
        answer = self._ask(Open(self._job))
        return answer if answer.status == "passed" else self.close()

    def perform(self, scenario: Scenario, first: int) -> Progress | ScenarioResult:
        """`scenario` is the one that was opened, with more steps; those from `first` on are done."""
        # A step that failed is not in `scenario`, so the includes of the next would be numbered like its own.
        offset = self._scopes_used
        new = tuple(
            step._replace(
                scopes=tuple(scope._replace(number=scope.number + offset) for scope in step.scopes)
            )
            for step in scenario.steps[first:]
        )
        self._scopes_used = max(
            (scope.number + 1 for step in new for scope in step.scopes), default=offset
        )
        return self._going_on(
            Perform(dataclasses.replace(scenario, steps=scenario.steps[:first] + new), first)
        )

    def look(self, terminal: str | None) -> Progress | ScenarioResult:
        return self._going_on(Look(terminal))

    def _going_on(self, message: Perform | Look) -> Progress | ScenarioResult:
        answer = self._ask(message)
        return answer if answer.status in ("passed", "failed") else self.close()

    def close(self) -> ScenarioResult:
        while self.result is None:
            self._ask(Finish())
        return self.result

    def abandon(self) -> None:
        """Make a call that is in progress on another thread end now. `close` still has to follow."""
        self._worker.dismiss()

    def _ask(self, message: object) -> Progress | ScenarioResult:
        if self.result:
            return self.result
        self._worker.channel.send(message)
        while not (heard := self._worker.hear()):
            pass
        answer = heard[-1]
        assert isinstance(answer, Progress | ScenarioResult)
        if isinstance(answer, ScenarioResult):
            self.result = answer
            self._worker.dismiss()
            self._worker.wait()
            self._worker.remove_root()
        return answer
