"""Annotations and a job summary for GitHub Actions."""

import html
import os
from collections.abc import Iterator

from mockrun.model.result import RunResult
from mockrun.report.lines import (
    LABELS,
    place,
    plain,
    safe,
    scenario_lines,
    seconds,
    summary_line,
    title,
)

_LARGEST_SUMMARY = 900_000  # GitHub drops a step's summary over 1 MiB


def annotations(run: RunResult, workspace: str | None) -> Iterator[str]:
    for result in run.entries:
        if result.failure and result.status != "known_failure":
            location = result.failure.location
            properties = {
                "file": _in_workspace(location.file, workspace),
                "line": location.line,
                "col": location.column,
            }
            properties["title"] = f"{LABELS[result.status][0]} {title(result)}"
            listed = ",".join(
                f"{name}={_property(str(value))}" for name, value in properties.items() if value
            )
            message = "\n".join(
                map(safe, f"{result.failure.message}\n{result.failure.hint}".strip().split("\n"))
            )
            yield f"::{'warning' if result.ok else 'error'} {listed}::{_data(message)}\n"


def _in_workspace(file: str, workspace: str | None) -> str:
    inside = os.path.abspath(file).removeprefix(os.path.join(os.path.abspath(workspace or "."), ""))
    return (file if os.path.isabs(inside) else inside).replace(os.sep, "/")


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(safe(text)).replace(":", "%3A").replace(",", "%2C")


def job_summary(run: RunResult) -> str:
    """In HTML blocks without blank lines, where nothing that a program printed is read as Markdown."""
    parts = [f"## mockrun\n\n{plain([summary_line(run)])}\n"]
    for result in run.entries:
        if result.failure and result.status != "known_failure":
            parts.append(f"<pre>{_escaped(plain(scenario_lines(result)).rstrip())}</pre>\n")
    rows = (
        "".join(
            f"<td>{_escaped(safe(cell))}</td>"
            for cell in (
                LABELS[each.status][0],
                title(each),
                place(each),
                each.reason or seconds(each.duration_ms),
            )
        )
        for each in run.scenarios
    )
    table = "".join(f"<tr>{row}</tr>" for row in rows)
    parts.append(f"<details><summary>All scenarios</summary><table>{table}</table></details>\n")
    size = 0
    kept = [
        part
        for part in parts
        if (size := size + len(part.encode(errors="replace"))) < _LARGEST_SUMMARY
    ]
    return "\n".join(
        kept + (["The rest is too long for this page: see the log.\n"] if kept != parts else [])
    )


def _escaped(text: str) -> str:
    return html.escape(text).replace("\n", "&#10;")
