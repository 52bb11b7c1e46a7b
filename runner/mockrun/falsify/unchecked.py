"""The lines of output and the written files that no check of a passing run has looked at."""

import re
from collections.abc import Iterator
from typing import Any

from mockrun.checks.listing import Glob, Tree
from mockrun.language.registry import STEPS
from mockrun.model import events
from mockrun.model.observed import Observed, Outcome
from mockrun.model.result import ScenarioResult
from mockrun.model.scenario import Scenario, Step
from mockrun.model.variables import texts_in
from mockrun.steps.shared.changes import as_written
from mockrun.text.text_view import as_text
from mockrun.trials.writing.screens import ends_a_stage
from mockrun.trials.written_files import housekeeping

_BOXES = "".join(map(chr, range(0x2500, 0x25A0)))
_READ_THE_WHOLE = {"equals", "exactly", "same_as", "snapshot", "number", "save", "whole"}
_NARROW = {"line", "json", "yaml", "toml"}


def unchecked_lines(scenario: Scenario, result: ScenarioResult, observed: Observed) -> list[str]:
    matches = _matches_by_step(result)
    numbers = _program_by_step(result)
    unchecked = []
    for outcome in observed.outcomes:
        steps = [step for step, number in numbers.items() if number == numbers[outcome.step]]
        lines = list(_lines_of(outcome, observed))
        read_whole = set(_pipe_lines_read_whole(scenario.steps[outcome.step], outcome))
        checked = set(read_whole)
        for number in steps:
            frame = result.steps[number].frame
            step = scenario.steps[number]
            if frame and not STEPS[step.kind].starts and _reads_the_screen_whole(step):
                checked |= set(_tidy(frame.text))
                if step.fields.get("scrollback"):
                    checked |= _shown_until(number, outcome, observed)
            found = [*matches.get(number, ()), as_text(step.fields.get("bytes", "").encode())]
            for piece in _tidy("\n".join(found)):
                if any(piece in line for line in read_whole):
                    continue
                holding = [line for line in lines if piece in line and line not in checked]
                checked.update([piece] if piece in holding else holding[:1])
        unchecked += [line for line in lines if line not in checked]
    return list(dict.fromkeys(unchecked))


def _matches_by_step(result: ScenarioResult) -> dict[int, list[str]]:
    matches: dict[int, list[str]] = {}
    number = 0
    for event in result.events:
        if isinstance(event, events.StepBegan):
            number = event.number
        elif isinstance(event, events.Matched):
            matches.setdefault(number, []).append(event.text)
    return matches


def _program_by_step(result: ScenarioResult) -> dict[int, int | None]:
    ended = [event for event in result.events if isinstance(event, events.StepEnded)]
    return {each.number: each.program for each in ended if not result.steps[each.number].cleanup}


def _tidy(text: str) -> list[str]:
    lines = (line.strip(_BOXES + " \t") for line in text.split("\n"))
    return [line for line in lines if any(map(str.isalnum, line))]


def _lines_of(outcome: Outcome, observed: Observed) -> Iterator[str]:
    yield from _tidy(f"{outcome.stdout}\n{outcome.stderr}")
    answers = [answer for answer in observed.answers if answer.program == outcome.step]
    for answer, following in zip(answers, [*answers[1:], None], strict=False):
        if not answer.is_drawn:
            yield from _tidy(answer.printed)
        elif ends_a_stage(answer, following):
            yield from _tidy(answer.frame.text)


def _shown_until(step: int, outcome: Outcome, observed: Observed) -> set[str]:
    lines: set[str] = set()
    for answer in observed.answers:
        if answer.program == outcome.step and answer.step <= step:
            lines.update(_tidy(answer.frame.text), _tidy(answer.printed))
    return lines


def _pipe_lines_read_whole(start: Step, outcome: Outcome) -> Iterator[str]:
    """No match tells of these."""
    if "stdout_to" in start.fields:  # then it counts as a written file
        yield from _tidy(outcome.stdout)
    for stream in ("stdout", "stderr"):
        text = getattr(outcome, stream)
        lines = text.removesuffix("\n").split("\n")
        for fields in _positive_checks(start.fields.get(stream)):
            if re.fullmatch(r"-?\d+", str(fields.get("line"))):
                number = int(fields["line"])
                yield from _tidy("".join(lines[number - (number > 0) :][:1]))
            elif _READ_THE_WHOLE & fields.keys() and not _NARROW & fields.keys():
                yield from _tidy(text)


def _positive_checks(raw: Any) -> Iterator[dict[str, Any]]:
    if isinstance(raw, dict):
        yield raw
        raw = raw.get("all") if not _NARROW & raw.keys() else None
    for item in raw if isinstance(raw, list) else ():
        yield from _positive_checks(item)


def _reads_the_screen_whole(step: Step) -> bool:
    if step.kind == "snapshot" or (STEPS[step.kind].reads_screen and step.fields.get("whole")):
        return True
    has_whole = bool(_READ_THE_WHOLE & step.fields.keys())
    return STEPS[step.kind].reads_screen and has_whole and not {"row", "line"} & step.fields.keys()


def unchecked_files(scenario: Scenario, result: ScenarioResult, observed: Observed) -> list[str]:
    """A file is looked at if a later check names it: its path, a glob, or a folder above it."""
    said = {each.number: each.text for each in result.events if isinstance(each, events.StepBegan)}
    unchecked = []
    for outcome in observed.outcomes:
        later = range(outcome.step + 1, len(scenario.steps))
        checks = [number for number in later if _may_read_files(scenario.steps[number])]
        for file in outcome.files:
            if file.change == "deleted" or housekeeping(file.path):
                continue
            if not any(_names(scenario.steps[each], said[each], file.path) for each in checks):
                unchecked.append(as_written(file.path))
    return list(dict.fromkeys(unchecked))


def _may_read_files(step: Step) -> bool:
    spec = STEPS[step.kind]
    return bool(spec.starts) or (spec.asserts and not spec.needs_terminal(step.fields))


def _names(step: Step, filled_in: str, path: str) -> bool:
    name = re.escape(path.rpartition("/")[2])
    if re.search(rf"(?<![\w.-]){name}(?![\w.:-])", filled_in):
        return True
    if STEPS[step.kind].starts:
        return False
    looked_at = {key: value for key, value in step.fields.items() if key not in ("ignore", "lacks")}
    for text in texts_in(looked_at):
        for variable, start in (("${work}", "."), ("${home}", "~"), ("${root}", "..")):
            text = text.replace(variable, start)
        if Tree([path]).covered(Glob.of(text)) and path.startswith("~/") == text.startswith("~"):
            return True
    return False
