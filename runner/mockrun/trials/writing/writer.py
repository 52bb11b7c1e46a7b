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
from mockrun.trials.writing.checks import Checks, NewStep
from mockrun.trials.writing.files import add_file_checks
from mockrun.trials.writing.lines import MOST_LINES, line_checks, whole_check
from mockrun.trials.writing.screens import SteadyScreen, screen_checks
from mockrun.trials.writing.steady import SteadyRules

_LARGEST_SOURCE = 1 << 20
_CHECK_ALL = {"equals", "exactly", "same_as", "snapshot", "empty", "whole"}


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
        closing = _add_answers(checks, scenario, answers, runs, marked, outcome)
        later = [each.step for each in runs[0].outcomes if each.step > outcome.step]
        window_end = min(later, default=len(scenario.steps)) - 1
        if STEPS[scenario.steps[outcome.step].kind].starts == "terminal":
            _add_exit(checks, scenario, [each for each, _ in outcomes])
            for step in closing:
                checks.add(outcome.last_step, *step)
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
    outcome: Outcome,
) -> list[NewStep]:
    """Gives the checks that must follow the program's exit, since it may print until then."""
    spawn = scenario.steps[outcome.step]
    has_ended = outcome.code is not None and not outcome.was_interrupted
    earlier = None
    is_consumed = True  # all the output so far
    closing: list[NewStep] = []
    for answer, following in zip(answers, [*answers[1:], None], strict=False):
        versions = [
            (each, run.root) for run in runs for each in run.answers if each.step == answer.step
        ]
        screen = SteadyScreen(checks, versions, was_live=bool(earlier and earlier.is_live))
        is_long = answer.printed.count("\n") > MOST_LINES and screen.can_be_stored
        is_for_the_screen = is_long or any(each.is_drawn for each, _ in versions)
        own = scenario.steps[answer.step : following.step if following else outcome.last_step + 1]
        after = answer.step
        last: list[NewStep] = []
        if not is_for_the_screen:
            is_consumed = _add_passages(checks, scenario, versions, is_consumed)
            after = answer.passages[-1].after
            # Before an input, it fails an answer that comes too early.
            is_needed = following is None or (answer.printed.strip() and after < following.step)
            if is_consumed and is_needed and all(step.kind != "expect_no_more" for step in own):
                last.append(("expect_no_more", None))
        if is_for_the_screen or answer.step in marked:
            steps, is_consumed = screen_checks(
                checks, screen, earlier, typed=str(own[0].fields.get("text", ""))
            )
            last += steps
        for step in (on_terminal(spawn, *each) for each in last):
            if following is None and has_ended:
                closing.append(step)
            else:
                checks.add(after, *step)
        earlier = screen
    return closing


def _add_passages(
    checks: Checks, scenario: Scenario, versions: list[tuple[Answer, str]], is_consumed: bool
) -> bool:
    """`is_consumed` says whether checks have consumed all output so far. Gives that afterwards."""
    answer = versions[0][0]
    for passage in answer.passages:
        texts = []
        for version, root in versions:
            text = "".join(each.text for each in version.passages if each.after == passage.after)
            texts.append((text, root))
        for check in line_checks(checks, texts, is_cut=passage.reader is not None):
            if check:
                step = ("expect_next" if is_consumed else "expect", check)
                checks.add(passage.after, *on_terminal(scenario.steps[answer.program], *step))
            is_consumed = check is not None
        if passage.reader is not None:
            if is_consumed and _can_be_exact(scenario.steps[passage.reader]):
                checks.exact.add(passage.reader)
            is_consumed = True
    return is_consumed


def _can_be_exact(step: Step) -> bool:
    """Bytes may lie anywhere in a passage, and a * at the end would take more than it did."""
    if step.kind != "expect" or step.fields.keys() & {"bytes", "hex", "any"}:
        return False
    like = str(step.fields.get("like", ""))
    return like == like.strip("*")


def on_terminal(spawn: Step, name: str, value: Any) -> tuple[str, Any]:
    """The step, for the terminal that this `spawn` has named, if it has."""
    if "terminal" not in spawn.fields:
        return name, value
    if value is None:
        value = {}
    elif isinstance(value, list):
        value = {"all": value}
    elif not isinstance(value, dict):
        value = {STEPS[name].main_field: value}
    return name, {**value, "terminal": spawn.fields["terminal"]}


def _add_exit(checks: Checks, scenario: Scenario, outcomes: list[Outcome]) -> None:
    outcome = outcomes[0]
    endings = {(each.code, each.signal) for each in outcomes}
    is_checked = any(
        step.kind == "expect_exit" for step in scenario.steps[outcome.step : outcome.last_step + 1]
    )
    if is_checked or outcome.code is None or outcome.was_interrupted or len(endings) > 1:
        return
    step = on_terminal(scenario.steps[outcome.step], "expect_exit", outcome.code)
    checks.add(outcome.last_step, *step)


def _add_pipes(checks: Checks, step: Step, outcomes: list[tuple[Outcome, str]]) -> None:
    for stream in ("stdout", "stderr"):
        own = step.fields.get(stream, {})
        if own.keys() & _CHECK_ALL and not own.keys() & {"line", "json", "yaml", "toml"}:
            continue
        texts = [(getattr(each, stream), root) for each, root in outcomes]
        check: Any = {"empty": True}
        if any(text.strip() for text, _ in texts):
            check = whole_check(checks, texts)
        elif any(text for text, _ in texts):
            continue
        checks.within.setdefault(outcomes[0][0].step, {})[stream] = [own, check] if own else check


def _rules(scenario: Scenario) -> SteadyRules:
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
    return SteadyRules(scenario.project, programs, *texts, has_secrets=bool(scenario.secrets))
