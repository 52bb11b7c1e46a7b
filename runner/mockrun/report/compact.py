"""The JSON report in few words: the summary, and detail only for what needs attention."""

import json
from typing import Any

from mockrun.model.result import RunResult, ScenarioResult
from mockrun.report.as_json import scenario_data, warning_data
from mockrun.report.ci_commands import json_for_a_log
from mockrun.report.lines import doubt_count, isolation_line, plain

_KEYS = ("name", "file", "line", "status", "reason", "kept_root", "notes", "artifacts", "doubts")


def render(run: RunResult) -> str:
    return json_for_a_log(json.dumps(compact_data(run), separators=(",", ":"))) + "\n"


def compact_data(run: RunResult) -> dict[str, Any]:
    """Its keys mean what they do in the full report. An empty one is left out."""
    listed = [each for each in run.scenarios if each.status != "passed" or each.doubts]
    isolation = plain([isolation_line(each.isolation for each in run.scenarios)])
    details = {
        "interrupted": run.interrupted_by is not None,
        "doubt_count": doubt_count(run),
        "isolation": isolation.removeprefix(" Isolation: ").removesuffix("."),
        "warnings": [warning_data(warning) for warning in run.warnings],
    }
    return {
        "exit_code": run.exit_code,
        "summary": _without_empty(run.summary),
        **_without_empty(details),
        "scenarios": [_scenario(result) for result in listed],
    }


def _scenario(result: ScenarioResult) -> dict[str, Any]:
    whole = scenario_data(result)
    data = {key: whole[key] for key in _KEYS}
    if result.repetition > 1:
        data["repetition"] = result.repetition
    if result.failure and result.status != "known_failure":
        data["failure"] = _without_empty(whole["failure"])
    if result.isolation.violations:
        data["isolation"] = {"violations": whole["isolation"]["violations"]}
    return _without_empty(data)


def _without_empty(data: dict[Any, Any]) -> dict[Any, Any]:
    return {key: value for key, value in data.items() if value}
