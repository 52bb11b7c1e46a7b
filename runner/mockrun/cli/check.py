"""`mockrun check`."""

import argparse

from mockrun.cli.arguments import Parser, add_paths, add_variables
from mockrun.cli.choosing import unused
from mockrun.loading.building import Overrides
from mockrun.loading.loader import Loader
from mockrun.model.problem import BadValue
from mockrun.model.result import ScenarioResult
from mockrun.report.console import print_problems, standard_output
from mockrun.report.lines import scenario_lines


def add_options(parser: Parser) -> None:
    add_paths(parser)
    parser.add_argument("--strict", action="store_true", help="exit 2 for warnings too")
    add_variables(parser)


def main(options: argparse.Namespace) -> int:
    printer = standard_output()
    loaded = Loader(Overrides(dict(options.var)), lints=True).paths(options.paths)
    if not loaded.scenarios and not loaded.problems:
        raise BadValue(
            "There is nothing to check.",
            "A file whose name starts with _ is checked where it is included.",
        )
    warnings = [*loaded.warnings, *unused(options.paths, loaded)]
    for warning in warnings:
        heading, *rest = scenario_lines(ScenarioResult.of_problem(warning))
        printer.lines([[("WARNING", "bold yellow"), *heading[1:]], *rest])
    print_problems(printer, loaded.problems)
    counts = {
        "valid scenario": len(loaded.scenarios),
        "problem": len(loaded.problems),
        "warning": len(warnings),
    }
    printer.text(
        ", ".join(f"{count} {word}{'' if count == 1 else 's'}" for word, count in counts.items())
        + ".\n"
    )
    return 2 if loaded.problems or (options.strict and warnings) else 0
