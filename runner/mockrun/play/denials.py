"""From what the watcher saw to what a report says."""

import re

from mockrun.isolation import foreign
from mockrun.isolation.paths import is_within
from mockrun.isolation.policy import Denial
from mockrun.model.problem import Unsafe
from mockrun.model.quoting import visible
from mockrun.model.result import Doubt, IsolationReport, Violation
from mockrun.runtime.run import Observation, ScenarioRun

REPLAY_NOTE = (
    "A signal interrupted a call that waited for the watcher, and the scenario failed. "
    "So it was played again under the light watch, and that verdict counts. "
    "To start with it, add:  isolation: {watch: light}"
)
_INTERRUPTED_HINT = (
    "A signal interrupted a call that waited for the watcher, which may be why the program failed. "
    "A handler with SA_RESTART avoids that, and so does Linux 7.4."
)
_MOST_SHOWN = 5
_MOST_HINTED = 3


def violations(run: ScenarioRun) -> list[Observation]:
    return _with_outcome(run, "violation")


def _with_outcome(run: ScenarioRun, *outcomes: str) -> list[Observation]:
    return [each for each in run.observations if each.finding.outcome in outcomes]


def _describe(denial: Denial) -> str:
    if denial.foreign:
        return visible(foreign.describe(denial))
    return visible(f"{denial.process} (PID {denial.pid}) tried to {denial.action} {denial.path}")


def explain_violations(run: ScenarioRun) -> Unsafe:
    seen = violations(run)
    lines = []
    for denial, step in seen[:_MOST_SHOWN]:
        line = _describe(denial) + _place_of_file(run, denial)
        if step and denial.action != foreign.WAITING:
            line += f', during "{step.kind}" at line {step.location.line}'
        lines.append(line + ".")
    if len(seen) == 1:
        lines.append("It was blocked, and nothing was changed.")
    else:
        lines.append("All were blocked.")
    return Unsafe("\n".join(lines), "\n".join(_hints(run, [each.finding for each in seen])))


def _place_of_file(run: ScenarioRun, denial: Denial) -> str:
    if denial.foreign:
        return ""
    if run.sandbox.policy.zone(denial.path) == "home":
        return ", in your real home"
    return ", outside the scratch root"


def _hints(run: ScenarioRun, denials: list[Denial]) -> list[str]:
    sandbox = run.sandbox
    first = denials[0]
    if first.foreign:
        return foreign.hints(first)
    if sandbox.shared and is_within(first.path, sandbox.shared):
        return ['${shared} is read-only. Copy the file into ${work}, or make it in "setup".']
    return sandbox.advice.lines([each for each in denials[:_MOST_SHOWN] if not each.foreign])


def doubts(run: ScenarioRun) -> list[Doubt]:
    """One for each server or shared object that was reached, and is not the scenario's."""
    found: dict[str, Doubt] = {}
    for denial, step in _with_outcome(run, "doubt"):
        location = step.location if step else run.scenario.location
        message = f"{_describe(denial)}. That was allowed, so real data may have been used."
        hint = "\n".join(foreign.hints(denial))
        found.setdefault(denial.path, Doubt("server", location, message, hint))
    return list(found.values())


def was_disturbed(run: ScenarioRun) -> bool:
    """Whether the watcher may have made a call fail, which the light watch would not."""
    sandbox = run.sandbox
    can_be_lighter = sandbox.enforcement.can_watch_lightly and sandbox.policy.rules.watch == "full"
    return can_be_lighter and bool(_with_outcome(run, "interrupted"))


def denied_read_hint(run: ScenarioRun, output: str) -> str:
    """A denied read is no violation, but it may be why a program broke. So may a refused port."""
    hints = {}
    for denial, _ in _with_outcome(run, "unreadable", "note"):
        if denial.foreign:
            hints[denial.path] = f"{_describe(denial)}. {foreign.hints(denial)[0]}"
        elif denial.outcome == "unreadable" and _may_matter(run, denial.path, output):
            advice = run.sandbox.line_to_read(denial.path)
            hints[denial.path] = f"{_describe(denial)}, and was denied. {advice}"
    return "\n".join(list(hints.values())[-_MOST_HINTED:])


def _may_matter(run: ScenarioRun, path: str, output: str) -> bool:
    """Many programs look at devices and at the folders above theirs, and do not mind a refusal."""
    sandbox = run.sandbox
    is_above = sandbox.caller.covers_a_home(path) or sandbox.scratch.path.startswith(path + "/")
    if not is_above and not is_within(path, "/dev"):
        return True
    mention = rf"(?<![\w/]){re.escape(path)}/?(?![\w/.-])"
    return "ermission" in output and bool(re.search(mention, output))


def isolation_report(run: ScenarioRun) -> IsolationReport:
    sandbox = run.sandbox
    rules = sandbox.policy.rules
    others = _with_outcome(run, "tolerated", "unreadable", "note")
    return IsolationReport(
        level="enforced" if sandbox.enforcement.blocks else "checked",
        watched=sandbox.enforcement.watched,
        violations=tuple(map(_violation, violations(run))),
        read=sandbox.grants.read,
        write=sandbox.grants.write,
        tolerate=sandbox.grants.tolerate,
        tools=sandbox.tools,
        denials=tuple(_note(run, each.finding) for each in others),
        connect=rules.connect,
        network=rules.network,
        watch=rules.watch,
        unprotected=sandbox.enforcement.unprotected(rules),
    )


def _violation(observation: Observation) -> Violation:
    denial, step = observation
    facts = (denial.action, denial.path, denial.process, denial.pid)
    if step is None:
        return Violation(*facts)
    return Violation(*facts, step.kind, step.location.line)


def _note(run: ScenarioRun, denial: Denial) -> str:
    if denial.outcome == "tolerated":
        return f"{_describe(denial)}: blocked and tolerated."
    if denial.outcome == "unreadable" and not run.sandbox.caller.covers_a_home(denial.path):
        return f"{_describe(denial)}: denied. {run.sandbox.line_to_read(denial.path)}"
    return f"{_describe(denial)}: denied."


def notes(run: ScenarioRun, has_failed: bool = False) -> list[str]:
    """For after the teardown, when the watcher has told everything."""
    found = [_note(run, each.finding) for each in _with_outcome(run, "tolerated")]
    if has_failed and _with_outcome(run, "interrupted"):
        found.append(_INTERRUPTED_HINT)
    return found
