"""Test terminal programs from YAML, in a real terminal, without touching your data."""

from importlib import import_module

__version__ = "0.2.0"

TYPE_CHECKING = False  # the mock starts through this module, and must start fast
if TYPE_CHECKING:
    from mockrun.api.results import DoubtWarning, Finished, StepFailed
    from mockrun.api.scenarios import load_scenarios, parse_scenarios, run_scenarios
    from mockrun.api.session import Session
    from mockrun.mock_bin import get_mock_bin
    from mockrun.model.problem import InvalidScenarios, Problem
    from mockrun.model.result import (
        Doubt,
        Failure,
        IsolationReport,
        RunResult,
        ScenarioResult,
        StepResult,
        Violation,
    )
    from mockrun.model.scenario import Scenario, Settings

__all__ = [
    "Doubt",
    "DoubtWarning",
    "Failure",
    "Finished",
    "InvalidScenarios",
    "IsolationReport",
    "Problem",
    "RunResult",
    "Scenario",
    "ScenarioResult",
    "Session",
    "Settings",
    "StepFailed",
    "StepResult",
    "Violation",
    "get_mock_bin",
    "load_scenarios",
    "parse_scenarios",
    "run_scenarios",
]

if not TYPE_CHECKING:
    # In the order of search. The engine has a StepFailed of its own, which is not the public one.
    _MODULES = (
        *("mock_bin", "api.results", "model.problem", "model.result", "model.scenario"),
        *("api.scenarios", "api.session"),
    )

    def __getattr__(name: str) -> object:
        """Import each name when it is first used."""
        if name in __all__:
            for module in _MODULES:
                if found := getattr(import_module(f"mockrun.{module}"), name, None):
                    return found
        raise AttributeError(f"module 'mockrun' has no attribute {name!r}")
