"""What `falsify` found: as values, as text, and as JSON."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from mockrun.falsify.remedies import Remedy
from mockrun.model.problem import Location
from mockrun.model.result import EXIT_CODES, ScenarioResult
from mockrun.report.as_json import failure_data
from mockrun.report.lines import Line, counted, place, safe, seconds
from mockrun.trials.trial import Fault

_MOST_SHOWN = 8
_MOST_LISTED = 1000


class Finding(NamedTuple):
    fault: Fault
    location: Location
    remedy: Remedy | None = None  # None if the fault was noticed

    @property
    def noticed(self) -> bool:
        return self.remedy is None

    @property
    def condition(self) -> str:
        if self.fault.kind == "silent":
            return "this program does nothing"
        if self.fault.kind == "exit":
            return f"this program exits with status {self.fault.wrong_code}, not {self.fault.code}"
        if self.fault.kind == "extra":
            return "the program prints one more line after this"
        return "this input is never sent"


class ScenarioFindings(NamedTuple):
    result: ScenarioResult  # of the run without a fault, or of one that mockrun could not judge
    was_tried: bool
    faults: tuple[Finding, ...] = ()
    unchecked_lines: tuple[str, ...] = ()
    unchecked_files: tuple[str, ...] = ()
    passes_over_output: bool = False  # so it does not mean to notice what a program adds

    @property
    def unnoticed(self) -> list[Finding]:
        return [finding for finding in self.faults if not finding.noticed]


class Findings(NamedTuple):
    scenarios: tuple[ScenarioFindings, ...]
    duration_ms: float = 0
    interrupted_by: int | None = None

    @property
    def exit_code(self) -> int:
        """A scenario that merely fails is left out. It counts only if no other could be tried."""
        if self.interrupted_by:
            return 128 + self.interrupted_by
        any_was_tried = any(each.was_tried for each in self.scenarios)
        codes = [0]
        for each in self.scenarios:
            if each.unnoticed:
                codes.append(1)
            elif each.result.status != "failed" or not any_was_tried:
                codes.append(EXIT_CODES.get(each.result.status, 0))
        return max(codes)


def findings_lines(findings: Findings) -> list[Line]:
    lines: list[Line] = []
    for scenario in findings.scenarios:
        lines += scenario_findings_lines(scenario)
    if lines and lines[-1]:
        lines.append([])
    if loose := sum(each.passes_over_output for each in findings.scenarios):
        words = (
            f'In {counted(loose, "scenario")}, "expect" would pass over a new warning. '
            'To fail on one, use "expect_next" and "expect_no_more".'
        )
        lines.append([(words, "dim")])
    return [*lines, _summary(findings)]


def scenario_findings_lines(scenario: ScenarioFindings) -> list[Line]:
    result = scenario.result
    title: Line = [(f"  {safe(result.name)}", "bold"), (f"  {safe(place(result))}", "dim")]
    if not scenario.was_tried:
        return [[("LEFT OUT", "bold cyan"), *title], *_why_left_out(result), []]
    total = counted(len(scenario.faults), "fault")
    noticed = len(scenario.faults) - len(scenario.unnoticed)
    label = ("WEAK", "bold red") if scenario.unnoticed else ("CLEAN", "bold green")
    lines = [[label, *title, (f"  (noticed {noticed} of {total})", "italic")]]
    for finding in scenario.unnoticed:
        lines += _finding_lines(finding)
    lines += _listed("No check looks at these lines of output:", scenario.unchecked_lines)
    lines += _listed("No check looks at these written files:", scenario.unchecked_files)
    if len(lines) > 1:
        lines.append([])
    return lines


def _why_left_out(result: ScenarioResult) -> Iterator[Line]:
    if result.status == "skipped":
        yield [(f"  It is skipped: {safe(result.reason)}", "")]
    elif result.status == "known_failure":
        yield [(f"  It is a known failure, so it does not pass: {safe(result.reason)}", "")]
    elif result.failure:
        first = result.failure.message.partition("\n")[0]
        verdict = f"It does not pass ({result.status})"
        if result.status == "error":  # perhaps only in a replay with a fault
            verdict = "It could not be tried"
        yield [(f"  {verdict}: {safe(first)}", "")]


def _finding_lines(finding: Finding) -> Iterator[Line]:
    assert finding.remedy
    source = finding.location.step_source
    yield []
    yield [
        ("  UNNOTICED", "bold yellow"),
        (f"  {safe(str(finding.location))}  ", "dim"),
        (safe(source), ""),
    ]
    yield [(f"    The scenario still passes when {finding.condition} ({finding.fault.kind}).", "")]
    yield [(f"    {safe(finding.remedy.advice)}", "")]
    for line in finding.remedy.addition.splitlines():
        yield [(f"      {safe(line)}", "bold")]


def _listed(heading: str, texts: tuple[str, ...]) -> Iterator[Line]:
    if not texts:
        return
    yield []
    yield [(f"  {heading}", "")]
    for text in texts[:_MOST_SHOWN]:
        yield [(f"    {safe(text[:200])}", "dim")]
    if len(texts) > _MOST_SHOWN:
        yield [(f"    and {len(texts) - _MOST_SHOWN:,} more", "dim")]


def _counts(findings: Findings) -> dict[str, int]:
    tried = [each for each in findings.scenarios if each.was_tried]
    return {
        "tried": len(tried),
        "left_out": len(findings.scenarios) - len(tried),
        "faults": sum(len(each.faults) for each in tried),
        "unnoticed": sum(len(each.unnoticed) for each in tried),
    }


def _summary(findings: Findings) -> Line:
    counts = _counts(findings)
    line: Line = [("No scenario could be tried.", "bold red")]
    if counts["tried"]:
        faults = f"{counted(counts['faults'], 'fault')} in {counted(counts['tried'], 'scenario')}"
        verdict = ("none went unnoticed", "bold green")
        if counts["unnoticed"]:
            verdict = (f"{counts['unnoticed']} went unnoticed", "bold red")
        line = [(f"Tried {faults} in {seconds(findings.duration_ms)}: ", ""), verdict, (".", "")]
    if counts["left_out"]:
        line.append((f" {counted(counts['left_out'], 'scenario')} left out.", "bold cyan"))
    if findings.interrupted_by:
        line.append((" Interrupted: this report is partial.", "bold red"))
    return line


def findings_data(findings: Findings) -> dict[str, Any]:
    return {
        "version": 1,
        "exit_code": findings.exit_code,
        "interrupted": findings.interrupted_by is not None,
        "duration_ms": findings.duration_ms,
        "summary": _counts(findings),
        "scenarios": [_scenario_data(each) for each in findings.scenarios],
    }


def _scenario_data(scenario: ScenarioFindings) -> dict[str, Any]:
    result = scenario.result
    return {
        "name": result.name,
        "file": result.file,
        "line": result.line,
        "status": result.status,
        "left_out": not scenario.was_tried,
        "reason": result.reason,
        "failure": failure_data(result.failure) if result.failure else None,
        "faults": [_fault_data(finding) for finding in scenario.faults],
        "passes_over_output": scenario.passes_over_output,
        "unchecked": [*scenario.unchecked_lines[:_MOST_LISTED], *scenario.unchecked_files],
    }


def _fault_data(finding: Finding) -> dict[str, Any]:
    data: dict[str, Any] = {
        "kind": finding.fault.kind,
        "file": finding.location.file,
        "line": finding.location.line,
        "noticed": finding.noticed,
    }
    if remedy := finding.remedy:
        data |= {"hint": remedy.advice, "add": remedy.addition}
        data["add_at"] = remedy.place.line if remedy.place else None
        data["add_in"] = remedy.place.file if remedy.place else None
        data["replaces"] = remedy.replaces
    return data
