"""`mockrun falsify`."""

import argparse
import contextlib

from mockrun.cli.arguments import Parser, add_paths, add_replaying
from mockrun.cli.choosing import choose
from mockrun.cli.running import settings_from, stopping_on_signals
from mockrun.falsify.falsify import falsify
from mockrun.falsify.findings import Findings, ScenarioFindings, findings_data, findings_lines
from mockrun.model.result import ScenarioResult
from mockrun.pool.pool import Pool, RunListener, Stop
from mockrun.report.as_json import dumps, warning_data
from mockrun.report.console import ConsoleReport, Printer, print_problems, standard_output
from mockrun.report.lines import warning_lines


class ReplayProgress(RunListener):
    """Only the line that moves. A replay's own result means nothing to the person."""

    def __init__(self, printer: Printer, is_shown: bool = True) -> None:
        self._report = ConsoleReport(printer, verbosity=0, progress=is_shown)

    def running(self, names: list[str], done: int, total: int) -> None:
        self._report.running([f"replaying {name}" for name in dict.fromkeys(names)], done, total)

    def close(self) -> None:
        self._report.stop_progress()


def add_options(parser: Parser) -> None:
    add_paths(parser)
    add_replaying(parser, "replays")


def main(options: argparse.Namespace) -> int:
    printer = standard_output()
    choice = choose(options)
    if choice.problems:
        invalid = [ScenarioResult.of_problem(problem) for problem in choice.problems]
        findings = Findings(tuple(ScenarioFindings(each, was_tried=False) for each in invalid))
    else:
        with (
            contextlib.closing(Stop()) as stop,
            Pool(options.isolation, adopts_orphans=True, keeps_setups=True) as pool,
            stopping_on_signals(stop),
            contextlib.closing(ReplayProgress(printer, options.format == "pretty")) as progress,
        ):
            findings = falsify(pool, choice.scenarios, settings_from(options), stop, progress)
    if options.format == "json":
        warnings = [warning_data(warning) for warning in choice.warnings]
        printer.text(dumps(findings_data(findings) | {"warnings": warnings}))
    elif choice.problems:
        print_problems(printer, choice.problems)
    else:
        for warning in choice.warnings:
            printer.lines([*warning_lines(warning), []])
        printer.lines(findings_lines(findings))
    return findings.exit_code
