"""JUnit XML, as CI servers read it."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from xml.etree import ElementTree

from mockrun.model.quoting import FORBIDDEN_IN_XML
from mockrun.model.result import RunResult, ScenarioResult, Status
from mockrun.report.lines import not_protected, notes, plain, scenario_lines, title, warning_lines

_ELEMENTS: dict[Status, str] = {
    "failed": "failure",
    "unsafe": "failure",
    "invalid": "error",
    "error": "error",
    "skipped": "skipped",
    "known_failure": "skipped",
    "flaky": "flakyFailure",  # Maven Surefire's name for a failure that a retry recovered from.
}


def render(run: RunResult) -> str:
    entries = run.entries
    root = ElementTree.Element("testsuites", {"name": "mockrun", **_counts(entries)})
    identities: Counter[tuple[str, str]] = Counter()
    for file, group in groupby(entries, key=lambda result: result.file):
        results = list(group)
        suite = ElementTree.SubElement(root, "testsuite", {"name": file, **_counts(results)})
        for result in results:
            suite.append(_case(result, *_identity(result, identities)))
    if run.warnings and entries:  # The format has no place for them outside a suite.
        lines = [line for warning in run.warnings for line in warning_lines(warning)]
        ElementTree.SubElement(root[0], "system-err").text = plain(lines)
    ElementTree.indent(root)
    xml = ElementTree.tostring(root, "unicode")
    xml = re.sub(FORBIDDEN_IN_XML, lambda found: ascii(found.group())[1:-1], xml)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{xml}\n'


def _counts(results: Sequence[ScenarioResult]) -> dict[str, str]:
    elements = [_ELEMENTS.get(result.status) for result in results]
    return {
        "tests": str(len(results)),
        "failures": str(elements.count("failure")),
        "errors": str(elements.count("error")),
        "skipped": str(elements.count("skipped")),
        "time": f"{sum(result.duration_ms for result in results) / 1000:.3f}",
    }


def _identity(result: ScenarioResult, taken: Counter[tuple[str, str]]) -> tuple[str, str]:
    """A class name and a name that no earlier case has. Servers merge cases that share both."""
    class_name = _class_name(result.file)
    name = title(result)
    while taken[class_name, name]:
        taken[class_name, name] += 1
        name = f"{name} ({taken[class_name, name]})"
    taken[class_name, name] = 1
    return class_name, name


def _class_name(file: str) -> str:
    """Jenkins splits it at the last dot into a package and a class: scenarios.login."""
    stem = os.path.splitext(file)[0]
    parts = [part for part in re.split(r"[/\\]", stem) if part not in ("", ".", "..")]
    return ".".join(part.replace(".", "_") for part in parts) or "mockrun"


def _case(result: ScenarioResult, class_name: str, name: str) -> ElementTree.Element:
    case = ElementTree.Element(
        "testcase",
        name=name,
        classname=class_name,
        file=result.file,
        line=str(result.line),
        time=f"{result.duration_ms / 1000:.3f}",
    )
    if element := _ELEMENTS.get(result.status):
        outcome = ElementTree.SubElement(case, element, message=result.reason, type=result.status)
        if result.failure:
            outcome.set("message", result.reason or result.failure.message)
            outcome.text = plain(scenario_lines(result))
    lines = [*notes(result, verbose=False), not_protected([result.isolation])]
    if text := "\n".join(filter(None, lines)):
        ElementTree.SubElement(case, "system-out").text = text
    return case
