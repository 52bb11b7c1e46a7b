"""What loading found, as JSON data: for `mockrun check`, and for agents."""

from typing import TYPE_CHECKING, Any

from mockrun.model.problem import Problem
from mockrun.model.result import Failure
from mockrun.report.as_json import failure_data

if TYPE_CHECKING:
    from mockrun.loading.loader import Loaded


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
