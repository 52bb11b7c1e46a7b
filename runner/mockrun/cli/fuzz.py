"""`mockrun fuzz`."""

import argparse
import contextlib
import math
import os
import shlex
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from mockrun import waits
from mockrun.cli.arguments import (
    Parser,
    add_format,
    add_isolation,
    add_jobs,
    duration,
    whole_number,
)
from mockrun.cli.running import stopping_on_signals
from mockrun.fuzz import findings
from mockrun.fuzz.findings import FoundFault, Report
from mockrun.fuzz.search import FaultSearch, Follower
from mockrun.fuzz.start import starting_draft
from mockrun.live.workspace import Workspace
from mockrun.loading.source import Source, read_source
from mockrun.model.problem import BadValue
from mockrun.model.scenario import Settings
from mockrun.pool.pool import Stop
from mockrun.report.as_json import dumps
from mockrun.report.console import Printer, standard_output
from mockrun.report.lines import Line, counted, failure_lines, safe

if TYPE_CHECKING:
    from rich.status import Status

_WIDEST_STEP = 100


def add_options(parser: Parser) -> None:
    parser.usage = "%(prog)s [OPTION...] [SCENARIO] [-- COMMAND...]"
    parser.takes_program = True
    add = parser.add_argument
    add("scenario", nargs="?", metavar="SCENARIO", help="its steps lead to where the search starts")
    add(
        "--for",
        dest="seconds",
        type=duration,
        default=60.0,
        metavar="DURATION",
        help="how long to search (default: 60s)",
    )
    add("--seed", type=whole_number(0, 999_999_999), metavar="N", help="try the same inputs again")
    add_jobs(parser, "programs at once")
    add("-o", "--output", default="found", metavar="DIR", help="for the findings (default: found)")
    add("--light-watch", action="store_true", help="for a program built with a sanitizer")
    add_format(parser)
    add_isolation(parser, keeps=False)


def main(options: argparse.Namespace) -> int:
    printer = standard_output()
    is_pretty = options.format == "pretty"
    settings = Settings(jobs=options.jobs, root=options.root, isolation=options.isolation)
    workspace = Workspace(settings)
    report = Report.with_seed(options.seed)
    source = _read(options.scenario) if options.scenario else None
    with _folder(options.output), contextlib.closing(Stop()) as stop, stopping_on_signals(stop):
        start = starting_draft(
            workspace, source, options.program, options.output, options.light_watch
        )
        progress = _Progress(report, options, printer if is_pretty else None)
        with contextlib.closing(progress):
            FaultSearch(workspace, start, report, stop, progress).run(options.seconds)
    if is_pretty:
        printer.lines(_summary(report, options.output))
    else:
        printer.text(dumps(report.data()))
    return report.exit_code


def _read(path: str) -> Source:
    if not os.path.isfile(path) or not path.endswith((".yaml", ".yml")):
        hint = f"To start a program, put -- before it:  mockrun fuzz -- {shlex.quote(path)}"
        raise BadValue(f"There is no scenario file {path}.", hint)
    return read_source(path)


@contextlib.contextmanager
def _folder(path: str) -> Iterator[None]:
    """It is made first, since a finding's paths start there. It stays only if it is used."""
    made = []
    missing = os.path.abspath(path)
    while not os.path.lexists(missing):
        made.append(missing)
        missing = os.path.dirname(missing)
    with contextlib.suppress(OSError):
        os.makedirs(path, exist_ok=True)
    try:
        if not os.path.isdir(path) or not os.access(path, os.W_OK):
            raise BadValue(f"Findings cannot be written in {path}.", "Give -o another folder.")
        yield
    finally:
        for folder in made:
            with contextlib.suppress(OSError):
                os.rmdir(folder)


class _Progress(Follower):
    """One line that moves on a terminal. A log gets a line now and then."""

    def __init__(self, report: Report, options: argparse.Namespace, out: Printer | None) -> None:
        self._report = report
        self._folder = options.output
        self._out = out
        self._errors = Printer(sys.stderr)
        self._until = time.monotonic() + options.seconds
        self._log_at = time.monotonic() + waits.PROGRESS_IN_A_LOG
        self._status: Status | None = None

    def running(self, names: list[str], done: int, total: int) -> None:
        now = time.monotonic()
        left = f"{math.ceil(self._until - now)}s left" if now < self._until else "finishing"
        line = f"{_counts(self._report)}, {left}"
        if self._errors.is_terminal:
            if self._status is None:
                self._status = self._errors.console.status(line, refresh_per_second=4)
                self._status.start()
            self._status.update(line)
        elif now >= self._log_at:
            self._log_at = now + waits.PROGRESS_IN_A_LOG
            self._errors.text(line + "\n")

    def found(self, finding: FoundFault) -> FoundFault:
        finding = finding._replace(file=findings.write(finding, self._folder))
        if self._out:
            self.close()
            self._out.lines(_finding_lines(finding))
        return finding

    def close(self) -> None:
        if self._status:
            self._status.stop()
            self._status = None


def _counts(report: Report) -> str:
    screens = counted(report.screens, "distinct screen")
    return (
        f"{counted(report.inputs, 'input')}, {screens}, {counted(len(report.findings), 'finding')}"
    )


def _finding_lines(finding: FoundFault) -> Iterator[Line]:
    yield [(finding.kind.upper(), "bold red"), (f"  {safe(finding.name)}", "bold")]
    for line in "".join(finding.steps[:-1]).splitlines():
        yield [(f"  {safe(line[:_WIDEST_STEP])}{'…' * (len(line) > _WIDEST_STEP)}", "")]
    yield [(f"  Written to {safe(finding.file)}", "dim")]
    yield []


def _summary(report: Report, folder: str) -> Iterator[Line]:
    if report.obstacle:
        failure = report.obstacle.failure
        yield [("The search could not start.", "bold red")]
        yield from failure_lines(failure) if failure else [[(safe(report.obstacle.reason), "")]]
        if not report.inputs:
            return
    for note in report.notes:
        first, *rest = note.split("\n")
        yield [(f"Note: {safe(first)}", "yellow")]
        yield from ([(f"  {safe(line)}", "")] for line in rest)
    how = "Interrupted after" if report.stopped_by else "In"
    style = "bold red" if report.findings else "bold green"
    yield [
        (f"{how} {report.seconds:.0f}s: {_counts(report)}.", style),
        (f" Seed {report.seed}.", ""),
    ]
    if report.findings:
        yield [(f"To see each fail, run:  mockrun {safe(shlex.quote(folder))}", "")]
