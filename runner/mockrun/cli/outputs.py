"""Where a run's reports go. One that cannot be written costs none of the others."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from mockrun.cli.report_files import is_stream, report_files, write_report
from mockrun.model.problem import Location, Problem
from mockrun.model.result import RunResult, ScenarioResult
from mockrun.model.scenario import Scenario
from mockrun.pool.pool import RunListener
from mockrun.report.console import ConsoleReport, Printer, standard_output
from mockrun.report.lines import safe, warning_lines
from mockrun.report.rerun import rerun_options

_MODULES = {"json": "as_json", "compact": "compact", "junit": "junit", "html": "page", "tap": "tap"}


def _render(format_name: str, run: RunResult) -> str:
    return str(import_module(f"mockrun.report.{_MODULES[format_name]}").render(run))


class Outputs:
    def __init__(self, options: argparse.Namespace, scenarios: Sequence[Scenario] = ()) -> None:
        self._format = options.format
        self._files = report_files(options)
        self._printer = standard_output()
        self._console: ConsoleReport | None = None
        if self._format == "pretty":
            rerun = rerun_options(
                dict(options.var), options.isolation, scenarios, options.strict, options.timeout
            )
            verbosity = options.verbose - options.quiet
            self._console = ConsoleReport(
                self._printer, verbosity, rerun, not options.debug, options.update
            )
        self.listener = self._console or RunListener()

    def stop_progress(self) -> None:
        if self._console:
            self._console.stop_progress()

    def listing(self, scenarios: list[Scenario], warnings: list[Problem]) -> int:
        if self._format in ("json", "compact"):
            from mockrun.report.as_json import listing

            self._printer.text(listing(scenarios, warnings))
        else:
            for scenario in scenarios:
                tags = "".join(f"  #{tag}" for tag in scenario.tags)
                place = safe(f"  {scenario.location}{tags}")
                self._printer.lines([[(safe(scenario.name), ""), (place, "dim")]])
            for warning in warnings:
                Printer(sys.stderr).lines(warning_lines(warning))
        return 4 if self._printer.fault else 0

    def finish(self, run: RunResult) -> RunResult:
        """A failure to report is added to the run, and to each report that can still be written."""
        run = self._write_files(run)
        if self._console:
            self._console.close(run)
        else:
            self._printer.text(_render(self._format, run))
        if os.environ.get("GITHUB_ACTIONS") == "true":
            self._tell_github(run)
        if self._printer.fault:
            run = self._write_files(self._with_error(run, "standard output", self._printer.fault))
        return run

    def _write_files(self, run: RunResult) -> RunResult:
        # What went into a stream cannot be taken back, so streams come last, and only once.
        for name, path in sorted(self._files.items(), key=lambda item: is_stream(item[1])):
            if is_stream(path):
                del self._files[name]
            try:
                write_report(path, _render(name, run))
            except BrokenPipeError:
                pass  # Its reader has seen enough.
            except OSError as error:
                self._files.pop(name, None)
                return self._write_files(self._with_error(run, path, error))
        return run

    def _with_error(self, run: RunResult, path: str, error: OSError) -> RunResult:
        message = f"The report could not be written to {path}: {error.strerror}."
        hint = "Choose a place that can be written, and has room."
        problem = Problem(Location(path), message, hint)
        result = ScenarioResult.of_problem(problem, "error")
        if self._console and not self._printer.error:
            self._console.finished(result)
        else:
            Printer(sys.stderr).text(f"mockrun: {message}\n")
        return run._replace(scenarios=(*run.scenarios, result))

    def _tell_github(self, run: RunResult) -> None:
        from mockrun.report import github

        # The runner reads commands from both streams, so JSON and TAP can stay clean.
        printer = self._printer if self._console else Printer(sys.stderr)
        printer.text("".join(github.annotations(run, os.environ.get("GITHUB_WORKSPACE"))))
        if path := os.environ.get("GITHUB_STEP_SUMMARY"):
            try:
                with open(path, "a", encoding="utf-8", errors="backslashreplace") as summary:
                    summary.write(github.job_summary(run))
            except OSError as error:
                message = f"mockrun: The job summary could not be written: {error.strerror}.\n"
                Printer(sys.stderr).text(message)
