"""Annotations and a job summary for GitHub Actions."""

import html
import os
from collections.abc import Iterable, Iterator

from mockrun.model.problem import Problem
from mockrun.model.result import Doubt, Failure, RunResult, ScenarioResult
from mockrun.report.ci_commands import for_a_log
from mockrun.report.lines import (
    LABELS,
    Line,
    not_protected,
    place,
    plain,
    safe,
    scenario_lines,
    seconds,
    summary_line,
    title,
    warning_lines,
)

_LARGEST_SUMMARY = 900_000  # GitHub drops a step's summary over 1 MiB.


def annotations(run: RunResult, workspace: str | None) -> Iterator[str]:
    doubts_seen = set()
    for result in run.entries:
        if failure := _failure_to_show(result):
            heading = f"{LABELS[result.status][0]} {title(result)}"
            if failure.step_name:
                heading += f": {failure.step_name}"
            yield _annotation("warning" if result.ok else "error", heading, failure, workspace)
        for doubt in result.doubts:
            if doubt not in doubts_seen:  # A matrix or --repeat raises the same one many times.
                doubts_seen.add(doubt)
                yield _annotation("warning", f"DOUBT {title(result)}", doubt, workspace)
    for warning in run.warnings:
        yield _annotation("warning", f"WARNING {warning.location}", warning, workspace)
    if gaps := not_protected(result.isolation for result in run.scenarios):
        yield f"::warning title=Isolation::{_data(gaps)}\n"


def _failure_to_show(result: ScenarioResult) -> Failure | None:
    if result.status == "known_failure":
        return None
    return result.failure


def _annotation(
    level: str, heading: str, cause: Failure | Doubt | Problem, workspace: str | None
) -> str:
    location = cause.location
    properties = {
        "file": _in_workspace(location.file, workspace),
        "line": location.line,
        "col": location.column,
        "title": heading,
    }
    listed = [f"{name}={_property(str(value))}" for name, value in properties.items() if value]
    lines = f"{cause.message}\n{cause.hint}".strip().split("\n")
    message = _data("\n".join(map(safe, lines)))
    return f"::{level} {','.join(listed)}::{message}\n"


def _in_workspace(file: str, workspace: str | None) -> str:
    folder = os.path.join(os.path.abspath(workspace or "."), "")
    path = os.path.abspath(file)
    if path.startswith(folder):
        file = path.removeprefix(folder)
    return file.replace(os.sep, "/")


def _data(text: str) -> str:
    return for_a_log(text).replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(safe(text)).replace(":", "%3A").replace(",", "%2C")


def job_summary(run: RunResult) -> str:
    """In HTML blocks without blank lines, where a program's output is not read as Markdown."""
    parts = [f"## mockrun\n\n{plain([summary_line(run)])}\n"]
    parts += [_block(warning_lines(warning)) for warning in run.warnings]
    # Failures come before doubts, so that they are the last to be cut.
    for result in sorted(run.entries, key=lambda result: result.ok):
        if _failure_to_show(result) or result.doubts:
            parts.append(_block(scenario_lines(result)))
    table = "".join(map(_row, run.scenarios))
    parts.append(f"<details><summary>All scenarios</summary><table>{table}</table></details>\n")
    kept = []
    size = 0
    for part in parts:
        size += len(part.encode(errors="replace"))
        if size >= _LARGEST_SUMMARY:
            kept.append("The rest is too long for this page: see the log.\n")
            break
        kept.append(part)
    return "\n".join(kept)


def _block(lines: Iterable[Line]) -> str:
    return f"<pre>{_escaped(plain(lines).rstrip())}</pre>\n"


def _row(result: ScenarioResult) -> str:
    label = LABELS[result.status][0]
    cells = (label, title(result), place(result), result.reason or seconds(result.duration_ms))
    return "<tr>" + "".join(f"<td>{_escaped(safe(cell))}</td>" for cell in cells) + "</tr>"


def _escaped(text: str) -> str:
    return html.escape(text).replace("\n", "&#10;")
