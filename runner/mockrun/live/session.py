"""A scenario that stays open in a worker of its own, and is given its steps as it goes."""

import contextlib
import dataclasses
import queue
import signal
import threading
from functools import partial

from mockrun.live.messages import Finish, Look, Perform, Progress, Seen
from mockrun.live.worker import serve
from mockrun.model.problem import Explained, Problem, Unsafe, explained
from mockrun.model.result import ScenarioResult, Status
from mockrun.model.scenario import Scenario, Settings, Step
from mockrun.pool.pool import Stop, prepared
from mockrun.pool.workers import Worker

Answer = Progress | ScenarioResult  # the second once the session has ended


class Session:
    """Each call blocks. One `perform` and any `look` may be in progress at once, on two threads."""

    def __init__(self, settings: Settings) -> None:
        self.result: ScenarioResult | None = None
        self.ended = threading.Event()  # and nothing of it is left
        self._settings = settings
        self._stop = Stop()
        self._held = contextlib.ExitStack()  # the project's setup, and the scenario's lock
        self._held.callback(self._stop.close)
        self._worker: Worker | None = None
        self._sending = threading.Lock()
        self._looking = threading.Lock()
        self._progress: queue.SimpleQueue[Answer] = queue.SimpleQueue()
        self._seen: queue.SimpleQueue[Answer] = queue.SimpleQueue()
        self._includes_used = 0

    def open(self, scenario: Scenario, coming_secrets: frozenset[str]) -> Answer:
        """None of the scenario's steps is done."""
        scenario = dataclasses.replace(scenario, steps=())
        try:
            job = self._held.enter_context(prepared(scenario, self._settings, self._stop))
            if isinstance(job, ScenarioResult):
                return self.end(job)
            worker = Worker(self._settings.isolation)
        except (Explained, OSError) as error:
            status: Status = "unsafe" if isinstance(error, Unsafe) else "error"
            problem = Problem(scenario.location, explained(error).message, explained(error).hint)
            return self.end(ScenarioResult.of_problem(problem, status))
        worker.job = job
        self._worker = worker
        if self._stop.signal:  # It was abandoned before it had a worker.
            worker.dismiss()
        threading.Thread(target=self._listen, args=[worker], daemon=True).start()
        return self._ask(job._replace(driver=partial(serve, coming_secrets)), self._progress)

    def perform(self, scenario: Scenario, steps: list[Step]) -> Answer:
        """`scenario` is the one that was opened, loaded again with these new steps in it."""
        # A step that failed is not loaded again, so a later include could get the number of
        # one of its own, and with that number its variables.
        offset = self._includes_used
        scenario = dataclasses.replace(
            scenario,
            steps=tuple(self._renumbered(step, offset) for step in steps),
            cleanup=tuple(self._renumbered(step, offset) for step in scenario.cleanup),
        )
        return self._ask(Perform(scenario), self._progress)

    def look(self, terminal: str | None, scrollback: bool) -> Answer:
        with self._looking:
            return self._ask(Look(terminal, scrollback), self._seen)

    def close(self) -> ScenarioResult:
        """It waits for a step that is in progress."""
        self._send(Finish())
        self.ended.wait()
        assert self.result
        return self.result

    def abandon(self) -> None:
        """End it now, whatever another thread is waiting for."""
        with self._sending:
            if self.result:
                return
            self._stop.request(signal.SIGINT)
            if self._worker:
                self._worker.dismiss()

    def _renumbered(self, step: Step, offset: int) -> Step:
        scopes = tuple(scope._replace(number=scope.number + offset) for scope in step.scopes)
        for scope in scopes:
            self._includes_used = max(self._includes_used, scope.number + 1)
        return step._replace(scopes=scopes)

    def _send(self, message: object) -> bool:
        with self._sending:
            if self.result or not self._worker:
                return False
            self._worker.channel.send(message)
            return True

    def _ask(self, message: object, answers: queue.SimpleQueue[Answer]) -> Answer:
        if self._send(message):
            return answers.get()
        return self.close()

    def _listen(self, worker: Worker) -> None:
        """On a thread of its own, so that an end between two calls is cleaned up at once."""
        while True:
            for message in worker.hear():
                if isinstance(message, Seen):
                    self._seen.put(message.progress)
                elif isinstance(message, Progress):
                    self._progress.put(message)
                elif isinstance(message, ScenarioResult):
                    self.end(message)
                    return

    def end(self, result: ScenarioResult) -> ScenarioResult:
        """Take this as the verdict, and remove all that is left."""
        with self._sending:
            self.result = result
        try:
            with self._held:
                if self._worker:
                    self._worker.dismiss()
                    self._worker.wait()
                    self._worker.remove_root()
        finally:
            self.ended.set()
            self._progress.put(result)
            self._seen.put(result)
        return result
