"""Test terminal programs from YAML, in a real terminal, without touching your data."""

from importlib import import_module

__version__ = "0.2.0"

TYPE_CHECKING = False  # the mock starts through this module, and must start fast
if TYPE_CHECKING:
    from mockrun.api import load_scenarios, parse_scenarios, run_scenarios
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
    "Failure",
    "InvalidScenarios",
    "IsolationReport",
    "Problem",
    "RunResult",
    "Scenario",
    "ScenarioResult",
    "Settings",
    "StepResult",
    "Violation",
    "get_mock_bin",
    "load_scenarios",
    "parse_scenarios",
    "run_scenarios",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Import each name when it is first used."""
        if name in __all__:
            for module in ("mock_bin", "model.problem", "model.result", "model.scenario", "api"):
                if found := getattr(import_module(f"mockrun.{module}"), name, None):
                    return found
        raise AttributeError(f"module 'mockrun' has no attribute {name!r}")
