"""Scenarios as pytest's collectors and items."""

import dataclasses
import os
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from mockrun.artifact_folders import folders_in, remove_outdated
from mockrun.language.values import duration
from mockrun.loading.building import Overrides
from mockrun.loading.discovery import is_scenario_file, is_scenario_folder, shown_path
from mockrun.loading.loader import Loader
from mockrun.model.problem import BadValue
from mockrun.model.result import ScenarioResult
from mockrun.model.scenario import Scenario, Settings
from mockrun.model.variables import assignment
from mockrun.pool.pool import Pool
from mockrun.report.ci_commands import for_a_log
from mockrun.report.lines import plain, problems_text, remarks, safe, scenario_lines
from mockrun.report.rerun import rerun_options
from mockrun.report.summary import not_protected

_ISOLATION = "mockrun_isolation"  # A test's property, which also reaches xdist and --junitxml.


class DoubtWarning(UserWarning):
    """A scenario passed, but its pass may be wrong."""


class Scenarios:
    """The plugin's state in one pytest process. One worker serves all its scenarios."""

    def __init__(self, config: pytest.Config) -> None:
        option = config.option
        self.folder = config.invocation_params.dir
        self.overrides = _overrides(option.mockrun_var, option.mockrun_timeout)
        self._settings = Settings(
            jobs=1,
            strict=option.mockrun_strict,
            update=option.mockrun_update,
            skip_missing=option.mockrun_skip_missing,
            root=option.mockrun_root and str(self.folder / option.mockrun_root),
            isolation=option.mockrun_isolation,
            artifacts=option.mockrun_artifacts and str(self.folder / option.mockrun_artifacts),
        )
        self._gaps: set[str] = set()
        self._pool = Pool(self._settings.isolation, keeps_setups=True)
        config.add_cleanup(self._pool.close)
        config.addinivalue_line("markers", "mockrun: a mockrun scenario")

    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> "ScenarioFile | None":
        if not is_scenario_file(str(file_path)):
            return None
        # Like mockrun, look in a folder whose name starts with _ only if it is named.
        for path in (file_path, *file_path.parents):
            if parent.session.isinitpath(path):
                break
            if path != file_path and not is_scenario_folder(str(path)):
                return None
        return ScenarioFile.from_parent(parent, path=file_path, plugin=self)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """A test that was renamed or deleted never comes back to its folder, so all are swept."""
        is_a_run = not session.config.option.collectonly
        if self._settings.artifacts and is_a_run:
            for folder in folders_in(self._settings.artifacts):
                remove_outdated(folder, [], shard=None)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._gaps.update(str(text) for name, text in report.user_properties if name == _ISOLATION)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for gaps in sorted(self._gaps):
            terminalreporter.write_line(f"mockrun: {gaps}", yellow=True)

    def run(self, scenario: Scenario, test: str) -> ScenarioResult:
        """If the project's setup failed, the result is the setup's, so each of its tests fails."""
        settings = self._settings
        if settings.artifacts:
            name = re.sub(r"\W+", "-", test).strip("-")[-200:]
            own_folder = os.path.join(settings.artifacts, name)
            settings = dataclasses.replace(settings, artifacts=own_folder)
        return self._pool.run([scenario], settings).scenarios[0]

    def failure_text(self, scenario: Scenario, result: ScenarioResult) -> str:
        options = rerun_options(
            self.overrides.variables,
            self._settings.isolation,
            [scenario],
            self._settings.strict,
            self.overrides.timeout,
        )
        return for_a_log(plain(scenario_lines(result, rerun_options=options)))


def _overrides(definitions: list[str], timeout: str | None) -> Overrides:
    try:
        variables = dict(assignment(definition) for definition in definitions)
        return Overrides(variables, None if timeout is None else duration(timeout))
    except BadValue as error:
        raise pytest.UsageError(
            f"--mockrun-var or --mockrun-timeout: {error.message} {error.hint}"
        ) from error


class ScenarioFile(pytest.File):
    def __init__(self, *, plugin: Scenarios, **rest: Any) -> None:
        super().__init__(**rest)
        self._plugin = plugin

    def collect(self) -> Iterator["ScenarioItem"]:
        loaded = Loader(self._plugin.overrides).paths([shown_path(str(self.path))])
        if loaded.problems:
            raise self.CollectError(for_a_log(problems_text(loaded.problems)))
        seen: Counter[str] = Counter()
        for scenario in loaded.scenarios:
            name = safe(scenario.name).replace("::", ":")
            seen[name] += 1
            if seen[name] > 1:
                name += f" ({seen[name]})"
            yield ScenarioItem.from_parent(self, name=name, scenario=scenario, plugin=self._plugin)


class ScenarioItem(pytest.Item):
    def __init__(self, *, scenario: Scenario, plugin: Scenarios, **rest: Any) -> None:
        super().__init__(**rest)
        self._scenario = scenario
        self._plugin = plugin
        self.extra_keyword_matches.update(scenario.tags)
        self.add_marker("mockrun")
        if scenario.skip is not None:
            self.add_marker(pytest.mark.skip(reason=scenario.skip))

    def runtest(self) -> None:
        result = self._plugin.run(self._scenario, self.nodeid)
        if gaps := not_protected([result.isolation]):
            self.user_properties.append((_ISOLATION, gaps))
        if result.isolation.is_breached:
            self.session.shouldstop = (
                "a scenario breached isolation, and nothing blocks at the level checked"
            )
        if not result.ok:
            pytest.fail(self._plugin.failure_text(self._scenario, result), pytrace=False)
        lines = [safe(remark) for remark in remarks(result, verbose=False)]
        self.add_report_section("call", "mockrun", for_a_log("\n".join(lines)))
        for doubt in result.doubts:
            warning = DoubtWarning(for_a_log(safe(f"{doubt.message} {doubt.hint}")))
            warnings.warn_explicit(warning, None, doubt.location.file, doubt.line)
        if result.status == "skipped":
            raise pytest.skip.Exception(result.reason, _use_item_location=True)
        if result.status == "known_failure":
            pytest.xfail(result.reason)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, pytest.fail.Exception):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, max(self._scenario.location.line - 1, 0), self.name
