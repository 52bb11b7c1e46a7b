"""The main process's handle on a session that stays open in a worker: open, do, look, close.

It loads nothing of the engine. `serving.py` is the worker's half.
"""

import contextlib
import pkgutil
import queue
import signal
import threading
from functools import partial
from typing import TYPE_CHECKING, Generic, TypeVar

from mockrun import waits
from mockrun.loading.open_scenario import Addition
from mockrun.model.problem import Explained
from mockrun.model.result import Failure, ScenarioResult
from mockrun.model.scenario import Scenario, Settings
from mockrun.pool.messages import Cancel, Close, Conclude, Do, LookAt, Reply
from mockrun.pool.pool import Pool, Stop, refusal_at
from mockrun.pool.workers import Worker
from mockrun.processes.channel import Channel

if TYPE_CHECKING:
    from mockrun.engine.session import Session

Answer = TypeVar("Answer")
LISTENER_THREAD = "mockrun listener"


class RemoteSession(Generic[Answer]):
    """Each call blocks. One `do` and any `look` may be in progress at once, on two threads.

    Once the session has ended, every call gives its result.
    """

    def __init__(self, server: str, settings: Settings, pool: Pool | None = None) -> None:
        """`server` names the subclass of `serving.SessionServer` that answers, as "module:Class".

        With a `pool`, the project's setup and the worker outlive this session.
        """
        self.result: ScenarioResult | None = None
        self.ended = threading.Event()  # and nothing of it is left
        self._server = server
        self._settings = settings._replace(retries=0)
        self._held = contextlib.ExitStack()
        self._stop = self._held.enter_context(contextlib.closing(Stop()))
        self._pool = pool or self._held.enter_context(Pool(settings.isolation))
        self._worker: Worker | None = None
        self._sending = threading.Lock()
        self._looking = threading.Lock()
        self._answers: queue.SimpleQueue[Answer | ScenarioResult] = queue.SimpleQueue()
        self._seen: queue.SimpleQueue[Answer | ScenarioResult] = queue.SimpleQueue()

    def open(
        self, scenario: Scenario, coming_secrets: frozenset[str], is_patient: bool = False
    ) -> Answer | ScenarioResult:
        """None of its steps is done. Output is withheld until the `coming_secrets` are captured."""
        scenario = scenario._replace(steps=())
        driver = partial(_serve, self._server, coming_secrets)
        try:
            with contextlib.ExitStack() as lock:
                prepared = self._pool.prepared(scenario, self._settings, self._stop, is_patient)
                job = lock.enter_context(prepared)
                if isinstance(job, ScenarioResult):
                    return self.end(job)
                self._worker = self._pool.lend(job._replace(driver=driver))
                self._held.push(lock.pop_all())
        except (Explained, OSError) as error:
            return self.end(refusal_at(scenario.location, error))
        if self._stop.signal:  # It was abandoned before it had a worker.
            self._worker.dismiss()
        threading.Thread(None, self._listen, LISTENER_THREAD, [self._worker], daemon=True).start()
        return _next_of(self._answers)

    def do(self, addition: Addition) -> Answer | ScenarioResult:
        return self._ask(Do(addition), self._answers)

    def look(self, terminal: str | None, scrollback: bool = False) -> Answer | ScenarioResult:
        with self._looking:
            return self._ask(LookAt(terminal, scrollback), self._seen)

    def conclude(self) -> Answer | ScenarioResult:
        return self._ask(Conclude(), self._answers)

    def close(self, failure: Failure | None = None) -> ScenarioResult:
        """It waits for a step that is in progress. With a `failure`, the scenario does not pass."""
        self._send(Close(failure))
        self.ended.wait()
        assert self.result
        return self.result

    def interrupt(self) -> ScenarioResult:
        """As Ctrl-C ends a run: the cleanup still gets a moment."""
        if self._worker is None and self.result is None:
            return self.end(ScenarioResult("", "", "error"))
        self._send(Cancel())
        return self.close()

    def abandon(self) -> None:
        """End it now, whatever another thread is waiting for."""
        with self._sending:
            if self.result:
                return
            self._stop.request(signal.SIGINT)
            if self._worker:
                self._worker.dismiss()

    def end(self, result: ScenarioResult) -> ScenarioResult:
        """Take this as the verdict, and remove all that is left."""
        with self._sending:
            self.result = result
        try:
            with self._held:
                if self._worker and self._stop.signal:  # It has been dismissed.
                    self._worker.wait()
                    self._worker.remove_root()
                elif self._worker:
                    self._pool.take_back(self._worker)
        finally:
            self.ended.set()
            self._answers.put(result)
            self._seen.put(result)
        return result

    def _send(self, message: object) -> bool:
        with self._sending:
            if self.result or not self._worker:
                return False
            self._worker.channel.send(message)
            return True

    def _ask(
        self, message: object, answers: queue.SimpleQueue[Answer | ScenarioResult]
    ) -> Answer | ScenarioResult:
        return _next_of(answers) if self._send(message) else self.close()

    def _listen(self, worker: Worker) -> None:
        """On a thread of its own, so that an end between two calls is cleaned up at once."""
        while True:
            for message in worker.hear():
                if isinstance(message, Reply):
                    (self._seen if message.is_to_a_look else self._answers).put(message.answer)
                elif isinstance(message, ScenarioResult):
                    self.end(message)
                    return


def _next_of(answers: queue.SimpleQueue[Answer]) -> Answer:
    """On Windows, Ctrl-C does not end a wait that has no timeout."""
    while True:
        with contextlib.suppress(queue.Empty):
            return answers.get(timeout=waits.POOL_POLL)


def _serve(
    server: str, coming_secrets: frozenset[str], session: "Session", channel: Channel
) -> ScenarioResult:
    """The driver. The server is imported only here, in the worker."""
    if session.open():
        pkgutil.resolve_name(server)(session, channel, coming_secrets).serve()
    return session.close()
