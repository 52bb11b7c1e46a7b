"""`mockrun steps` and `mockrun schema`."""

import argparse
import shutil

from mockrun.cli.arguments import Parser
from mockrun.loading import reference
from mockrun.loading.schemas import schema_text
from mockrun.model.problem import BadValue
from mockrun.report.console import standard_output


def add_options(parser: Parser) -> None:
    if parser.command == "schema":
        parser.add_argument("name", nargs="?", choices=("scenario", "report"), default="scenario")
    else:
        parser.add_argument("name", nargs="?", metavar="STEP", help="a step to explain in full")
        parser.add_argument(
            "--markdown", action="store_true", help="print the whole reference page"
        )


def main(options: argparse.Namespace) -> int:
    printer = standard_output()
    printer.text(schema_text(options.name) if options.command == "schema" else _steps(options))
    if printer.fault:
        raise printer.fault
    return 0


def _steps(options: argparse.Namespace) -> str:
    width = min(shutil.get_terminal_size((100, 24)).columns, 120)
    if options.markdown and options.name is not None:
        raise BadValue(
            "--markdown prints the whole page.", "Leave out either the option or the step's name."
        )
    if options.markdown:
        return reference.markdown()
    if options.name is not None:
        return reference.explanation(options.name, width)
    return (
        reference.overview(width)
        + '\n"mockrun steps NAME" explains a step, or a key such as "files".\n'
    )
