"""Every check that holds in all runs of a scenario: on answers, screens, exits and files."""

import contextlib
import os
import re
from collections.abc import Collection, Sequence
from typing import Any

from mockrun.language.registry import STEPS
from mockrun.model.observed import Answer, Observed, Outcome
from mockrun.model.scenario import Scenario, Step
from mockrun.model.variables import texts_in
from mockrun.trials.writing.checks import Checks
from mockrun.trials.writing.files import add_file_checks
from mockrun.trials.writing.lines import MOST_LINES, line_checks
from mockrun.trials.writing.screens import Screen, add_screen_checks, ends_a_stage, only_spun
from mockrun.trials.writing.steady import Rules

_LARGEST_SOURCE = 1 << 20


def write_checks(
    scenario: Scenario,
    runs: Sequence[Observed],
    folder: str | None = None,
    marked: Collection[int] = (),
) -> Checks:
    """The first of the `runs` leads: the others may lack some of its answers.

    `folder` is as for `Checks`. The screen after each step that is `marked` is checked whole.
    """
    checks = Checks(_rules(scenario), folder)
    for outcome in runs[0].outcomes:
        outcomes = [
            (each, run.root) for run in runs for each in run.outcomes if each.step == outcome.step
        ]
        answers = [answer for answer in runs[0].answers if answer.program == outcome.step]
        _add_answers(checks, scenario, answers, runs, marked)
        later = [each.step for each in runs[0].outcomes if each.step > outcome.step]
        window_end = min(later, default=len(scenario.steps)) - 1
        if STEPS[scenario.steps[outcome.step].kind].starts == "terminal":
            _add_exit(checks, scenario, [each for each, _ in outcomes])
        else:
            _add_pipes(checks, scenario.steps[outcome.step], outcomes)
        is_alone = outcome.has_all_changes and outcome.last_step <= window_end
        add_file_checks(checks, outcomes, window_end, lists_changes=is_alone)
    return checks


def _add_answers(
    checks: Checks,
    scenario: Scenario,
    answers: list[Answer],
    runs: Sequence[Observed],
    marked: Collection[int],
) -> None:
    earlier = None
    was_live = False
    for answer, following in zip(answers, [*answers[1:], None], strict=False):
        versions = [
            (each, run.root) for run in runs for each in run.answers if each.step == answer.step
        ]
        screen = Screen(checks, versions, was_live)
        step = scenario.steps[answer.step]
        before = {after: len(steps) for after, steps in checks.after.items()}
        is_drawn = any(each.is_drawn for each, _ in versions)
        is_long = answer.printed.count("\n") > MOST_LINES and screen.can_be_stored
        if not is_drawn and not is_long:
            _add_passages(checks, versions)
        if is_drawn or is_long or answer.step in marked:
            is_last = ends_a_stage(answer, following) and not only_spun(screen, earlier)
            wants_all = is_long or answer.step in marked or is_last
            add_screen_checks(checks, screen, earlier, str(step.fields.get("text", "")), wants_all)
        for after, steps in checks.after.items():
            for index in range(before.get(after, 0), len(steps)):
                steps[index] = _on_terminal(scenario.steps[answer.program], *steps[index])
        earlier = screen
        was_live = screen.is_live


def _add_passages(checks: Checks, versions: list[tuple[Answer, str]]) -> None:
    for passage in versions[0][0].passages:
        texts = []
        for answer, root in versions:
            text = "".join(each.text for each in answer.passages if each.after == passage.after)
            texts.append((text, root))
        for check in line_checks(checks, texts, passage.begins_line):
            checks.add(passage.after, "expect", check)


def _on_terminal(spawn: Step, name: str, value: Any) -> tuple[str, Any]:
    """The step, for the terminal that this `spawn` has named, if it has."""
    if "terminal" not in spawn.fields:
        return name, value
    if isinstance(value, list):
        value = {"all": value}
    elif not isinstance(value, dict):
        value = {next(iter(STEPS[name].schema["properties"])): value}
    return name, {**value, "terminal": spawn.fields["terminal"]}


def _add_exit(checks: Checks, scenario: Scenario, outcomes: list[Outcome]) -> None:
    outcome = outcomes[0]
    endings = {(each.code, each.signal) for each in outcomes}
    is_checked = any(
        step.kind == "expect_exit" for step in scenario.steps[outcome.step : outcome.last_step + 1]
    )
    if is_checked or outcome.code is None or outcome.was_interrupted or len(endings) > 1:
        return
    step = _on_terminal(scenario.steps[outcome.step], "expect_exit", outcome.code)
    checks.add(outcome.last_step, *step)


def _add_pipes(checks: Checks, step: Step, outcomes: list[tuple[Outcome, str]]) -> None:
    for stream in ("stdout", "stderr"):
        found = line_checks(checks, [(getattr(each, stream), root) for each, root in outcomes])
        if found and stream not in step.fields:
            fields = checks.within.setdefault(outcomes[0][0].step, {})
            fields[stream] = {"in_order": found} if len(found) > 1 else found[0]


def _rules(scenario: Scenario) -> Rules:
    typed: list[str] = []
    programs = []
    paths = []
    files = scenario.entries.get("files", ())
    sources = [text for file in files for text in texts_in(file.value)]
    for step in scenario.steps:
        spec = STEPS[step.kind]
        if spec.starts:
            command = " ".join(texts_in(step.fields.get("command", step.fields.get("shell"))))
            programs += [os.path.basename(word) for word in command.split()[:1]]
            for path in re.findall(r"\$\{project\}/([^\s'\"]+)", command):
                paths.append(os.path.join(scenario.project, path))
            sources.append(command)
        elif spec.sends_input:
            typed += texts_in(step.fields)
    for file in files:
        if "from" in file.value:
            paths.append(os.path.join(file.folder, file.value["from"]))
    for path in filter(os.path.isfile, paths):
        with contextlib.suppress(OSError), open(path, "rb") as source:
            sources.append(source.read(_LARGEST_SOURCE).decode(errors="replace"))
    texts = ("\n".join(typed), "\n".join(sources))
    return Rules(scenario.project, programs, *texts, has_secrets=bool(scenario.secrets))
