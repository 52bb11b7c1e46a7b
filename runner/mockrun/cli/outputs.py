"""Where a run's reports go. One that cannot be written costs none of the others."""

import argparse
import json
import os
import sys
from importlib import import_module

from mockrun.model.problem import Location, Problem
from mockrun.model.result import RunResult, ScenarioResult
from mockrun.model.scenario import Scenario
from mockrun.pool.pool import RunListener
from mockrun.report.console import ConsoleReport, Printer, standard_output
from mockrun.report.lines import rerun_options, safe

_MODULES = {"json": "as_json", "junit": "junit", "html": "page", "tap": "tap"}


def _render(format_name: str, run: RunResult) -> str:
    return str(import_module(f"mockrun.report.{_MODULES[format_name]}").render(run))


class Outputs:
    def __init__(self, options: argparse.Namespace) -> None:
        self._format = options.format
        self._files = {
            name: path for name in ("json", "junit", "html") if (path := getattr(options, name))
        }
        self._printer = standard_output()
        verbosity = options.verbose - options.quiet
        rerun = rerun_options(dict(options.var), options.isolation)
        self._console = (
            ConsoleReport(self._printer, verbosity, rerun) if self._format == "pretty" else None
        )
        self.listener = self._console or RunListener()

    def stop_progress(self) -> None:
        if self._console:
            self._console.stop_progress()

    def listing(self, scenarios: list[Scenario]) -> int:
        if self._format == "json":
            rows = [
                {
                    "name": each.name,
                    "file": each.file,
                    "line": each.location.line,
                    "tags": each.tags,
                }
                for each in scenarios
            ]
            self._printer.text(json.dumps({"version": 1, "scenarios": rows}, indent=2) + "\n")
        else:
            for each in scenarios:
                tags = "".join(f"  #{tag}" for tag in each.tags)
                self._printer.lines(
                    [[(safe(each.name), ""), (safe(f"  {each.location}{tags}"), "dim")]]
                )
        return (
            4 if self._printer.error and not isinstance(self._printer.error, BrokenPipeError) else 0
        )

    def finish(self, run: RunResult) -> int:
        """Return the exit code. A failure to report is part of every report that can still be written."""
        files = dict(self._files)
        while failed := self._write_files(files, run):
            run = self._with_error(run, files.pop(failed[0]), failed[1])
        if self._console:
            self._console.close(run)
        else:
            self._printer.text(_render(self._format, run))
        if os.environ.get("GITHUB_ACTIONS") == "true":
            self._tell_github(run)
        if self._printer.error:
            run = self._with_error(run, "standard output", self._printer.error)
            self._write_files(files, run)
        return run.exit_code

    def _write_files(self, files: dict[str, str], run: RunResult) -> tuple[str, OSError] | None:
        for name, path in files.items():
            try:
                os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
                with open(path, "w", encoding="utf-8", errors="backslashreplace") as file:
                    file.write(_render(name, run))
            except OSError as error:
                return name, error
        return None

    def _with_error(self, run: RunResult, path: str, error: OSError) -> RunResult:
        message = f"The report could not be written to {path}: {error.strerror}."
        result = ScenarioResult.of_problem(
            Problem(Location(path), message, "Choose a place that can be written."), "error"
        )
        if self._console and not self._printer.error:
            self._console.finished(result)
        else:
            Printer(sys.stderr).text(f"mockrun: {message}\n")
        return RunResult((*run.scenarios, result), run.duration_ms, run.interrupted_by)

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
                Printer(sys.stderr).text(
                    f"mockrun: The job summary could not be written: {error.strerror}.\n"
                )
