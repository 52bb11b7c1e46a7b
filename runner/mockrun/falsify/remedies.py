"""The step that would have noticed a fault: a check that only the runs without it give."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import yaml

from mockrun.language.registry import STEPS
from mockrun.loading.parsing import parse
from mockrun.loading.shaping import shape
from mockrun.loading.source import Source
from mockrun.model import events
from mockrun.model.observed import Observed, Outcome
from mockrun.model.problem import Location
from mockrun.model.quoting import as_yaml, step_lines
from mockrun.model.scenario import Scenario, Step
from mockrun.trials.trial import Fault
from mockrun.trials.writing.checks import passing_over
from mockrun.trials.writing.references import variables_at, with_references
from mockrun.trials.writing.writer import on_terminal, write_checks

# As "- run: make" or "- expect_exit", which have no place for another field.
_SHORT_FORM = re.compile(r"\s*-\s+\w+(?::\s+(?P<value>[^\s{&*#].*))?\s*")
_MOST_TRIED = 4


class Remedy(NamedTuple):
    advice: str
    addition: str = ""  # YAML
    place: Location | None = None  # the line that it follows, goes into or replaces
    replaces: bool = False
    mended: Scenario | None = None  # with the addition, to try it


class Remedies:
    def __init__(
        self, scenario: Scenario, runs: Sequence[Observed], calls: Sequence[events.Exchange]
    ) -> None:
        """`calls` are those of stubs and of the server that the faulted program made."""
        self._scenario = scenario
        self._runs = runs
        self._calls = calls

    def of(self, fault: Fault, faulted: Observed) -> list[Remedy]:
        """The best first. The last is only advice, and so needs no trying."""
        advice = {
            "silent": "Check something that only this program does.",
            "exit": "Check its exit status.",
            "input": "No step was found that depends on it. "
            "Check what it is meant to do, or remove it.",
            "extra": 'Check all of its answer with "expect_next", and end with "expect_no_more".',
        }
        return [*islice(self._steps_for(fault, faulted), _MOST_TRIED), Remedy(advice[fault.kind])]

    def _steps_for(self, fault: Fault, faulted: Observed) -> Iterator[Remedy]:
        started = [each for each in self._runs[0].outcomes if each.step <= fault.step]
        acted_on = [each for each in started if each.last_step >= fault.step]
        outcome = (acted_on or started)[-1]
        start = self._scenario.steps[outcome.step]
        if fault.kind == "exit":
            yield self._exit(outcome)
            return
        if fault.kind == "extra":
            answers = [each.step for each in self._runs[0].answers if each.program == outcome.step]
            end = min([step for step in answers if step > fault.step] or [outcome.last_step + 1])
            yield self._after(end - 1, *on_terminal(start, "expect_no_more", None))
            return
        yield from islice(self._missing_checks(fault, faulted), _MOST_TRIED - 1)
        if self._calls:
            yield self._after(outcome.last_step, *_check_of(self._calls[-1]))
        is_left_running = outcome.code is None and STEPS[start.kind].starts == "terminal"
        if fault.kind == "silent" and is_left_running:
            yield self._after(fault.step, "check_pid", "${pid}")

    def _exit(self, outcome: Outcome) -> Remedy:
        start = self._scenario.steps[outcome.step]
        if STEPS[start.kind].starts == "program":
            return self._within(outcome.step, "exit", outcome.code)
        for number in range(outcome.step, outcome.last_step + 1):
            step = self._scenario.steps[number]
            is_its_own = step.fields.get("terminal") in (None, start.fields.get("terminal"))
            if step.kind == "expect_exit" and is_its_own:
                return self._within(number, "code", outcome.code)
        return self._after(outcome.last_step, *on_terminal(start, "expect_exit", outcome.code))

    def _missing_checks(self, fault: Fault, faulted: Observed) -> Iterator[Remedy]:
        wanted = write_checks(self._scenario, self._runs)
        holding = write_checks(self._scenario, [faulted])
        still_true = [passing_over(step) for steps in holding.after.values() for step in steps]
        for number in range(fault.step, len(self._scenario.steps)):
            for key, value in wanted.within.get(number, {}).items():
                if holding.within.get(number, {}).get(key) != value and number == fault.step:
                    yield self._within(number, key, value)
            # What is in a file says more than that it changed.
            steps = sorted(
                wanted.after.get(number, []), key=lambda step: step[0] == "expect_changes"
            )
            for step in map(passing_over, steps):
                if step not in still_true and step[0] != "expect_no_more":
                    yield self._after(number, *step)

    def _after(self, number: int, name: str, value: Any) -> Remedy:
        start = self._scenario.steps[number].location
        place = start._replace(line=max(start.line, start.last_line))
        value = with_references(value, variables_at(self._scenario, number))
        steps = list(self._scenario.steps)
        steps.insert(number + 1, Step(name, _as_read(name, value), place, steps[number].scopes))
        addition = "\n".join(step_lines(name, value))
        return Remedy(f"After {self._line(place)}, add:", addition, place, mended=self._with(steps))

    def _within(self, number: int, key: str, value: Any) -> Remedy:
        step = self._scenario.steps[number]
        place = step.location
        value = with_references(value, variables_at(self._scenario, number))
        field = f"{key}: {as_yaml(value)}"
        steps = list(self._scenario.steps)
        steps[number] = step._replace(fields={**step.fields, **_as_read(step.kind, {key: value})})
        mended = self._with(steps)
        short = _SHORT_FORM.fullmatch(place.source)
        if not short or place.last_line > place.line:
            return Remedy(
                f"In the step at {self._line(place)}, write:", field, place, False, mended
            )
        lines = [f"- {step.kind}:"]
        main_key = STEPS[step.kind].main_field
        if short["value"] and main_key != key:
            lines.append(f"    {main_key}: {short['value']}")
        lines.append(f"    {field}")
        return Remedy(f"Replace {self._line(place)} with:", "\n".join(lines), place, True, mended)

    def _with(self, steps: list[Step]) -> Scenario:
        return self._scenario._replace(steps=tuple(steps))

    def _line(self, place: Location) -> str:
        return f"line {place.line}" if place.file == self._scenario.file else str(place)


def _as_read(name: str, value: Any) -> dict[str, Any]:
    """The fields of a step that is written with this value."""
    (node,) = parse(Source("", as_yaml({} if value is None else value, True), ""), [])
    shape(node, STEPS[name].schema, [])
    fields: dict[str, Any] = node.plain()
    return fields


def _check_of(exchange: events.Exchange) -> tuple[str, Any]:
    ((name, value),) = yaml.safe_load(exchange.check)[0].items()
    return name, value
