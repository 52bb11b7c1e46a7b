"""The step that would have noticed a fault: a check that only the runs without it give."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import yaml

from mockrun.language.registry import STEPS
from mockrun.model import events
from mockrun.model.observed import Observed, Outcome
from mockrun.model.problem import Location
from mockrun.model.quoting import as_yaml, step_lines
from mockrun.model.scenario import Scenario
from mockrun.report.lines import source_line
from mockrun.trials.trial import Fault
from mockrun.trials.writing.references import variables_at, with_references
from mockrun.trials.writing.writer import write_checks

# As "- run: make" or "- expect_exit", which have no place for another field.
_SHORT_FORM = re.compile(r"\s*-\s+\w+(?::\s+(?P<value>[^\s{&*#].*))?\s*")


class Remedy(NamedTuple):
    advice: str
    addition: str = ""  # YAML
    place: Location | None = None  # the line that it follows, goes into or replaces
    replaces: bool = False


class Remedies:
    def __init__(
        self, scenario: Scenario, runs: Sequence[Observed], calls: Sequence[events.Exchange]
    ) -> None:
        """`calls` are those of stubs and of the server that the faulted program made."""
        self._scenario = scenario
        self._runs = runs
        self._calls = calls

    def of(self, fault: Fault, faulted: Observed) -> Remedy:
        started = [each for each in self._runs[0].outcomes if each.step <= fault.step]
        acted_on = [each for each in started if each.last_step >= fault.step]
        outcome = (acted_on or started)[-1]
        if fault.kind == "exit":
            return self._exit(outcome)
        if remedy := self._missing_check(fault, faulted):
            return remedy
        if self._calls:
            return self._after(outcome.last_step, *_check_of(self._calls[-1]))
        if fault.kind == "input":
            return Remedy(
                "Nothing that the program shows or writes depends on it. "
                "Check what it is meant to do, or remove it."
            )
        if (
            outcome.code is None
            and STEPS[self._scenario.steps[fault.step].kind].starts == "terminal"
        ):
            return self._after(fault.step, "check_pid", "${pid}")
        return Remedy("Check something that only this program does.")

    def _exit(self, outcome: Outcome) -> Remedy:
        start = self._scenario.steps[outcome.step]
        if STEPS[start.kind].starts == "program":
            return self._within(outcome.step, "exit", outcome.code)
        for number in range(outcome.step, outcome.last_step + 1):
            step = self._scenario.steps[number]
            is_its_own = step.fields.get("terminal") in (None, start.fields.get("terminal"))
            if step.kind == "expect_exit" and is_its_own:
                return self._within(number, "code", outcome.code)
        value: Any = outcome.code
        if "terminal" in start.fields:
            value = {"code": outcome.code, "terminal": start.fields["terminal"]}
        return self._after(outcome.last_step, "expect_exit", value)

    def _missing_check(self, fault: Fault, faulted: Observed) -> Remedy | None:
        wanted = write_checks(self._scenario, self._runs)
        holding = write_checks(self._scenario, [faulted])
        still_true = [step for steps in holding.after.values() for step in steps]
        for number in range(fault.step, len(self._scenario.steps)):
            for key, value in wanted.within.get(number, {}).items():
                if holding.within.get(number, {}).get(key) != value and number == fault.step:
                    return self._within(number, key, value)
            # What is in a file says more than that it changed.
            steps = sorted(
                wanted.after.get(number, []), key=lambda step: step[0] == "expect_changes"
            )
            for step in steps:
                if step not in still_true:
                    return self._after(number, *step)
        return None

    def _after(self, number: int, name: str, value: Any) -> Remedy:
        start = self._scenario.steps[number].location
        place = start._replace(line=max(start.line, start.last_line))
        value = with_references(value, variables_at(self._scenario, number))
        return Remedy(f"After {self._line(place)}, add:", "\n".join(step_lines(name, value)), place)

    def _within(self, number: int, key: str, value: Any) -> Remedy:
        step = self._scenario.steps[number]
        place = step.location
        value = with_references(value, variables_at(self._scenario, number))
        field = f"{key}: {as_yaml(value)}"
        short = _SHORT_FORM.fullmatch(source_line(place))
        if not short or place.last_line > place.line:
            return Remedy(f"In the step at {self._line(place)}, write:", field, place)
        lines = [f"- {step.kind}:"]
        main_key = next(iter(STEPS[step.kind].schema["properties"]))
        if short["value"] and main_key != key:
            lines.append(f"    {main_key}: {short['value']}")
        lines.append(f"    {field}")
        return Remedy(f"Replace {self._line(place)} with:", "\n".join(lines), place, replaces=True)

    def _line(self, place: Location) -> str:
        return f"line {place.line}" if place.file == self._scenario.file else str(place)


def _check_of(exchange: events.Exchange) -> tuple[str, Any]:
    ((name, value),) = yaml.safe_load(exchange.check)[0].items()
    return name, value
