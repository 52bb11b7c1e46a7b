"""A report's text as lines of styled pieces. The console colours them; other formats do not.

Whatever comes from a program or a file is only ever a piece's text, never markup, and has its
control characters spelt out.
"""

import os
from collections.abc import Collection, Iterable, Iterator

from mockrun.loading.discovery import PROJECT_FILES
from mockrun.model.frame import Frame
from mockrun.model.problem import Location, Problem
from mockrun.model.quoting import visible
from mockrun.model.result import (
    Doubt,
    Failure,
    IsolationReport,
    RunResult,
    ScenarioResult,
    Status,
    StepResult,
)
from mockrun.report import comparison_lines
from mockrun.report.rerun import rerun_command
from mockrun.vt import painting

Piece = tuple[str, str]  # Its text, and a style in rich's words.
Line = list[Piece]

LABELS: dict[Status, Piece] = {
    "passed": ("PASS", "bold green"),
    "failed": ("FAIL", "bold red"),
    "flaky": ("FLAKY", "bold yellow"),
    "known_failure": ("KNOWN", "bold yellow"),
    "skipped": ("SKIP", "bold cyan"),
    "invalid": ("INVALID", "bold red"),
    "unsafe": ("UNSAFE", "bold magenta"),
    "error": ("ERROR", "bold red"),
}
_STEP_LABELS = {
    "passed": ("ok", "green"),
    "failed": ("FAILED", "red"),
    "skipped": ("not run", "dim"),
}
_LONGEST_LINE = 1000


def plain(lines: Iterable[Line]) -> str:
    return "\n".join("".join(text for text, _ in line).rstrip(" ") for line in lines)


def safe(text: str) -> str:
    """One line that cannot steer a terminal."""
    if not text.isprintable():
        text = visible(text.expandtabs(4).replace("\xa0", " "))
    if len(text) > _LONGEST_LINE:
        return f"{text[: _LONGEST_LINE - 200]} … {text[-190:]}"
    return text


def seconds(milliseconds: float) -> str:
    if milliseconds < 1000:
        return f"{milliseconds:.0f}ms"
    return f"{milliseconds / 1000:.1f}s"


def counted(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count} {noun}s"


def needs_a_look(result: ScenarioResult) -> bool:
    return not result.ok or result.status == "flaky" or bool(result.doubts)


def title(result: ScenarioResult) -> str:
    if result.repetition > 1:
        return f"{result.name} (run {result.repetition})"
    return result.name


def place(result: ScenarioResult) -> str:
    if result.failure is None:
        return result.file
    location = result.failure.location
    if result.status == "invalid" and location.column:
        return f"{location}:{location.column}"
    return str(location)


def heading(result: ScenarioResult) -> Line:
    line = [LABELS[result.status]]
    if result.name != result.file:
        line.append((f"  {safe(title(result))}", "bold" if result.failure else ""))
    line.append((f"  {safe(place(result))}", "dim"))
    if result.reason:
        line.append((f"  ({safe(result.reason)})", "italic"))
    elif result.status == "passed":
        line.append((f"  {seconds(result.duration_ms)}", "dim"))
    elif result.status == "flaky":
        line.append((f"  (passed on try {result.attempts})", "italic"))
    elif result.attempts > 1:
        line.append((f"  (tries: {result.attempts})", "italic"))
    return line


def scenario_lines(
    result: ScenarioResult,
    verbose: bool = False,
    rerun_options: str = "",
    without: Collection[str] = (),
) -> Iterator[Line]:
    """`without` holds the remarks that the reader has seen already."""
    yield heading(result)
    failure = result.failure
    if result.status == "known_failure" and not verbose:
        failure = None
    if verbose:
        yield from map(_step_line, result.steps)
    if failure:
        yield from failure_lines(failure, points=result.status == "invalid")
    for doubt in result.doubts:
        yield from doubt_lines(doubt)
    for remark in remarks(result, verbose):
        if remark not in without:
            yield [(f"  {safe(remark)}", "dim")]
    if failure and result.steps and not result.ok and _can_be_named(result):
        yield [("  Run it again: ", "dim"), (visible(rerun_command(result, rerun_options)), "")]
    if failure:
        yield []


def _can_be_named(result: ScenarioResult) -> bool:
    """Standard input and the project's setup cannot be run again by name."""
    return not result.file.startswith("<") and os.path.basename(result.file) not in PROJECT_FILES


def _step_line(step: StepResult) -> Line:
    label, style = _STEP_LABELS[step.status]
    line = [(f"  {step.line:>4}  ", "dim"), (f"{label:<8}", style)]
    line.append((safe(step.name or step.source), ""))
    if step.status != "skipped":
        line.append((f"  {seconds(step.duration_ms)}", "dim"))
    return line


def doubt_lines(doubt: Doubt) -> Iterator[Line]:
    where, source = safe(str(doubt.location)), safe(doubt.location.step_source)
    yield [("  DOUBT", "bold yellow"), (f"  {where}  ", "dim"), (source, "")]
    yield from _message_lines(doubt.message, doubt.hint, indent="    ")


def warning_lines(warning: Problem) -> Iterator[Line]:
    yield [("WARNING", "bold yellow"), (f"  {safe(str(warning.location))}", "dim")]
    yield from _message_lines(warning.message, warning.hint, indent="  ")


def problems_text(problems: Iterable[Problem]) -> str:
    results = map(ScenarioResult.of_problem, problems)
    return "\n".join(plain(scenario_lines(result)) for result in results)


def notes(result: ScenarioResult, verbose: bool) -> Iterator[str]:
    """The doubts and the remarks, a line each."""
    for doubt in result.doubts:
        words = f"{doubt.message} {doubt.hint}".replace("\n", " ")
        yield f"Doubt at {doubt.location}: {words}"
    yield from remarks(result, verbose)


def remarks(result: ScenarioResult, verbose: bool) -> Iterator[str]:
    """What is worth knowing, but no part of the verdict."""
    for note in result.notes:
        if not any(doubt.message in note for doubt in result.doubts):
            yield f"Note: {note}"
    yield from grants(result)
    isolation = result.isolation
    if verbose:
        for denial in isolation.denials:
            if denial not in result.notes:
                yield f"Note: {denial}"
        if isolation.tools:
            yield f"Readable as the project and its tools: {', '.join(isolation.tools)}"
    if result.kept_root:
        yield f"The scratch root is kept: {result.kept_root}"
    if result.artifacts:
        yield f"Artifacts: {os.path.commonpath(result.artifacts)}"


def grants(result: ScenarioResult) -> Iterator[str]:
    isolation = result.isolation
    for verb, granted in (
        ("read", isolation.read),
        ("write", isolation.write),
        ("connect to", isolation.connect),
    ):
        for path in granted:
            yield f"Given to {verb}: {path}"


def failure_lines(failure: Failure, points: bool = False) -> Iterator[Line]:
    """With `points`, a caret stands under the failure's column."""
    if failure.step_name:
        yield [("  In the step: ", "dim"), (safe(failure.step_name), "bold")]
    if failure.location.excerpt:
        yield []
        yield from excerpt_lines(failure.location, points)
    yield []
    yield from _message_lines(failure.message, failure.hint, indent="  ")
    if failure.compared and (
        differences := list(comparison_lines.comparison_lines(failure.compared))
    ):
        yield []
        yield from differences
    if failure.detail:
        yield []
        yield [("  ╭─ output", "dim")]
        for line in failure.detail.split("\n"):
            yield [("  │ ", "dim"), (safe(line), "")]
        yield [("  ╰─", "dim")]
    if failure.frame:
        yield []
        yield from screen_lines(failure.frame)


def _message_lines(message: str, hint: str, indent: str) -> Iterator[Line]:
    for line in message.split("\n"):
        yield [(indent + safe(line), "")]
    for line in hint.split("\n"):
        if line:
            yield [(indent + safe(line), "yellow")]


def excerpt_lines(location: Location, points: bool) -> Iterator[Line]:
    width = len(str(location.excerpt[-1][0]))
    for number, text in location.excerpt:
        if number != location.line:
            yield [(f"    {number:>{width}}   {safe(text)}", "dim")]
            continue
        margin = f"  > {number:>{width}}   "
        yield [(margin, "red"), (safe(text), "bold")]
        if points and 0 < location.column < 200:
            before = margin + safe(text[: location.column - 1])
            yield [(" " * len(before) + "^", "red")]


def screen_lines(frame: Frame) -> Iterator[Line]:
    widths = [painting.inked_width(row) for row in frame.rows]
    height = max((index + 1 for index, width in enumerate(widths) if width), default=0)
    label = "─ screen " if height else "─ screen (blank) "
    width = max(16, *widths)
    yield [(f"  ╭{label.ljust(width + 2, '─')}╮", "dim")]
    for row in frame.rows[:height]:
        painted = [(text, painting.rich_style(style)) for text, style in painting.runs(row, width)]
        yield [("  │ ", "dim"), *painted, (" " * (width - len(row.cells)) + " │", "dim")]
    yield [(f"  ╰{'─' * (width + 2)}╯", "dim")]


def doubt_count(run: RunResult) -> int:
    return sum(len(result.doubts) for result in run.scenarios)


def summary_line(run: RunResult) -> Line:
    line = _counts(run)
    if run.summary["invalid"]:
        return [*line, (". Nothing was run.", "")]
    if not line:
        line.append(("Nothing was run.", ""))
    elif doubts := doubt_count(run):
        line.append((f" in {seconds(run.duration_ms)}, with ", ""))
        line += [(counted(doubts, "doubt"), "bold yellow"), (".", "")]
    else:
        line.append((f" in {seconds(run.duration_ms)}.", ""))
    line += isolation_line(result.isolation for result in run.scenarios)
    if run.interrupted_by:
        line.append((" Interrupted: this report is partial.", "bold red"))
    return line


def _counts(run: RunResult) -> Line:
    line: Line = []
    for status, count in run.summary.items():
        if not count:
            continue
        words = f"{count} {status}"
        if status in ("known_failure", "error"):
            words = counted(count, status.replace("_", " "))
        if line:
            line.append((", ", ""))
        line.append((words, LABELS[status][1]))
    return line


def isolation_line(reports: Iterable[IsolationReport]) -> Line:
    """The weakest that any scenario had."""
    ran = [report for report in reports if report.level != "none"]
    if not ran:
        return []
    if any(report.level == "checked" for report in ran):
        line = [(" Isolation: checked, not enforced.", "yellow")]
    elif all(report.watched for report in ran):
        line = [(" Isolation: enforced and watched.", "dim")]
    else:
        line = [(" Isolation: enforced, not watched.", "yellow")]
    if gaps := not_protected(ran):
        line.append((f" {gaps}", "yellow"))
    return line


def not_protected(reports: Iterable[IsolationReport]) -> str:
    """A sentence for every format, or nothing."""
    gaps = dict.fromkeys(what for report in reports for what in report.unprotected)
    if not gaps:
        return ""
    return f"Not protected: {', '.join(gaps)}."
