"""`mockrun init`."""

import argparse
import os
import shlex

from mockrun.cli.arguments import Parser
from mockrun.loading.discovery import find_project
from mockrun.loading.schemas import schema_text
from mockrun.model.problem import BadValue
from mockrun.report.console import standard_output
from mockrun.report.lines import safe
from mockrun.whole_file import write_whole

_EXAMPLE = """\
# yaml-language-server: $schema=scenario.schema.json
# The line above lets your editor complete and check this file.
# A line that starts with # is a comment. "mockrun steps" lists all that a step can do.

name: The mock repeats what is typed

steps:
  # Start a program in a new terminal. "mock" comes with mockrun: put your own program here.
  - spawn: mock echo

  # Type a line, and press Enter.
  - write_line: Hello, world

  # Wait until the program prints this. If it does not within 10 seconds, the scenario fails.
  - expect: Hello, world

  # Prove that the program keeps away from your own files.
  - verify_isolation

  # End the program, and all that it has started.
  - kill
"""
_DEFAULTS = """\
# This file marks the project's folder, ${project}, and holds the defaults of its scenarios.
# timeout: 10s
# size: 80x24
# env: {NO_COLOR: "1"}
"""


def add_options(parser: Parser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        default=".",
        metavar="DIR",
        help="the project's folder (default: the current one)",
    )


def main(options: argparse.Namespace) -> int:
    printer = standard_output()
    folder = options.folder
    scenarios = os.path.normpath(os.path.join(folder, "scenarios"))
    try:
        os.makedirs(scenarios, exist_ok=True)
    except OSError as error:
        raise BadValue(
            f"The folder {scenarios} cannot be made: {error.strerror}.", "Choose another place."
        ) from error
    files = {
        os.path.join(scenarios, "example.yaml"): _EXAMPLE,
        os.path.join(scenarios, "scenario.schema.json"): schema_text(),
    }
    here = os.path.abspath(scenarios)
    if find_project(here) == (here, None):  # else ./program would be looked for among the scenarios
        files[os.path.normpath(os.path.join(folder, "mockrun.yaml"))] = _DEFAULTS
    for path, text in files.items():
        try:
            write_whole(path, text.encode(), replace=False)
            printer.text(f"Wrote {safe(path)}\n")
        except FileExistsError:
            printer.text(f"Kept {safe(path)}, which exists already\n")
    printer.text(f"Run it with:  mockrun {safe(shlex.quote(scenarios))}\n")
    return 0
