"""Results and problems as JSON. The shape of a report is published in report.schema.json."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from mockrun.model.problem import Problem
from mockrun.model.result import Doubt, Failure, RunResult, ScenarioResult, StepResult
from mockrun.model.scenario import Scenario
from mockrun.report.ci_commands import json_for_a_log
from mockrun.report.lines import doubt_count

if TYPE_CHECKING:
    from mockrun.loading.loader import Loaded


def dumps(data: object) -> str:
    """For any JSON that a command prints."""
    return json_for_a_log(json.dumps(data, indent=2)) + "\n"


def render(run: RunResult) -> str:
    return dumps(run_data(run))


def listing(scenarios: Iterable[Scenario], warnings: Iterable[Problem]) -> str:
    rows = [
        {"name": each.name, "file": each.file, "line": each.location.line, "tags": each.tags}
        for each in scenarios
    ]
    return dumps({"version": 1, "scenarios": rows, "warnings": list(map(warning_data, warnings))})


def run_data(run: RunResult) -> dict[str, Any]:
    return {
        "version": 1,
        "exit_code": run.exit_code,
        "interrupted": run.interrupted_by is not None,
        "duration_ms": run.duration_ms,
        "summary": run.summary,
        "doubt_count": doubt_count(run),
        "warnings": [warning_data(warning) for warning in run.warnings],
        "scenarios": [scenario_data(scenario) for scenario in run.scenarios],
    }


def scenario_data(result: ScenarioResult) -> dict[str, Any]:
    isolation = result.isolation._asdict()
    for name, value in isolation.items():
        if isinstance(value, tuple):
            isolation[name] = list(value)
    isolation["violations"] = [each._asdict() for each in result.isolation.violations]
    return {
        "name": result.name,
        "file": result.file,
        "line": result.line,
        "status": result.status,
        "duration_ms": result.duration_ms,
        "reason": result.reason,
        "attempts": result.attempts,
        "repetition": result.repetition,
        "kept_root": result.kept_root,
        "tags": list(result.tags),
        "notes": list(result.notes),
        "artifacts": list(result.artifacts),
        "failure": failure_data(result.failure) if result.failure else None,
        "isolation": isolation,
        "doubts": [doubt_data(doubt) for doubt in result.doubts],
        "steps": [step_data(step) for step in result.steps],
    }


def failure_data(failure: Failure) -> dict[str, Any]:
    location = failure.location
    return {
        "file": location.file,
        "line": location.line,
        "column": location.column,
        "source": location.source,
        "step_name": failure.step_name,
        "message": failure.message,
        "hint": failure.hint,
        "screen": failure.screen,
        "output": failure.detail,
        "diff": failure.diff,
    }


def doubt_data(doubt: Doubt) -> dict[str, Any]:
    return {"kind": doubt.kind, **warning_data(doubt)}


def warning_data(warning: Problem | Doubt) -> dict[str, Any]:
    return {
        "file": warning.location.file,
        "line": warning.location.line,
        "message": warning.message,
        "hint": warning.hint,
    }


def step_data(step: StepResult) -> dict[str, Any]:
    return {
        "step": step.step,
        "name": step.name,
        "file": step.file,
        "line": step.line,
        "status": step.status,
        "duration_ms": step.duration_ms,
        "cleanup": step.cleanup,
    }


def check_data(loaded: "Loaded") -> dict[str, Any]:
    return {
        "valid": not loaded.problems,
        "scenarios": [scenario.name for scenario in loaded.scenarios],
        "problems": [problem_data(problem) for problem in loaded.problems],
        "warnings": [problem_data(warning) for warning in loaded.warnings],
    }


def problem_data(problem: Problem) -> dict[str, Any]:
    data = failure_data(Failure(problem.location, problem.message, problem.hint))
    return {key: data[key] for key in ("file", "line", "column", "source", "message", "hint")}
