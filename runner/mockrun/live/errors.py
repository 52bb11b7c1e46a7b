"""An error as an answer. A command can give one without loading the engine."""

from mockrun.live import Data
from mockrun.model.problem import BadValue, InvalidScenarios, Location, Problem, Unsafe, explained
from mockrun.report.as_json import problem_data


def error_data(error: Exception) -> Data:
    """A call that was refused, or that broke down. The session is as it was."""
    if isinstance(error, InvalidScenarios):
        return {"status": "invalid", "problems": [problem_data(each) for each in error.problems]}
    cause = explained(error)
    status = "error"
    if isinstance(cause, BadValue):
        status = "invalid"
    elif isinstance(cause, Unsafe):
        status = "unsafe"
    problem = Problem(Location(""), cause.message, cause.hint)
    return {"status": status, "problems": [problem_data(problem)]}
