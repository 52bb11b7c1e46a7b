"""`mockrun check`."""

import argparse

from mockrun.cli.arguments import Parser, add_format, add_paths, add_variables
from mockrun.cli.choosing import unused
from mockrun.loading.building import Overrides
from mockrun.loading.loader import Loaded, Loader
from mockrun.model.problem import BadValue, Problem
from mockrun.model.result import ScenarioResult
from mockrun.pool.selection import COMMAND_LINE
from mockrun.report.as_json import check_data, dumps
from mockrun.report.console import Printer, print_problems, standard_output
from mockrun.report.lines import counted, scenario_lines

_NOTHING = Problem(
    COMMAND_LINE,
    "There is nothing to check.",
    "A file whose name starts with _ is checked where it is included.",
)


def add_options(parser: Parser) -> None:
    add_paths(parser)
    parser.add_argument("--strict", action="store_true", help="exit 2 for warnings too")
    add_format(parser)
    add_variables(parser)


def main(options: argparse.Namespace) -> int:
    printer = standard_output()
    loaded = Loader(Overrides(dict(options.var)), lints=True).paths(options.paths)
    if not loaded.scenarios and not loaded.problems:
        if options.format == "pretty":
            raise BadValue(_NOTHING.message, _NOTHING.hint)
        loaded = loaded._replace(problems=[_NOTHING])
    loaded = loaded._replace(warnings=[*loaded.warnings, *unused(options.paths, loaded)])
    exit_code = 0
    if loaded.problems or (options.strict and loaded.warnings):
        exit_code = 2
    if options.format == "json":
        printer.text(dumps({"version": 1, "exit_code": exit_code, **check_data(loaded)}))
    else:
        _print_text(printer, loaded)
    return exit_code


def _print_text(printer: Printer, loaded: Loaded) -> None:
    for warning in loaded.warnings:
        heading, *rest = scenario_lines(ScenarioResult.of_problem(warning))
        printer.lines([[("WARNING", "bold yellow"), *heading[1:]], *rest])
    print_problems(printer, loaded.problems)
    counts = (
        counted(len(loaded.scenarios), "valid scenario"),
        counted(len(loaded.problems), "problem"),
        counted(len(loaded.warnings), "warning"),
    )
    printer.text(", ".join(counts) + ".\n")
