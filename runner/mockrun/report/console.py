"""The report for people: live and in colour on a terminal, plain lines in a log."""

import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, TextIO

from mockrun.model.result import RunResult, ScenarioResult
from mockrun.pool.pool import RunListener
from mockrun.report.lines import Line, plain, safe, scenario_lines, summary_line

if TYPE_CHECKING:
    from rich.console import Console
    from rich.status import Status

_PLAIN_BOXES = str.maketrans("─│╭╮╰╯…", "-|++++~")


class Printer:
    """A reader that has gone away is no reason to stop half way: the error is kept for the end."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream
        self.error: OSError | None = OSError(0, "it is closed") if stream is None else None
        self.is_terminal = (
            stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"
        )
        self._console: Console | None = None
        if stream and (self.is_terminal or os.environ.get("FORCE_COLOR", "0") not in ("", "0")):
            from rich import (
                console,  # only now: it takes longer to import than a short scenario takes to run
            )

            self._console = console.Console(file=stream, highlight=False, markup=False, emoji=False)

    @property
    def console(self) -> "Console":
        assert self._console
        return self._console

    def lines(self, lines: Iterable[Line]) -> None:
        if self._console is None:
            return self.text(plain(lines) + "\n")
        from rich.text import Text

        try:
            self._console.print(
                Text("\n").join(Text.assemble(*line) for line in lines), soft_wrap=True
            )
        except (OSError, SystemExit) as error:  # rich exits on a broken pipe
            self.error = self.error or (
                error if isinstance(error, OSError) else OSError(0, "Broken pipe")
            )
        return None

    def text(self, text: str) -> None:
        if self._stream is None or self.error:
            return
        if not text.isascii() and "utf" not in (self._stream.encoding or "utf").lower():
            text = text.translate(_PLAIN_BOXES)
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            self.error = error


def standard_output() -> Printer:
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")
    return Printer(sys.stdout)


class ConsoleReport(RunListener):
    def __init__(self, printer: Printer, verbosity: int, rerun_options: str = "") -> None:
        self._printer, self._verbosity, self._rerun_options = printer, verbosity, rerun_options
        self._progress: Status | None = None

    def running(self, names: list[str], done: int, total: int) -> None:
        if not self._printer.is_terminal or self._printer.error:
            return
        from rich.text import Text

        text = Text.assemble(
            (f"{done}/{total}  ", "bold"),
            (safe(", ".join(names)), "dim"),
            no_wrap=True,
            overflow="ellipsis",
        )
        text.truncate(max(self._printer.console.width - 4, 10), overflow="ellipsis")
        if self._progress is None:
            self._progress = self._printer.console.status(text)
            self._progress.start()
        self._progress.status = text
        self._progress.renderable.update(text=text)

    def finished(self, result: ScenarioResult) -> None:
        if self._verbosity >= 0 or not result.ok or result.status == "flaky":
            self._printer.lines(scenario_lines(result, self._verbosity > 0, self._rerun_options))

    def stop_progress(self) -> None:
        if self._progress:
            progress, self._progress = self._progress, None
            try:
                progress.stop()
            except OSError as error:
                self._printer.error = error

    def close(self, run: RunResult) -> None:
        ends_in_a_gap = not run.scenarios or not run.scenarios[-1].ok or self._verbosity < 0
        self._printer.lines([summary_line(run)] if ends_in_a_gap else [[], summary_line(run)])
