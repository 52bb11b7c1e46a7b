"""From the steps that passed in a session to a strict scenario that runs by itself."""

import textwrap
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from mockrun.authoring.live.answers import Data, exit_data
from mockrun.authoring.live.draft import Draft, own_line
from mockrun.authoring.live.workspace import Workspace
from mockrun.loading.loader import Loaded
from mockrun.model.problem import BadValue, Location, Problem
from mockrun.model.quoting import step_as_yaml
from mockrun.model.result import Doubt, ScenarioResult
from mockrun.model.scenario import Scenario
from mockrun.model.variables import escape_references
from mockrun.pool.messages import UncheckedExit
from mockrun.pool.pool import Stop
from mockrun.report.as_json import scenario_data
from mockrun.report.problems import problem_data
from mockrun.steps import STEPS

# These doubts are about a program, so taking out the step that they point at settles nothing.
_ABOUT_A_PROGRAM = ("exit", "server")


class History(NamedTuple):
    draft: Draft  # with the steps that passed
    unplayed: tuple[str, ...] = ()  # the other steps of the file that was opened
    doubts: tuple[Doubt, ...] = ()  # about the draft's steps
    unchecked_exits: tuple[UncheckedExit, ...] = ()

    def with_doubts(self, doubts: Iterable[Doubt]) -> "History":
        known = {(doubt.kind, doubt.line): doubt for doubt in self.doubts}
        for doubt in doubts:
            # The line of a step that failed will be another step's.
            has_passed = self.draft.step_at(doubt.line) is not None
            if has_passed and doubt.location.file == self.draft.name:
                known.setdefault((doubt.kind, doubt.line), doubt)
        return self._replace(doubts=tuple(known.values()))


class Export:
    def __init__(
        self,
        workspace: Workspace,
        history: History,
        variables: Mapping[str, str],
        secrets: Collection[str],
    ) -> None:
        if not history.draft.steps:
            raise BadValue("No step has passed yet, so there is nothing to export.")
        self._workspace = workspace
        self._draft = history.draft
        self._variables = variables
        self._warnings: list[Problem] = []
        self._replay: Data | None = None
        self._make_strict(history)
        self._write_variables(secrets)
        if history.unplayed:
            self._warn(
                f"Of the file's steps, the last {len(history.unplayed)} are left out, "
                "because they did not run or did not pass.",
                "Copy those that you still need.",
            )

    def data(self) -> Data:
        loaded = self._load()
        warnings = [*loaded.problems, *self._warnings, *loaded.warnings]
        return {
            "scenario": self._draft.text(),
            "warnings": [problem_data(warning) for warning in warnings],
            "replay": self._replay,
        }

    def replay(self, stop: Stop) -> bool:
        """Whether it passed."""
        loaded = self._load()
        results = [ScenarioResult.of_problem(problem) for problem in loaded.problems]
        if not results:
            results += self._workspace.run(loaded.scenarios, stop).scenarios
        worst = next((each for each in results if each.status != "passed"), results[0])
        whole = scenario_data(worst)
        self._replay = {key: whole[key] for key in ("status", "failure")}
        return worst.status == "passed"

    def skip_replay(self, reason: str) -> None:
        self._replay = {"status": "skipped", "failure": None}
        self._warn(reason, "Save it, close the session, and run it.")

    def _make_strict(self, history: History) -> None:
        """What passed with a doubt would fail under `strict`, so each doubt is settled."""
        loaded = self._load()
        steps = list(self._draft.steps)
        for doubt in history.doubts:
            index = self._draft.step_at(doubt.line)
            if index is None or doubt.kind in _ABOUT_A_PROGRAM:
                continue
            if loaded.scenarios and _only_checks(loaded.scenarios[0], doubt.line):
                steps[index] = textwrap.indent(self._draft.steps[index], "# ", lambda _: True)
                self._warn(
                    f"A check in doubt is kept only as a comment. {doubt.message}", doubt.hint
                )
            else:
                self._warn(f"A step in doubt will fail under strict. {doubt.message}", doubt.hint)
        self._draft = self._draft.with_steps(steps)
        if not any(line.startswith("-") for step in steps for line in step.split("\n")):
            raise BadValue("Each step that passed is in doubt, so there is nothing to export.")
        added: dict[int, list[tuple[str, Any]]] = {}
        for exited, terminal, line in history.unchecked_exits:
            fields = exit_data(exited)
            if terminal:
                fields["terminal"] = terminal
            added.setdefault(line, []).append(("expect_exit", fields))
            self._warn(
                f'A program {exited}, so "expect_exit" is added for that.',
                "If it should not have ended so, correct that step and the program.",
            )
        self._insert(added)
        self._draft = self._draft.without_blanks().with_section("strict", "strict: true\n")

    def _write_variables(self, secrets: Collection[str]) -> None:
        given = {name: escape_references(value) for name, value in self._variables.items()}
        hidden = {name: f"${{env.{name.upper()}}}" for name in given if name in secrets}
        self._draft = self._draft.with_variables(given | hidden)
        self._variables = {name: self._variables[name] for name in hidden}

    def _insert(self, after_lines: Mapping[int, list[tuple[str, Any]]]) -> None:
        steps = []
        for step, lines in zip(self._draft.steps, self._draft.lines_of_steps(), strict=True):
            steps.append(step)
            for line in lines:
                steps += [step_as_yaml(*added) + "\n" for added in after_lines.get(line, [])]
        self._draft = self._draft.with_steps(steps)

    def _load(self) -> Loaded:
        return self._workspace.load(self._draft, self._variables)

    def _warn(self, message: str, hint: str = "") -> None:
        self._warnings.append(Problem(Location(self._draft.name), message, hint))


def _only_checks(scenario: Scenario, line: int) -> bool:
    """Whether the steps after this one can do without it."""
    for step in scenario.steps:
        if own_line(step) == line:
            spec = STEPS[step.kind]
            return spec.asserts and not (spec.starts or step.captures or step.included_at)
    return False
