"""What the sessions of one process share: settings, workers, and each project's setup."""

import atexit
import functools
import threading
import warnings

from mockrun import api
from mockrun.api.results import CallOutcome, DoubtWarning
from mockrun.loading.building import Overrides
from mockrun.model.result import ScenarioResult
from mockrun.model.scenario import IsolationLevel, Scenario, Settings
from mockrun.pool.pool import Pool
from mockrun.pool.remote import RemoteSession
from mockrun.pool.snapshots import SnapshotWriter
from mockrun.report.ci_commands import for_a_log
from mockrun.report.lines import safe

_choosing = threading.Lock()


class Harness:
    """This one serves a plain program. pytest has its own."""

    overrides = Overrides()
    update_option = "settings=mockrun.Settings(update=True)"
    keeps_workers = False  # a next session then starts sooner

    def __init__(self) -> None:
        self._pools: dict[IsolationLevel, Pool] = {}
        self._sessions: list[RemoteSession[CallOutcome]] = []
        self._snapshots = SnapshotWriter()
        self._lock = threading.Lock()

    def settings(self) -> Settings:
        return Settings()

    def skipped(self, reason: str) -> BaseException:
        from unittest import SkipTest

        return SkipTest(reason)

    def pool(self, level: IsolationLevel) -> Pool:
        with self._lock:
            return self._pools.setdefault(level, Pool(level, keeps_setups=True))

    def new_session(self, scenario: Scenario, settings: Settings) -> RemoteSession[CallOutcome]:
        pool = self.pool(settings.isolation) if self.keeps_workers or scenario.setup else None
        session: RemoteSession[CallOutcome]
        session = RemoteSession("mockrun.api.worker:PythonServer", settings, pool)
        with self._lock:
            self._sessions = [each for each in self._sessions if not each.ended.is_set()]
            self._sessions.append(session)
        return session

    def with_snapshots_stored(self, result: ScenarioResult) -> ScenarioResult:
        with self._lock:
            return self._snapshots.judge(result)

    def ended(self, result: ScenarioResult) -> None:
        for doubt in result.doubts:
            warning = DoubtWarning(for_a_log(safe(f"{doubt.message} {doubt.hint}")))
            warnings.warn_explicit(warning, None, doubt.location.file, doubt.line)

    def close(self) -> None:
        for session in self._sessions:
            session.abandon()
        for session in self._sessions:
            session.interrupt()
        for pool in self._pools.values():
            pool.close()


def current_harness() -> Harness:
    with _choosing:
        return api.harnesses[-1]() if api.harnesses else _plain_harness()


@functools.cache
def _plain_harness() -> Harness:
    harness = Harness()
    atexit.register(harness.close)
    return harness
