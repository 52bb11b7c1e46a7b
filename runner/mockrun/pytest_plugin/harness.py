"""The plugin's state in one pytest process: scenarios and sessions share its workers and setups."""

import os
import re

import pytest

from mockrun.api.harness import Harness
from mockrun.artifact_folders import folders_in, remove_outdated
from mockrun.language.values import duration
from mockrun.loading.building import Overrides
from mockrun.model.problem import BadValue
from mockrun.model.result import ScenarioResult
from mockrun.model.scenario import Settings
from mockrun.model.variables import assignment
from mockrun.pytest_plugin import ISOLATION, RUNNING
from mockrun.report.ci_commands import for_a_log
from mockrun.report.lines import not_protected, remarks, safe

_HARNESS = pytest.StashKey["PytestHarness"]()


class PytestHarness(Harness):
    update_option = "--mockrun-update"
    keeps_workers = True

    def __init__(self, config: pytest.Config) -> None:
        super().__init__()
        self._config = config
        self.overrides = _overrides(config.option.mockrun_var, config.option.mockrun_timeout)
        self._artifacts = self._path(config.option.mockrun_artifacts)
        config.add_cleanup(self.close)

    @staticmethod
    def of(config: pytest.Config) -> "PytestHarness":
        if _HARNESS not in config.stash:
            config.stash[_HARNESS] = PytestHarness(config)
        return config.stash[_HARNESS]

    def settings(self) -> Settings:
        """Each test has its own folder of artifacts."""
        option = self._config.option
        test, _ = self._config.stash.get(RUNNING, (None, ""))
        name = re.sub(r"\W+", "-", test.nodeid if test else "").strip("-")[-200:]
        return Settings(
            jobs=1,
            strict=option.mockrun_strict,
            update=option.mockrun_update,
            skip_missing=option.mockrun_skip_missing,
            root=self._path(option.mockrun_root),
            isolation=option.mockrun_isolation,
            artifacts=self._artifacts and os.path.join(self._artifacts, name),
        )

    def skipped(self, reason: str) -> BaseException:
        return pytest.skip.Exception(reason, _use_item_location=True)

    def remove_old_artifacts(self) -> None:
        """A test that was renamed or deleted never comes back to its folder, so all are swept."""
        for folder in folders_in(self._artifacts) if self._artifacts else ():
            remove_outdated(folder, [], shard=None)

    def ended(self, result: ScenarioResult) -> None:
        if running := self._config.stash.get(RUNNING, None):
            test, phase = running
            if gaps := not_protected([result.isolation]):
                test.user_properties.append((ISOLATION, gaps))
            if result.isolation.is_breached:
                test.session.shouldstop = (
                    "a scenario breached isolation, and nothing blocks at the level checked"
                )
            lines = [safe(remark) for remark in remarks(result, verbose=False)]
            test.add_report_section(phase, "mockrun", for_a_log("\n".join(lines)))
        super().ended(result)

    def _path(self, given: str | None) -> str | None:
        return given and str(self._config.invocation_params.dir / given)


def _overrides(definitions: list[str], timeout: str | None) -> Overrides:
    try:
        variables = dict(assignment(definition) for definition in definitions)
        return Overrides(variables, None if timeout is None else duration(timeout))
    except BadValue as error:
        raise pytest.UsageError(
            f"--mockrun-var or --mockrun-timeout: {error.message} {error.hint}"
        ) from error
