"""The report for people: live and in colour on a terminal, plain lines in a log."""

import os
import sys
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TextIO

from mockrun.checks import rewording
from mockrun.model.problem import Problem
from mockrun.model.result import RunResult, ScenarioResult
from mockrun.pool.pool import RunListener
from mockrun.report.ci_commands import escape_positions, for_a_log
from mockrun.report.lines import (
    Line,
    grants,
    heading,
    needs_a_look,
    place,
    plain,
    safe,
    scenario_lines,
    summary_line,
    title,
    warning_lines,
)
from mockrun.report.rerun import review_command

if TYPE_CHECKING:
    from rich.console import Console
    from rich.live import Live

_PLAIN_BOXES = str.maketrans("─│╭╮╰╯…", "-|++++~")


class Printer:
    """A reader that has gone is no reason to stop half way: the error is kept for the end."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream
        self._console: Console | None = None
        self.error: OSError | None = None
        self.is_terminal = False
        if stream is None:
            self.error = OSError(0, "it is closed")
            return
        self.is_terminal = stream.isatty() and os.environ.get("TERM") != "dumb"
        if self.is_terminal or os.environ.get("FORCE_COLOR", "0") not in ("", "0"):
            # Importing rich takes longer than a short scenario, so a log does without it.
            from rich import console

            self._console = console.Console(file=stream, highlight=False, markup=False, emoji=False)

    @property
    def fault(self) -> OSError | None:
        """The error, unless it is only that the reader has seen enough, as `head` does."""
        if isinstance(self.error, BrokenPipeError):
            return None
        return self.error

    @property
    def console(self) -> "Console":
        assert self._console
        return self._console

    def lines(self, lines: Iterable[Line]) -> None:
        """For anything that may hold a program's output."""
        if self._console is None:
            self.text(for_a_log(plain(lines)) + "\n")
            return
        from rich.text import Text

        text = Text("\n").join(Text.assemble(*line) for line in lines)
        text = Text("\\").join(text.divide(escape_positions(text.plain)))
        try:
            self._console.print(text, soft_wrap=True)
        except OSError as error:
            self.error = self.error or error
        except SystemExit:  # That is how rich takes a broken pipe.
            self.error = self.error or BrokenPipeError()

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


def print_problems(printer: Printer, problems: Iterable[Problem]) -> None:
    for problem in problems:
        printer.lines(scenario_lines(ScenarioResult.of_problem(problem)))


class ConsoleReport(RunListener):
    def __init__(
        self,
        printer: Printer,
        verbosity: int,
        rerun_options: str = "",
        progress: bool = True,
        is_updating: bool = False,
    ) -> None:
        self._printer = printer
        self._verbosity = verbosity
        self._rerun_options = rerun_options
        self._shows_progress = progress and printer.is_terminal
        self._progress: Live | None = None
        self._grants_shown: set[str] = set()
        self._is_after_a_gap = True
        self._is_updating = is_updating
        self._by_cause: dict[Hashable, list[ScenarioResult]] = {}

    def running(self, names: list[str], done: int, total: int) -> None:
        if not self._shows_progress or self._printer.error:
            return
        from rich.live import Live
        from rich.spinner import Spinner
        from rich.text import Text

        text = Text.assemble(
            (f"{done}/{total}  ", "bold"),
            (safe(", ".join(names)), "dim"),
            no_wrap=True,
            overflow="ellipsis",
        )
        text.truncate(max(self._printer.console.width - 4, 10), overflow="ellipsis")
        if self._progress is None:
            self._spinner = Spinner("dots", text, style="status.spinner")
            self._progress = Live(
                self._spinner,
                console=self._printer.console,
                transient=True,
                refresh_per_second=12.5,
            )
            # Drawn at once. If its thread drew it first, a result could be printed right behind it.
            self._progress.start(refresh=True)
        self._spinner.update(text=text)

    def finished(self, result: ScenarioResult) -> None:
        if self._verbosity < 0 and not needs_a_look(result):
            return
        verbose = self._verbosity > 0
        if not verbose and (cause := _cause_of(result)):
            self._by_cause.setdefault(cause, []).append(result)
            if len(self._by_cause[cause]) > 1:
                return  # it is listed at the end
        # A project's grants are every scenario's. Only a failure is worth saying them again.
        seen = self._grants_shown if result.ok and not verbose else set()
        lines = list(scenario_lines(result, verbose, self._rerun_options, without=seen))
        self._printer.lines(lines)
        self._grants_shown.update(grants(result))
        self._is_after_a_gap = not lines[-1]

    def stop_progress(self) -> None:
        progress = self._progress
        self._progress = None
        if progress:
            try:
                progress.stop()
            except OSError as error:
                self._printer.error = error

    def list_repeats(self) -> None:
        """The failures that were held back, since one of the same cause had been shown."""
        for results in self._by_cause.values():
            if len(results) > 1:
                gap: list[Line] = [] if self._is_after_a_gap else [[]]
                self._printer.lines([*gap, *_same_cause_lines(results, self._grants_shown)])
                self._is_after_a_gap = True

    def close(self, run: RunResult) -> None:
        self.list_repeats()
        lines: list[Line] = []
        if not self._is_after_a_gap:
            lines.append([])
        lines += _review_lines(run.scenarios, self._rerun_options, self._is_updating)
        for warning in run.warnings:
            lines += [*warning_lines(warning), []]
        self._printer.lines([*lines, summary_line(run)])


def _cause_of(result: ScenarioResult) -> Hashable | None:
    """Equal for two failures if the second would tell a person nothing new."""
    failure = result.failure
    if result.status != "failed" or failure is None:
        return None
    if failure.rewording and not failure.wants_update:
        return rewording.words_changed(*failure.rewording)
    return failure.message, failure.detail, failure.diff, failure.screen


def _same_cause_lines(
    results: Sequence[ScenarioResult], without: Collection[str]
) -> Iterator[Line]:
    """The first has been reported in full. `without` holds the remarks that were shown there."""
    first, *others = results
    assert first.failure
    words = f"{len(others)} more failed for the same cause as {title(first)} ({place(first)}):"
    yield [(safe(words), "bold")]
    yield [("  " + safe(first.failure.message.partition("\n")[0]), "")]
    for result in others:
        yield heading(result)
        _, *remarks = scenario_lines(result._replace(failure=None), without=without)
        yield from remarks
    yield []


def _review_lines(
    results: Sequence[ScenarioResult], options: str, is_updating: bool
) -> Iterator[Line]:
    near = [each for each in results if _may_be_settled(each)]
    if not near:
        return
    if is_updating:
        yield [("--update writes only snapshots. It does not change the text of a check.", "")]
    command = review_command([each.file for each in near], options)
    yield [("If the wording has changed on purpose: ", ""), (safe(command), "bold")]
    yield []


def _may_be_settled(result: ScenarioResult) -> bool:
    is_a_file = not result.file.startswith("<")
    return bool(
        result.status == "failed" and is_a_file and result.failure and result.failure.rewording
    )
