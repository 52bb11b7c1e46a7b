"""From what the watcher saw to what a report says."""

import re

from mockrun.isolation.policy import Denial
from mockrun.model.problem import Unsafe
from mockrun.model.result import Doubt, IsolationReport, Violation
from mockrun.runtime.run import Observation, ScenarioRun
from mockrun.vt.matcher import visible

_MOST_SHOWN = 5
_READING = ("read", "list", "run")


def violations(run: ScenarioRun) -> list[Observation]:
    return [each for each in run.observations if each.finding.outcome == "violation"]


def describe(finding: Denial) -> str:
    return visible(
        f"{finding.process} (PID {finding.pid}) tried to {finding.action} {finding.path}"
    )


def explain_violations(run: ScenarioRun) -> Unsafe:
    sandbox, seen = run.sandbox, violations(run)
    lines = []
    for finding, step in seen[:_MOST_SHOWN]:
        place = (
            "in your real home"
            if sandbox.policy.zone(finding.path) == "home"
            else "outside the scratch root"
        )
        during = f', during "{step.kind}" at line {step.location.line}' if step else ""
        lines.append(f"{describe(finding)}, {place}{during}.")
    lines.append(
        "It was blocked, and nothing was changed." if len(seen) == 1 else "All were blocked."
    )
    first = seen[0].finding
    hints = ["Make the program keep its files under $HOME or $FLEET_ROOT, as they are given to it."]
    if first.action in _READING:
        hints.append(sandbox.line_to_read(first.path))
    elif line := sandbox.line_to_write(first.path):
        hints.append(f"If it is meant to write there, add this to the scenario:  {line}")
    tolerate = sandbox.line_to_tolerate([each.finding.path for each in seen[:_MOST_SHOWN]])
    hints.append(
        f"If you cannot change the program, keep it blocked and let the scenario go on:  {tolerate}"
    )
    return Unsafe("\n".join(lines), "\n".join(hints))


def denied_read_hint(run: ScenarioRun, output: str) -> str:
    """A denied read is no violation, but it may be why a program broke."""
    sandbox = run.sandbox

    def is_routine(path: str) -> bool:
        is_above = sandbox.caller.covers_a_home(path) or sandbox.scratch.path.startswith(path + "/")
        return is_above or bool(re.match(r"/dev(/|$)", path))

    def is_mentioned(path: str) -> bool:
        return "ermission" in output and bool(
            re.search(rf"(?<![\w/]){re.escape(path)}/?(?![\w/.-])", output)
        )

    denied = {
        finding.path: finding
        for finding, _ in run.observations
        if finding.outcome == "unreadable"
        and (not is_routine(finding.path) or is_mentioned(finding.path))
    }
    return "\n".join(
        f"{describe(finding)}, and was denied. {sandbox.line_to_read(path)}"
        for path, finding in list(denied.items())[-3:]
    )


def isolation_report(run: ScenarioRun) -> IsolationReport:
    sandbox = run.sandbox
    return IsolationReport(
        level="enforced" if sandbox.enforcement.blocks else "checked",
        watched=sandbox.enforcement.watched,
        violations=tuple(
            Violation(
                seen.action,
                seen.path,
                seen.process,
                seen.pid,
                *((step.kind, step.location.line) if step else ()),
            )
            for seen, step in violations(run)
        ),
        read=sandbox.grants.read,
        write=sandbox.grants.write,
        tolerate=sandbox.grants.tolerate,
        tools=sandbox.tools,
        denials=tuple(
            _denial(run, finding)
            for finding, _ in run.observations
            if finding.outcome != "violation"
        ),
    )


def _denial(run: ScenarioRun, finding: Denial) -> str:
    if finding.outcome == "unreadable" and not run.sandbox.caller.covers_a_home(finding.path):
        return f"{describe(finding)}: denied. {run.sandbox.line_to_read(finding.path)}"
    return f"{describe(finding)}: {'blocked and tolerated' if finding.outcome == 'tolerated' else 'denied'}."


REPLAY_NOTE = (
    "A signal interrupted a call that the watcher was to judge, and the scenario failed. "
    "So it was played again under the light watch, and that verdict counts."
)


def was_disturbed(run: ScenarioRun) -> bool:
    """Whether the watcher may have made a call fail, which the light watch would not."""
    return any(each.finding.outcome == "interrupted" for each in run.observations)


def doubts(run: ScenarioRun) -> list[Doubt]:
    return []


def notes(run: ScenarioRun) -> list[str]:
    return tolerated_notes(run)


def tolerated_notes(run: ScenarioRun) -> list[str]:
    return [
        _denial(run, finding) for finding, _ in run.observations if finding.outcome == "tolerated"
    ]
