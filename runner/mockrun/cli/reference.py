"""`mockrun steps` and `mockrun schema`."""

import argparse
import shutil

from mockrun.authoring import reference
from mockrun.loading.schemas import schema_text
from mockrun.model.problem import BadValue
from mockrun.report.console import standard_output


def main(options: argparse.Namespace) -> int:
    printer = standard_output()
    printer.text(schema_text(options.name) if options.command == "schema" else _steps(options))
    if printer.error and not isinstance(printer.error, BrokenPipeError):
        raise printer.error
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
