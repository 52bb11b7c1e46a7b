"""The JSON report. Its shape is published in report.schema.json."""

import dataclasses
import json
from typing import Any

from mockrun.model.result import Failure, RunResult, ScenarioResult, StepResult


def render(run: RunResult) -> str:
    return json.dumps(run_data(run), indent=2) + "\n"


def run_data(run: RunResult) -> dict[str, Any]:
    return {
        "version": 1,
        "exit_code": run.exit_code,
        "interrupted": run.interrupted_by is not None,
        "duration_ms": run.duration_ms,
        "summary": run.summary,
        "scenarios": [scenario_data(scenario) for scenario in run.scenarios],
    }


def scenario_data(result: ScenarioResult) -> dict[str, Any]:
    simple = (
        "name",
        "file",
        "line",
        "status",
        "duration_ms",
        "reason",
        "attempts",
        "repetition",
        "kept_root",
    )
    isolation = dataclasses.asdict(result.isolation)
    return {
        **{name: getattr(result, name) for name in simple},
        **{name: list(getattr(result, name)) for name in ("tags", "notes", "artifacts")},
        "failure": failure_data(result.failure) if result.failure else None,
        "isolation": {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in isolation.items()
        },
        "doubts": [
            {"kind": doubt.kind, "line": doubt.line, "message": doubt.message, "hint": doubt.hint}
            for doubt in result.doubts
        ],
        "steps": [step_data(step) for step in result.steps],
    }


def failure_data(failure: Failure) -> dict[str, Any]:
    location = failure.location
    return {
        "file": location.file,
        "line": location.line,
        "column": location.column,
        "source": dict(location.excerpt).get(location.line, ""),
        "message": failure.message,
        "hint": failure.hint,
        "screen": failure.screen,
        "output": failure.detail,
        "diff": failure.diff,
    }


def step_data(step: StepResult) -> dict[str, Any]:
    return {
        name: getattr(step, name)
        for name in ("step", "file", "line", "status", "duration_ms", "cleanup")
    }
