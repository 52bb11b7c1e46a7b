"""The Test Anything Protocol, version 13."""

import json
import re
from collections.abc import Iterator

from mockrun.model.result import RunResult, ScenarioResult
from mockrun.report.as_json import doubt_data, failure_data
from mockrun.report.ci_commands import for_a_log, json_for_a_log
from mockrun.report.lines import counted, doubt_count, not_protected, safe, title

_DIRECTIVES = {"skipped": "SKIP", "known_failure": "TODO"}


def render(run: RunResult) -> str:
    entries = run.entries
    lines = ["TAP version 13", f"1..{len(entries)}"]
    for number, result in enumerate(entries, 1):
        lines.append(for_a_log(_test_line(number, result)))
        if details := [f"  {json_for_a_log(line)}" for line in _details(result)]:
            lines += ["  ---", *details, "  ..."]
    for warning in run.warnings:
        words = safe(f"{warning.location}: {warning.message} {warning.hint}")
        lines.append(for_a_log(f"# Warning: {words}"))
    if doubts := doubt_count(run):
        lines.append(f"# {counted(doubts, 'doubt')}")
    if gaps := not_protected(result.isolation for result in entries):
        lines.append(f"# {gaps}")
    return "\n".join(lines) + "\n"


def _test_line(number: int, result: ScenarioResult) -> str:
    name = re.sub(r"[#\\]", r"\\\g<0>", safe(title(result)))  # A bare # would start a directive.
    line = f"ok {number} - {name}"
    if not result.ok or result.status == "known_failure":
        line = f"not {line}"
    if directive := _DIRECTIVES.get(result.status):
        line += f" # {directive} {safe(result.reason)}"
    return line


def _details(result: ScenarioResult) -> Iterator[str]:
    """YAML in block style, which is all that some readers of TAP know."""
    if result.failure:
        for key, value in {"status": result.status, **failure_data(result.failure)}.items():
            if value:
                yield f"{key}: {json.dumps(value)}"
    if result.doubts:
        yield "doubts:"
    for doubt in result.doubts:
        margin = "  - "
        for key, value in doubt_data(doubt).items():
            yield f"{margin}{key}: {json.dumps(value)}"
            margin = "    "
