"""`mockrun check`."""

import argparse
from collections.abc import Iterable
from typing import TextIO

from mockrun.loading.building import Overrides
from mockrun.loading.loader import Loader
from mockrun.model.problem import BadValue, Problem
from mockrun.model.result import ScenarioResult
from mockrun.report.console import Printer, standard_output
from mockrun.report.lines import scenario_lines


def main(options: argparse.Namespace) -> int:
    printer = standard_output()
    loaded = Loader(Overrides(dict(options.var)), lints=True).paths(options.paths)
    if not loaded.scenarios and not loaded.problems:
        raise BadValue(
            "There is nothing to check.",
            "A file whose name starts with _ is checked where it is included.",
        )
    for warning in loaded.warnings:
        heading, *rest = scenario_lines(ScenarioResult.of_problem(warning))
        printer.lines([[("WARNING", "bold yellow"), *heading[1:]], *rest])
    _print(printer, loaded.problems)
    counts = {
        "valid scenario": len(loaded.scenarios),
        "problem": len(loaded.problems),
        "warning": len(loaded.warnings),
    }
    printer.text(
        ", ".join(f"{count} {word}{'' if count == 1 else 's'}" for word, count in counts.items())
        + ".\n"
    )
    return 2 if loaded.problems or (options.strict and loaded.warnings) else 0


def print_problems(problems: Iterable[Problem], stream: TextIO) -> None:
    _print(Printer(stream), problems)


def _print(printer: Printer, problems: Iterable[Problem]) -> None:
    for problem in problems:
        printer.lines(scenario_lines(ScenarioResult.of_problem(problem)))
