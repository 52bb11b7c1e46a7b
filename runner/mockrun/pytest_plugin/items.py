"""Scenarios as pytest's collectors and items."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from mockrun.loading.discovery import is_scenario_file, is_scenario_folder, shown_path
from mockrun.loading.loader import Loader
from mockrun.model.result import ScenarioResult
from mockrun.model.scenario import Scenario
from mockrun.pytest_plugin.harness import PytestHarness
from mockrun.report.ci_commands import for_a_log
from mockrun.report.lines import plain, problems_text, safe, scenario_lines
from mockrun.report.rerun import rerun_options


class Scenarios:
    """The plugin of `pytest --mockrun`."""

    def __init__(self, config: pytest.Config) -> None:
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
        return ScenarioFile.from_parent(parent, path=file_path)


class ScenarioFile(pytest.File):
    def collect(self) -> Iterator["ScenarioItem"]:
        loaded = Loader(PytestHarness.of(self.config).overrides).paths([shown_path(str(self.path))])
        if loaded.problems:
            raise self.CollectError(for_a_log(problems_text(loaded.problems)))
        seen: Counter[str] = Counter()
        for scenario in loaded.scenarios:
            name = safe(scenario.name).replace("::", ":")
            seen[name] += 1
            if seen[name] > 1:
                name += f" ({seen[name]})"
            yield ScenarioItem.from_parent(self, name=name, scenario=scenario)


class ScenarioItem(pytest.Item):
    def __init__(self, *, scenario: Scenario, **rest: Any) -> None:
        super().__init__(**rest)
        self._scenario = scenario
        self.extra_keyword_matches.update(scenario.tags)
        self.add_marker("mockrun")
        if scenario.skip is not None:
            self.add_marker(pytest.mark.skip(reason=scenario.skip))

    def runtest(self) -> None:
        """If the project's setup failed, the result is the setup's, so each of its tests fails."""
        harness = PytestHarness.of(self.config)
        settings = harness.settings()
        result = harness.pool(settings.isolation).run([self._scenario], settings).scenarios[0]
        harness.ended(result)
        if not result.ok:
            pytest.fail(self._failure_text(harness, result), pytrace=False)
        if result.status == "skipped":
            raise pytest.skip.Exception(result.reason, _use_item_location=True)
        if result.status == "known_failure":
            pytest.xfail(result.reason)

    def _failure_text(self, harness: PytestHarness, result: ScenarioResult) -> str:
        settings = harness.settings()
        variables, timeout = harness.overrides
        options = rerun_options(
            variables, settings.isolation, [self._scenario], settings.strict, timeout
        )
        return for_a_log(plain(scenario_lines(result, rerun_options=options)))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, pytest.fail.Exception):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, max(self._scenario.location.line - 1, 0), self.name
