"""A fault as a scenario, and what a search has come to."""

import itertools
import os
import random
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mockrun import waits
from mockrun.fuzz.inputs import as_steps
from mockrun.fuzz.tries import TryOutcome
from mockrun.live.draft import Draft
from mockrun.model.quoting import as_yaml, step_as_yaml
from mockrun.model.result import ScenarioResult
from mockrun.model.variables import escape_references
from mockrun.steps.faults.expect_no_fault import KINDS, ProgramFault, in_words
from mockrun.whole_file import write_whole

_HEADING = "# Found by mockrun fuzz. It fails until the program is mended, and then guards it.\n"
_LONGEST_STEM = 60


class FoundFault(NamedTuple):
    kind: str
    name: str
    steps: tuple[str, ...]  # those that the search added
    scenario: str  # the whole text
    message: str  # of its failure
    file: str = ""


@dataclass
class Report:
    seed: int
    inputs: int = 0
    screens: int = 0
    seconds: float = 0.0
    findings: list[FoundFault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    obstacle: ScenarioResult | None = None  # why the search could not start, or go on
    stopped_by: int | None = None

    @staticmethod
    def with_seed(seed: int | None) -> "Report":
        return Report(random.randrange(1_000_000) if seed is None else seed)

    @property
    def exit_code(self) -> int:
        if self.findings:
            return 1
        if self.stopped_by:
            return 128 + self.stopped_by
        if self.obstacle:
            return {"unsafe": 3, "error": 4}.get(self.obstacle.status, 2)
        return 0

    def data(self) -> dict[str, Any]:
        from mockrun.report.as_json import scenario_data

        return {
            "exit_code": self.exit_code,
            "seed": self.seed,
            "seconds": round(self.seconds, 1),
            "inputs": self.inputs,
            "screens": self.screens,
            "interrupted": self.stopped_by is not None,
            "findings": [
                each._asdict() | {"steps": [step[2:].rstrip("\n") for step in each.steps]}
                for each in self.findings
            ],
            "notes": self.notes,
            "obstacle": self.obstacle and scenario_data(self.obstacle),
        }


def identity(outcome: TryOutcome) -> tuple[ProgramFault, str]:
    """Where the code does not tell two faults apart, the screen does."""
    assert outcome.fault
    is_exact = outcome.fault.site or outcome.fault.kind == "never"
    return outcome.fault, "" if is_exact else outcome.place


def name_of(outcome: TryOutcome) -> str:
    fault, place = identity(outcome)
    name = {
        "crash": f"Crashes with {in_words(fault)}",
        "exception": f"Fails with {in_words(fault)}",
        "hang": "Hangs",
        "terminal": f"Exits and leaves {fault.what}",
        "never": f"Shows {fault.what}, which it never may",
        "unsafe": f"Leaves its scratch root: {in_words(fault)}",
    }[fault.kind]
    if not outcome.inputs:
        return f"{name}, as it starts"
    return f'{name}, on the screen "{place}"' if place else name


def steps_of(outcome: TryOutcome) -> list[str]:
    assert outcome.fault
    kind = outcome.fault.kind
    check: object = kind if kind in KINDS else "crash"  # the rest fail any scenario
    if kind == "hang":
        check = {"only": kind, "timeout": f"{waits.HANG_PROVED:g}s"}
    return [*as_steps(outcome.inputs), step_as_yaml("expect_no_fault", check) + "\n"]


def as_draft(start: Draft, outcome: TryOutcome) -> Draft:
    name = f"name: {as_yaml(escape_references(name_of(outcome)))}\n"
    return start.with_steps([*start.steps, *steps_of(outcome)]).with_heading(_HEADING + name)


def write(finding: FoundFault, folder: str) -> str:
    """Under a name that is free, unless this very scenario is there already. Return its path."""
    words = re.findall(r"[a-z0-9]+", finding.name.lower())[1:]
    words = [
        word
        for word in words
        if word not in ("with", "a", "an", "and", "at", "on", "the", "screen")
    ]
    stem = "-".join([finding.kind, *words])[:_LONGEST_STEM].rstrip("-")
    data = finding.scenario.encode()
    for number in itertools.count(1):
        path = os.path.join(folder, f"{stem}.yaml" if number == 1 else f"{stem}-{number}.yaml")
        try:
            write_whole(path, data, replace=False)
        except FileExistsError:
            if not _holds(path, data):
                continue
        break
    return path


def _holds(path: str, data: bytes) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return file.read(len(data) + 1) == data
