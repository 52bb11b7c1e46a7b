"""From a person's session to a scenario that is steady.

1. A draft, with checks of what the person saw, is saved at once.
2. The inputs alone are replayed several times. What all runs have in common becomes the checks.
3. That scenario is replayed too. If a check fails, more runs are observed. They change that
   check, or else it is weakened or left out.
"""

import contextlib
import os
from collections.abc import Mapping
from typing import NamedTuple

from mockrun.loading.building import Overrides
from mockrun.loading.loader import Loader
from mockrun.model.observed import Observed
from mockrun.model.problem import InvalidScenarios
from mockrun.model.result import ScenarioResult
from mockrun.model.scenario import Scenario
from mockrun.record.saving import save, store
from mockrun.record.script import Script
from mockrun.trials.added_checks import observe
from mockrun.trials.replays import Replays
from mockrun.trials.writing.checks import Checks, NewStep
from mockrun.trials.writing.writer import write_checks

_ROUNDS = 4
_PROOFS = 3


class Steadied(NamedTuple):
    scenario: Scenario
    left_out: list[str]
    stored: list[str]  # the paths of snapshots and copies
    failed: ScenarioResult | None  # a replay that did not pass


class Recording:
    def __init__(self, script: Script, path: str, variables: Mapping[str, str]) -> None:
        self.path = path
        self._script = script
        self._overrides = Overrides({**variables, **script.secrets})
        self._checks: Checks | None = None
        with contextlib.suppress(InvalidScenarios):  # save the inputs first; `steady` says why
            self._checks = write_checks(self._loaded(None), [script.seen()], marked=script.marked)
        self._stored: list[str] = []
        self._failed_checks: list[tuple[int, NewStep]] = []

    @property
    def text(self) -> str:
        return self._script.text(self._checks)

    def save(self, may_replace: bool) -> None:
        data = self.text.encode(errors="backslashreplace")
        self.path = save(data, self.path, may_replace)

    def steady(self, replays: Replays) -> Steadied:
        inputs = self._loaded(None)
        runs: list[Observed] = []
        for _ in range(_ROUNDS):
            observed = observe(replays, inputs, self._script.paces)
            if not isinstance(observed, ScenarioResult):
                runs += observed
                self._rewrite(inputs, runs)
            scenario = self._loaded(self._checks)
            results = replays.play([scenario] * _PROOFS)
            failed = next((each for each in results if each.status != "passed"), None)
            if isinstance(observed, ScenarioResult):
                # The file's own failure names a line that the person can find.
                failed = failed or observed
                break
            if failed is None or not self._note_failed_check(scenario, failed):
                break
        left_out = self._checks.left_out if self._checks else []
        return Steadied(scenario, left_out, self._stored, failed)

    def _note_failed_check(self, scenario: Scenario, result: ScenarioResult) -> bool:
        """False if something else went wrong."""
        if result.status != "failed" or result.failure is None:
            return False
        for (after, written), step in zip(
            self._script.steps(self._checks), scenario.steps, strict=True
        ):
            if after is not None and step.location.line == result.failure.line:
                self._failed_checks.append((after, written))
                return True
        return False

    def _rewrite(self, inputs: Scenario, runs: list[Observed]) -> None:
        folder = os.path.splitext(os.path.basename(self.path))[0]
        every = [*runs, self._script.seen(runs[0])]
        self._checks = write_checks(inputs, every, folder, self._script.marked)
        for after, check in self._failed_checks:
            self._checks.weaken(after, check)
        stored = store(self._checks, inputs)
        for path in set(self._stored) - set(stored):
            with contextlib.suppress(OSError):
                os.unlink(path)
        self._stored = stored
        self.save(may_replace=True)

    def _loaded(self, checks: Checks | None) -> Scenario:
        folder = os.path.dirname(self.path) or os.curdir
        text = self._script.text(checks).encode(errors="backslashreplace").decode()
        return Loader(self._overrides).text(text, self.path, folder).valid()[0]
