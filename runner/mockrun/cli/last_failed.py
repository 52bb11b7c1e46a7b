"""What did not pass last time, kept in each project's .mockrun/last-failed.json.

1. The record maps a file, relative to the project, to the names of its scenarios.
2. A run changes only the entries of the scenarios that it chose.
3. A scenario that -x, an interrupt or a failed setup kept from running did not pass.
4. A name that its file no longer has stands for the whole file: the scenario was renamed, or
   the file was invalid.
5. The record is a convenience. One that cannot be read is empty, and one that cannot be
   written fails nothing.
"""

import contextlib
import json
import os
from collections.abc import Sequence

from mockrun.isolation.paths import is_within
from mockrun.isolation.real_home import current_caller
from mockrun.loading.discovery import find_project, is_scenario_file, shown_path
from mockrun.model.result import RunResult, ScenarioResult
from mockrun.model.scenario import Scenario
from mockrun.whole_file import write_whole

FOLDER = ".mockrun"
_FILE = "last-failed.json"
_WHOLE_FILE = ""

Record = dict[str, set[str]]


class LastFailed:
    def __init__(self, loaded: Sequence[Scenario]) -> None:
        self._names: dict[str, set[str]] = {}  # Of every scenario in a file.
        self._projects: dict[str, str] = {}
        self._records: dict[str, Record] = {}
        for scenario in loaded:
            self._names.setdefault(scenario.file, set()).add(scenario.name)
            self._projects[scenario.file] = scenario.project

    def among(self, scenarios: Sequence[Scenario]) -> list[Scenario]:
        return [each for each in scenarios if each.name in self._failed_in(each.file)]

    def record(self, run: RunResult) -> None:
        is_invalid = bool(run.summary["invalid"])
        chosen: dict[str, list[ScenarioResult]] = {}
        for result in run.scenarios:
            if not is_invalid or result.status == "invalid":
                chosen.setdefault(result.file, []).append(result)
        changed = set()
        for file, results in chosen.items():
            is_scenario = file in self._names or is_scenario_file(file)
            if not is_scenario or not os.path.isfile(file):  # Such as standard input, or a setup.
                continue
            failed = self._failed_in(file) - {result.name for result in results}
            failed |= {result.name for result in results if result.not_run or not result.ok}
            if is_invalid:
                failed = {_WHOLE_FILE}
            project = self._project(file)
            record = self._record(project)
            if failed != record.get(_key(file, project), set()):
                record[_key(file, project)] = failed
                changed.add(project)
        for project in changed:
            if _may_write_in(project):
                _write(project, self._records[project])

    def _failed_in(self, file: str) -> set[str]:
        project = self._project(file)
        failed = self._record(project).get(_key(file, project), set())
        names = self._names.get(file, set())
        if failed <= names:
            return failed
        return names

    def _project(self, file: str) -> str:
        if file not in self._projects:
            self._projects[file] = find_project(os.path.dirname(os.path.abspath(file)))[0]
        return self._projects[file]

    def _record(self, project: str) -> Record:
        if project not in self._records:
            self._records[project] = _read(project)
        return self._records[project]


def recorded_files() -> list[str]:
    """The files with a failure on record, in the project of the current folder."""
    project = find_project(os.getcwd())[0]
    paths = [os.path.normpath(os.path.join(project, key)) for key in _read(project)]
    return [shown_path(path) for path in paths if os.path.isfile(path)]


def _key(file: str, project: str) -> str:
    path = os.path.abspath(file).removeprefix(os.path.join(project, ""))
    return path.replace(os.sep, "/")


def _read(project: str) -> Record:
    try:
        with open(os.path.join(project, FOLDER, _FILE), "rb") as file:
            return {key: set(names) for key, names in json.load(file).items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def _may_write_in(project: str) -> bool:
    """Never in the real home itself, nor outside the root of a scenario that runs mockrun."""
    project = os.path.realpath(project)
    if root := os.environ.get("MOCKRUN_ROOT"):
        return is_within(project, root)
    return not current_caller().covers_a_home(project)


def _write(project: str, record: Record) -> None:
    folder = os.path.join(project, FOLDER)
    path = os.path.join(folder, _FILE)
    if os.path.islink(path):  # It came with the project, and may lead to any file.
        return
    failed = {key: sorted(names) for key, names in sorted(record.items()) if names}
    with contextlib.suppress(OSError):
        with contextlib.suppress(FileExistsError):
            write_whole(os.path.join(folder, ".gitignore"), b"*\n", replace=False)
        write_whole(path, json.dumps(failed, indent=2).encode())
