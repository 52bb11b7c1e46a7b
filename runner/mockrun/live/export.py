"""From the steps that passed in a session to a scenario that runs by itself."""

import itertools
import re
from collections.abc import Collection, Mapping
from typing import Any

from mockrun import waits
from mockrun.language.registry import STEPS
from mockrun.live import Data
from mockrun.live.draft import Draft, History
from mockrun.live.messages import Pause
from mockrun.live.moving import moved
from mockrun.live.workspace import Workspace
from mockrun.loading.loader import Loaded
from mockrun.model.problem import BadValue, InvalidScenarios, Location, Problem
from mockrun.model.quoting import as_yaml, step_lines
from mockrun.model.result import ScenarioResult
from mockrun.model.scenario import Scenario, Step
from mockrun.model.variables import escape_references
from mockrun.pool.pool import Stop
from mockrun.report.as_json import problem_data, scenario_data
from mockrun.trials.added_checks import added_checks
from mockrun.trials.pacing import Pace
from mockrun.trials.writing.checks import NewStep, passing_over


class Export:
    def __init__(
        self,
        workspace: Workspace,
        history: History,
        variables: Mapping[str, str],
        secrets: Collection[str],
        path: str | None = None,
    ) -> None:
        """`path` is where it will be saved, if not beside the file that was opened."""
        if not history.steps:
            raise BadValue("No step has passed yet, so there is nothing to export.")
        self._workspace = workspace
        self._draft = history.draft()
        self._pauses = history.pauses
        self._variables = variables
        self._warnings: list[Problem] = []
        self._replay: Data | None = None
        self._expect_exits(history)
        if path:
            self._draft = moved(self._draft, path)
        self._write_variables(secrets)
        if history.unplayed:
            self._warn(
                f"Of the file's steps, the last {len(history.unplayed)} are left out, "
                "because they did not run or did not pass.",
                "Copy those that you still need.",
            )

    def data(self) -> Data:
        loaded = self._load()
        warnings = [*self._warnings, *loaded.problems, *loaded.warnings]
        return {
            "warnings": [problem_data(warning) for warning in warnings],
            "scenario": self._draft.text(),
            "replay": self._replay,
        }

    def complete(self, all_checks: bool, stop: Stop) -> None:
        """Add the waits that it needs, or all checks, and replay it."""
        if all_checks or any(pause.is_late for pause in self._pauses.values()):
            try:
                self._add_checks(all_checks, stop)
            except BadValue as error:
                self._warn(error.message, error.hint)
            except InvalidScenarios:
                pass  # The replay says what is wrong.
        self.add_plain_waits()
        self._run(stop)

    def add_plain_waits(self) -> None:
        """Where an answer came late and no check waits for it, wait as the session did."""
        lines = self._draft.lines_of_steps()
        late = [index for index, pause in self._pauses.items() if pause.is_late]
        for index in late:
            seconds = self._pauses[index].seconds
            if seconds > waits.QUIET:
                self._warn(
                    f"An answer took {seconds:.1f}s, and a replay may go on without it. "
                    f"It came after:  {self._draft.steps[index - 1].strip()}",
                    'Add "expect_screen" there, with a text of that answer.',
                )
        self._insert({lines[index - 1].start: [("wait_for", {"settled": True})] for index in late})

    def _add_checks(self, all_checks: bool, stop: Stop) -> None:
        """Those that the recorder would write: all, or those that wait for a late answer."""
        if all_checks:
            self._press_one_by_one()
        scenarios = self._load().valid()
        if len(scenarios) > 1:
            raise BadValue(
                "No checks can be added, because the export has several combinations.",
                'Without "matrix" and "cases", each answer has one right value.',
            )
        scenario = scenarios[0]
        settings = self._workspace.settings
        spans = _answering_steps(scenario, self._draft, self._pauses)
        with self._workspace.pool_for([scenario]) as pool:
            checks = added_checks(pool, scenario, settings, stop, _paces(spans, self._pauses))
        chosen: dict[int, list[NewStep]] = {}
        for index, span in spans.items():
            awaited = {number: _waits(checks.after.get(number, [])) for number in span}
            if self._pauses[index].is_late and any(awaited.values()):
                self._pauses = {**self._pauses, index: self._pauses[index]._replace(is_late=False)}
                chosen |= awaited
        if all_checks:
            for remark in checks.left_out:
                self._warn(f"No check looks at {remark}.")
            self._add(scenario, checks.after, checks.within, checks.exact)
        else:
            self._add(scenario, chosen, {}, ())

    def _press_one_by_one(self) -> None:
        """So that the screen after each key can be checked."""
        texts = list(self._draft.steps)
        added: dict[int, list[NewStep]] = {}
        for step in self._load().valid()[0].steps:
            index = self._draft.step_at(step.own_line)
            is_plain = step.kind == "press" and not step.fields.keys() & {"times", "gap"}
            keys = step.fields["keys"] if is_plain and not step.included_at else None
            if index is not None and isinstance(keys, list) and len(keys) > 1:
                first, *others = ({**step.fields, "keys": key} for key in keys)
                texts[index] = _with_fields(texts[index], step, first)
                added[index] = [("press", STEPS["press"].shortest(each)) for each in others]
        self._rewrite(texts, added)

    def _add(
        self,
        scenario: Scenario,
        after: Mapping[int, list[NewStep]],
        within: Mapping[int, dict[str, Any]],
        exact: Collection[int],
    ) -> None:
        """All are by the index of a step of the loaded scenario, where includes are laid out."""
        texts = list(self._draft.steps)
        added: dict[int, list[NewStep]] = {}
        for number, step in enumerate(scenario.steps):
            index = self._draft.step_at(step.own_line)
            assert index is not None
            following = scenario.steps[number + 1 : number + 2]
            is_inside = any(each.own_line == step.own_line for each in following)
            if (is_inside and after.get(number)) or (step.included_at and number in within):
                self._warn(f"No check is added at {step.location}, which is in an included file.")
            if not is_inside:
                own = _checks_from(scenario, number + 1, self._draft)
                added[index] = [new for new in after.get(number, []) if _spelled(*new) not in own]
            if number in within and not step.included_at:
                texts[index] = _with_fields(texts[index], step, within[number])
            if number in exact and not step.included_at:
                texts[index] = re.sub(r"(?im)^(-\s+expect)\s*:", r"\1_next:", texts[index], count=1)
        self._rewrite(texts, added)

    def _run(self, stop: Stop) -> None:
        loaded = self._load()
        results = [ScenarioResult.of_problem(problem) for problem in loaded.problems]
        if not results:
            results += self._workspace.run(loaded.scenarios, stop).scenarios
        worst = next((each for each in results if each.status != "passed"), results[0])
        whole = scenario_data(worst)
        self._replay = {key: whole[key] for key in ("status", "failure")}

    def skip_replay(self, reason: str) -> None:
        self._replay = {"status": "skipped", "failure": None}
        self._warn(reason, "Save it, close the session, and run it.")

    def _expect_exits(self, history: History) -> None:
        added: dict[int, list[NewStep]] = {}
        heading = ""
        for exited, terminal, line in history.unchecked_exits:
            fields = exited.as_fields()
            if terminal:
                fields["terminal"] = terminal
            added.setdefault(line, []).append(("expect_exit", fields))
            words = f"This scenario expects an error: a program {exited}."
            heading += f"# {words}\n"
            self._warn(
                f'{words} So "expect_exit" is added for that.',
                'If it was a false start, "undo" its steps and export again.',
            )
        self._insert(added)
        self._draft = self._draft.with_heading(heading).without_blanks()

    def _write_variables(self, secrets: Collection[str]) -> None:
        given = {name: escape_references(value) for name, value in self._variables.items()}
        hidden = {name: f"${{env.{name.upper()}}}" for name in given if name in secrets}
        self._draft = self._draft.with_entries("vars", given | hidden)
        self._variables = {name: self._variables[name] for name in hidden}

    def _rewrite(self, texts: list[str], after_steps: Mapping[int, list[NewStep]]) -> None:
        self._draft = self._draft.with_steps(texts)
        lines = self._draft.lines_of_steps()
        self._insert({lines[index].start: steps for index, steps in after_steps.items()})

    def _insert(self, after_lines: Mapping[int, list[NewStep]]) -> None:
        steps: list[str] = []
        pauses = {}
        for index, lines in enumerate(self._draft.lines_of_steps()):
            steps.append(self._draft.steps[index])
            for line in lines:
                steps += [_spelled(*added) for added in after_lines.get(line, [])]
            if index + 1 in self._pauses:
                pauses[len(steps)] = self._pauses[index + 1]
        self._draft = self._draft.with_steps(steps)
        self._pauses = pauses

    def _load(self) -> Loaded:
        return self._workspace.load(self._draft, self._variables)

    def _warn(self, message: str, hint: str = "") -> None:
        self._warnings.append(Problem(Location(self._draft.name), message, hint))


def _answering_steps(
    scenario: Scenario, draft: Draft, pauses: Mapping[int, Pause]
) -> dict[int, range]:
    """For each pause, the scenario's steps from the last that acted on a terminal up to it."""
    lines = draft.lines_of_steps()
    spans = {}
    for index in pauses:
        before = [step for step in scenario.steps if step.own_line < lines[index - 1].stop]
        for number, step in enumerate(before):
            spec = STEPS[step.kind]
            if spec.starts == "terminal" or spec.sends_input or spec.redraws:
                spans[index] = range(number, len(before))
    return spans


def _paces(spans: Mapping[int, range], pauses: Mapping[int, Pause]) -> dict[int, Pace]:
    return {
        span.start: Pace(pauses[index].screen, pauses[index].seconds)
        for index, span in spans.items()
    }


def _checks_from(scenario: Scenario, first: int, draft: Draft) -> list[str]:
    """The text of the checks that follow one another from there, which need no copy."""
    texts = []
    for step in scenario.steps[first:]:
        index = draft.step_at(step.own_line)
        if index is None or not STEPS[step.kind].asserts or STEPS[step.kind].starts:
            break
        if not STEPS[step.kind].reads_stream:  # A second `expect` looks at later output.
            texts.append(draft.steps[index])
    return texts


def _waits(steps: list[NewStep]) -> list[NewStep]:
    return [step for step in map(passing_over, steps) if step[0] in ("expect", "expect_screen")]


def _spelled(name: str, value: Any) -> str:
    return "\n".join(step_lines(name, value)) + "\n"


def _with_fields(text: str, step: Step, fields: Mapping[str, Any]) -> str:
    """The step is written anew, below the comments that stood above it."""
    heading = itertools.takewhile(lambda line: not line.startswith("-"), text.splitlines(True))
    value = STEPS[step.kind].shortest({**step.fields, **fields})
    text = "".join(heading) + _spelled(step.kind, value)
    if step.name:
        text += f"  name: {as_yaml(step.name)}\n"
    return text
