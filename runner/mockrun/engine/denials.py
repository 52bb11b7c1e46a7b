"""From what the watcher saw to what a report says."""

import os
import re

from mockrun.engine.run import Observation, Run
from mockrun.isolation import foreign, guards
from mockrun.isolation.actions import Action
from mockrun.isolation.paths import is_within
from mockrun.isolation.policy import Denial
from mockrun.model.problem import Unsafe
from mockrun.model.quoting import visible
from mockrun.model.result import IsolationReport, Server, Violation

_MOST_SHOWN = 5
_MOST_HINTED = 3


def violations(run: Run) -> list[Observation]:
    return _with_outcome(run, "violation")


def _with_outcome(run: Run, *outcomes: str) -> list[Observation]:
    return [each for each in run.observations if each.finding.outcome in outcomes]


def describe(denial: Denial) -> str:
    if denial.foreign:
        return visible(foreign.describe(denial))
    return visible(f"{denial.process} (PID {denial.pid}) tried to {denial.action} {denial.path}")


def explain_violations(run: Run) -> Unsafe:
    seen = violations(run)
    lines = []
    for denial, step in seen[:_MOST_SHOWN]:
        line = describe(denial) + _place_of_file(run, denial)
        if step and denial.action is not Action.WAIT:
            line += f', during "{step.kind}" at line {step.location.line}'
        lines.append(line + ".")
    if len(seen) == 1:
        lines.append("It was blocked, and nothing was changed.")
    else:
        lines.append("All were blocked.")
    return Unsafe("\n".join(lines), "\n".join(_hints(run, [each.finding for each in seen])))


def _place_of_file(run: Run, denial: Denial) -> str:
    if denial.foreign:
        return ""
    if run.sandbox.policy.zone(denial.path) == "home":
        return ", in your real home"
    return ", outside the scratch root"


def _hints(run: Run, denials: list[Denial]) -> list[str]:
    sandbox = run.sandbox
    first = denials[0]
    if first.foreign:
        return foreign.hints(first)
    if first.action is Action.CALL_32_BIT:
        return ["Use a 64-bit build of the program."]
    if sandbox.shared and is_within(first.path, sandbox.shared):
        return ['${shared} is read-only. Copy the file into ${work}, or make it in "setup".']
    lines = sandbox.advice.lines([each for each in denials[:_MOST_SHOWN] if not each.foreign])
    here = os.path.realpath(run.scenario.here)
    is_in_a_home = os.path.dirname(first.path) == here and sandbox.caller.covers_a_home(here)
    if is_in_a_home and first.action.only_reads:
        lines.insert(
            0,
            "The scenario lies directly in your home folder, which no program may read. "
            "Move it, and the files that it uses, into a folder of their own.",
        )
    return lines


def strangers(run: Run) -> tuple[Server, ...]:
    """The servers of others that the scenario was kept from."""
    found = [
        Server(denial.path, denial.protocol, denial.port)
        for denial, _ in _with_outcome(run, "violation", "note")
        if denial.foreign in ("server", "taken")
    ]
    return tuple(dict.fromkeys(found))[:_MOST_SHOWN]


def denied_read_hint(run: Run, output: str) -> str:
    """A denied read is no violation, but it may be why a program broke. So may a refused port."""
    hints = {}
    for denial, _ in _with_outcome(run, "unreadable", "note"):
        if denial.foreign == "unheld" and not _may_be_redirected(run, denial, output):
            continue
        if denial.foreign and denial.foreign not in foreign.OTHER_MACHINES:
            hints[denial.path] = f"{describe(denial)}. {foreign.hints(denial)[0]}"
        elif denial.outcome == "unreadable" and _may_matter(run, denial.path, output):
            advice = run.sandbox.advice.line_to_read(denial.path)
            hints[denial.path] = f"{describe(denial)}, and was denied. {advice}"
    lines = list(hints.values())[-_MOST_HINTED:]
    cut_off = [each for each in _cut_off(run) if foreign.host_of(each) not in run.served_hosts]
    if cut_off:
        lines += map(_offline, cut_off[:_MOST_HINTED])
        lines.append(foreign.hints(cut_off[0])[0])
    return "\n".join(lines)


def _may_be_redirected(run: Run, denial: Denial, output: str) -> bool:
    """Clients try several addresses, and servers start late. Only a complaint counts."""
    own_ports = [run.values.get(name) for name in run.scenario.ports]
    return str(denial.port) not in own_ports and bool(re.search(r"(?i)refused|connect", output))


def _cut_off(run: Run) -> list[Denial]:
    """What being offline kept from the programs, each once. A name says more than its server."""
    noted = [each.finding for each in _with_outcome(run, "note")]
    found = {each.path: each for each in noted if each.foreign in foreign.OTHER_MACHINES}
    if any(each.foreign == "name" for each in found.values()):
        return [each for each in found.values() if each.foreign != "name_server"]
    return list(found.values())


def _offline(denial: Denial) -> str:
    return f"{describe(denial)}, but the scenario is offline."


def _may_matter(run: Run, path: str, output: str) -> bool:
    """Many programs look at devices and at the folders above theirs, and do not mind a refusal."""
    sandbox = run.sandbox
    is_above = sandbox.caller.covers_a_home(path) or sandbox.scratch.path.startswith(path + "/")
    if not is_above and not is_within(path, "/dev"):
        return True
    mention = rf"(?<![\w/]){re.escape(path)}/?(?![\w/.-])"
    return "ermission" in output and bool(re.search(mention, output))


def isolation_report(run: Run) -> IsolationReport:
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
        unprotected=tuple(each.value for each in guards.missing(sandbox.enforcement, rules)),
    )


def _violation(observation: Observation) -> Violation:
    denial, step = observation
    facts = (denial.action, denial.path, denial.process, denial.pid)
    if step is None:
        return Violation(*facts)
    return Violation(*facts, step.kind, step.location.line)


def _note(run: Run, denial: Denial) -> str:
    if denial.outcome == "tolerated":
        return f"{describe(denial)}: blocked and tolerated."
    if denial.outcome == "unreadable" and not run.sandbox.caller.covers_a_home(denial.path):
        return f"{describe(denial)}: denied. {run.sandbox.advice.line_to_read(denial.path)}"
    return f"{describe(denial)}: denied."


def notes(run: Run) -> list[str]:
    """For after the teardown, when the watcher has told everything."""
    found = [_note(run, each.finding) for each in _with_outcome(run, "tolerated")]
    found += map(_offline, _cut_off(run)[:_MOST_SHOWN])
    for denial, _ in _with_outcome(run, "note"):
        if denial.foreign == "neighbour_process":
            found.append(_note(run, denial))
    return found
