"""The last line of a report: the counts, and how well the run was isolated."""

from collections.abc import Iterable

from mockrun.model.result import IsolationReport, RunResult
from mockrun.report.lines import LABELS, Line, counted, seconds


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
