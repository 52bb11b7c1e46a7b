"""`mockrun explore`."""

import argparse
import dataclasses
import os
import shutil
import sys

from mockrun.authoring.by_hand import Visit, by_hand
from mockrun.authoring.listener import HOW_TO_LEAVE
from mockrun.authoring.opening import opening
from mockrun.cli.arguments import Parser, add_isolation, add_variables
from mockrun.loading.building import Overrides
from mockrun.loading.loader import Loader
from mockrun.model.problem import BadValue
from mockrun.model.scenario import Scenario, Settings
from mockrun.pool.selection import Selection
from mockrun.report.console import Printer
from mockrun.report.lines import LABELS, notes, safe

_MOST_FILES_SHOWN = 100


def add_options(parser: Parser) -> None:
    parser.usage = "%(prog)s [OPTION...] [SCENARIO] [-- COMMAND...]"
    parser.takes_program = True
    parser.add_argument(
        "scenario", nargs="?", metavar="SCENARIO", help="take its files, environment and grants"
    )
    parser.add_argument(
        "-k",
        default="",
        metavar="TEXT",
        help="of several in the file, the first whose name holds this",
    )
    add_variables(parser)
    add_isolation(parser)


def main(options: argparse.Namespace) -> int:
    printer, overrides = Printer(sys.stderr), Overrides(dict(options.var))
    command = options.program or ["bash" if shutil.which("bash") else "sh"]
    if options.scenario:
        scenario = _chosen(options.scenario, options.k, overrides)
        words = opening(command, scenario.here, copies=False).words
    else:
        start = opening(command, os.curdir)
        scenario, words = start.empty_scenario("<explore>", os.curdir, overrides), start.words
    if os.isatty(0):
        printer.lines(
            [[(f"mockrun: {safe(command[0])} starts in a scratch root. {HOW_TO_LEAVE}", "dim")]]
        )
    visit = by_hand(
        scenario, Settings(root=options.root, keep=options.keep, isolation=options.isolation), words
    )
    if visit.exit or visit.changes or visit.result.ok:
        _print_changes(printer, visit.changes)
    print_outcome(printer, visit)
    return visit.exit_code


def _chosen(path: str, keyword: str, overrides: Overrides) -> Scenario:
    if not os.path.isfile(path):
        hint = f"To start a program, put -- before it:  mockrun explore -- {path}"
        raise BadValue(f"There is no scenario file {path}.", hint)
    scenarios = Loader(overrides).paths([path]).valid()
    if chosen := Selection([keyword]).of(scenarios):
        return dataclasses.replace(chosen[0], requires=())
    names = ", ".join(each.name for each in scenarios[:10])
    raise BadValue(
        f"{path} holds no such scenario.",
        f"It has: {names}" if names else "Name a scenario's own file.",
    )


def _print_changes(printer: Printer, changes: list[tuple[str, str]]) -> None:
    printer.lines([[("Files written:" if changes else "No files were written.", "bold")]])
    for verb, path in changes[:_MOST_FILES_SHOWN]:
        printer.lines([[(f"  {verb}  ", "dim"), (safe(path), "")]])
    if more := len(changes[_MOST_FILES_SHOWN:]):
        printer.text(f"  and {more:,} more. To look at them all, use --keep.\n")


def print_outcome(printer: Printer, visit: Visit) -> None:
    """All but the screen, which the person has just seen."""
    result = visit.result
    if result.failure and (result.status == "unsafe" or not visit.stopped_by):
        first, *rest = result.failure.message.split("\n")
        place = (
            f"{result.failure.location}: "
            if result.failure.line > 1 and not result.isolation.violations
            else ""
        )
        printer.lines([[LABELS[result.status], (f"  {safe(place + first)}", "")]])
        for line in (*rest, *result.failure.hint.splitlines()):
            printer.text(f"  {safe(line)}\n")
        for seen in result.isolation.violations:
            if seen.path not in result.failure.message:
                printer.text(
                    safe(f"  Also blocked: {seen.process} tried to {seen.action} {seen.path}")
                    + "\n"
                )
    denials = [
        f"Note: {denial}" for denial in result.isolation.denials if denial not in result.notes
    ]
    for note in (*notes(result, verbose=False), *denials[:10]):
        printer.lines([[(safe(note), "dim")]])
