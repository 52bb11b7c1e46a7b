"""`mockrun explore`."""

import argparse
import os
import shutil
import sys
from collections.abc import Iterator

from mockrun.by_hand.listener import HOW_TO_LEAVE
from mockrun.by_hand.opening import opening
from mockrun.by_hand.visit import Visit, by_hand
from mockrun.cli.arguments import Parser, add_isolation, add_variables
from mockrun.loading.building import Overrides
from mockrun.loading.loader import Loader
from mockrun.model.problem import BadValue
from mockrun.model.result import Failure, ScenarioResult
from mockrun.model.scenario import Scenario, Settings
from mockrun.model.variables import escape_references
from mockrun.pool.selection import Selection
from mockrun.report.console import Printer
from mockrun.report.lines import LABELS, Line, notes, safe

PROJECT_VARIABLE = "MOCKRUN_PROJECT"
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
    printer = Printer(sys.stderr)
    overrides = Overrides(dict(options.var))
    command = options.program or ["bash" if shutil.which("bash") else "sh"]
    if options.scenario:
        scenario = _chosen(options.scenario, options.k, overrides)
        start = opening(command, scenario.here, copies=False)
    else:
        start = opening(command, os.curdir)
        scenario = start.empty_scenario("<explore>", os.curdir, overrides)
    environment = {PROJECT_VARIABLE: escape_references(scenario.project), **scenario.env}
    scenario = scenario._replace(env=environment)
    if os.isatty(0) or not options.program:
        first = f"mockrun: {safe(command[0])} starts in a scratch root. {HOW_TO_LEAVE}"
        second = f"Your project is in ${PROJECT_VARIABLE}: {safe(scenario.project)}"
        printer.lines([[(first, "dim")], [(second, "dim")]])
    settings = Settings(root=options.root, keep=options.keep, isolation=options.isolation)
    visit = by_hand(scenario, settings, start.words)
    if visit.exit or visit.changes or visit.result.status == "passed":
        _print_changes(printer, visit.changes)
    print_outcome(printer, visit)
    return visit.exit_code


def _chosen(path: str, keyword: str, overrides: Overrides) -> Scenario:
    if not os.path.isfile(path):
        hint = f"To start a program, put -- before it:  mockrun explore -- {path}"
        raise BadValue(f"There is no scenario file {path}.", hint)
    scenarios = Loader(overrides).paths([path]).valid()
    if chosen := Selection([keyword]).of(scenarios):
        return chosen[0]._replace(requires=())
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
    if result.status == "skipped":
        printer.lines([[LABELS["skipped"], (f"  {safe(result.reason)}", "")]])
    if result.failure and (result.status == "unsafe" or not visit.stopped_by):
        printer.lines(_failure_lines(result, result.failure))
    denials = [f"Note: {each}" for each in result.isolation.denials if each not in result.notes]
    for note in (*notes(result, verbose=False), *denials[:10]):
        printer.lines([[(safe(note), "dim")]])


def _failure_lines(result: ScenarioResult, failure: Failure) -> Iterator[Line]:
    first, *rest = failure.message.split("\n")
    if failure.line > 1 and not result.isolation.violations:
        first = f"{failure.location}: {first}"
    yield [LABELS[result.status], (f"  {safe(first)}", "")]
    rest += failure.hint.splitlines() + failure.detail.splitlines()
    for seen in result.isolation.violations:
        if seen.path not in failure.message:
            rest.append(f"Also blocked: {seen.process} tried to {seen.action} {seen.path}")
    for line in rest:
        yield [(f"  {safe(line)}", "")]
