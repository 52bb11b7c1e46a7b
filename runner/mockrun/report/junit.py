"""JUnit XML, as CI servers read it."""

import re
from itertools import groupby
from xml.etree import ElementTree

from mockrun.model.result import RunResult, ScenarioResult, Status
from mockrun.report.lines import notes, plain, scenario_lines, title
from mockrun.vt.matcher import FORBIDDEN_IN_XML

_ELEMENTS: dict[Status, str] = {
    "failed": "failure",
    "unsafe": "failure",
    "invalid": "error",
    "error": "error",
    "skipped": "skipped",
    "known_failure": "skipped",
    "flaky": "flakyFailure",  # Maven Surefire's name for a failure that a retry recovered from
}


def render(run: RunResult) -> str:
    entries = run.entries
    root = ElementTree.Element("testsuites", {"name": "mockrun", **_counts(list(entries))})
    for file, group in groupby(entries, key=lambda result: result.file):
        results = list(group)
        suite = ElementTree.SubElement(root, "testsuite", {"name": file, **_counts(results)})
        suite.extend(map(_case, results))
    ElementTree.indent(root)
    xml = re.sub(
        FORBIDDEN_IN_XML,
        lambda found: ascii(found.group())[1:-1],
        ElementTree.tostring(root, "unicode"),
    )
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{xml}\n'


def _counts(results: list[ScenarioResult]) -> dict[str, str]:
    elements = [_ELEMENTS.get(result.status) for result in results]
    return {
        "tests": str(len(results)),
        "failures": str(elements.count("failure")),
        "errors": str(elements.count("error")),
        "skipped": str(elements.count("skipped")),
        "time": f"{sum(result.duration_ms for result in results) / 1000:.3f}",
    }


def _case(result: ScenarioResult) -> ElementTree.Element:
    attributes = {
        "name": title(result),
        "classname": result.file,
        "file": result.file,
        "line": str(result.line),
    }
    case = ElementTree.Element("testcase", attributes, time=f"{result.duration_ms / 1000:.3f}")
    if name := _ELEMENTS.get(result.status):
        message = result.reason or (result.failure.message if result.failure else "")
        outcome = ElementTree.SubElement(case, name, message=message, type=result.status)
        outcome.text = plain(scenario_lines(result)) if result.failure else None
    if remarks := "\n".join(notes(result, verbose=False)):
        ElementTree.SubElement(case, "system-out").text = remarks
    return case
