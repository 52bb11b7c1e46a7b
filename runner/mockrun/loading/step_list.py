"""From written steps to the flat list that runs. Each value is tried with the reader that the run will use."""

import functools
import os
import sys
from collections.abc import Callable
from typing import Any

from mockrun.isolation.paths import is_within, is_within_any
from mockrun.isolation.real_home import current_caller
from mockrun.language import values
from mockrun.language.matchers import capture_names
from mockrun.language.table import Values
from mockrun.loading.discovery import is_yaml
from mockrun.loading.documents import Document, WrittenStep
from mockrun.loading.known import Known
from mockrun.loading.lint import weakening_slips
from mockrun.loading.source import Node
from mockrun.model.problem import BadValue, InvalidScenarios, Problem, did_you_mean
from mockrun.model.scenario import IncludeVars, Step
from mockrun.model.variables import BUILT_IN, expand
from mockrun.steps import STEPS
from mockrun.steps.waiting import TERMINAL_CONDITIONS

MOST_STEPS = 100_000
DEEPEST_INCLUDE = 16
# What is wrong in these is wrong whatever a captured value turns out to be.
_FREE_TEXT = (
    "command",
    "shell",
    "paths_from",
    "text",
    "regex",
    "bytes",
    "equals",
    "stdout",
    "stderr",
    "mask",
)
_COMMON: dict[str, Callable[[Any, Values], Any]] = {
    "timeout": values.parsed(values.duration).read,
    "terminal": expand,
}

ReadIncluded = Callable[[str], Document | None]
CheckLimits = Callable[[str, dict[str, Any], dict[str, Any]], None]


class StepList:
    def __init__(
        self, known: Known, problems: list[Problem], read_included: ReadIncluded, scenario_path: str
    ) -> None:
        self.defined: set[str] = set()  # by captures and includes
        self._known, self._problems, self._read_included = known, problems, read_included
        self._terminals: set[str] = set()
        self._has_terminal = False
        self._is_uncertain = (
            False  # a step was not understood, so what seems to be missing may be its work
        )
        self._count = 0
        self._look_up = functools.cache(functools.partial(_look_up, known.values["project"]))
        self._including = [os.path.realpath(scenario_path)]
        self._is_skipped = known.lenient
        self._check_limits: CheckLimits | None = None
        if sys.platform == "win32" and not self._is_skipped:
            from mockrun.loading.platform_limits import WindowsLimits

            self._check_limits = WindowsLimits().check

    def of(self, written: list[WrittenStep], scopes: tuple[IncludeVars, ...] = ()) -> list[Step]:
        steps = []
        for each in written:
            self._count += 1
            if self._count > MOST_STEPS:
                message = f"With its includes, this scenario has more than the limit of {MOST_STEPS:,} steps."
                raise InvalidScenarios(
                    [each.node.problem(message, "Split it into several scenarios.")]
                )
            if each.fields is None:
                self._pass_over(each)
            elif each.kind == "include":
                steps += self._include(each, scopes)
            else:
                self._check(each, each.fields)
                doubts = tuple(f"{slip.message} {slip.hint}" for slip in weakening_slips(each))
                steps.append(Step(each.kind, each.fields, each.node.location, scopes, doubts))
        return steps

    def _pass_over(self, step: WrittenStep) -> None:
        for name in capture_names(str(step.value.plain())):
            self._known.add_later(name)
        if step.kind in ("", "spawn", "include"):
            self._is_uncertain = True
            self._known.add_later("pid")

    def _check(self, step: WrittenStep, fields: dict[str, Any]) -> None:
        kind, nodes = STEPS[step.kind], step.value.value
        explained = set()
        read: dict[str, Any] = {}
        for name, raw in fields.items():
            try:
                read |= self._try(
                    name, raw, kind.readers[name][1] if name in kind.readers else _COMMON[name]
                )
            except BadValue as error:
                if not (self._is_skipped and isinstance(error, values.NotOnThisPlatform)):
                    self._problems.append(nodes[name].problem(error.message, error.hint))
                    explained.add(nodes[name].line)
        self._problems += [
            fault.problem for fault in step.value_faults if fault.node.line not in explained
        ]
        try:
            if kind.check:
                kind.check(fields)
            if self._check_limits and not explained:
                self._check_limits(step.kind, fields, read)
        except BadValue as error:
            self._problems.append(step.value.problem(error.message, error.hint))
        self._follow_terminals(step, fields)
        if step.kind != "expect_not" and not fields.get("absent"):
            self._follow_captures(step, fields)

    def _try(self, name: str, raw: Any, read: Callable[[Any, Values], Any]) -> dict[str, Any]:
        """The field with its value, or nothing if only the run can read it."""
        known = self._known
        if known.later.intersection(known.names_in(raw)) and name not in _FREE_TEXT:
            known.check_references(raw)
            return {}
        return {name: read(raw, known.values)}

    def _follow_terminals(self, step: WrittenStep, fields: dict[str, Any]) -> None:
        name = self._known.text(step.value.value["terminal"], []) if "terminal" in fields else ""
        if step.kind == "spawn":
            self._has_terminal = True
            self._is_uncertain |= name is None
            self._terminals.add(name or "")
            self._known.add_later("pid")
            return
        needs_one = (
            STEPS[step.kind].needs_terminal
            or (step.kind == "signal" and "pid" not in fields)
            or any(condition in fields for condition in TERMINAL_CONDITIONS)
        )
        if self._is_uncertain:
            return
        if needs_one and not self._has_terminal:
            message = f'"{step.kind}" acts on a terminal, but none has been started.'
            self._problems.append(
                step.node.problem(
                    message, 'Put a "spawn" step before it. A "run" step has no terminal.'
                )
            )
            self._is_uncertain = True  # once is enough
        elif name and name not in self._terminals:
            hint = did_you_mean(
                name,
                self._terminals,
                f"Name it where it starts:  - spawn: {{command: ..., terminal: {name}}}",
            )
            self._problems.append(
                step.value.value["terminal"].problem(f'No terminal is named "{name}".', hint)
            )

    def _follow_captures(self, step: WrittenStep, fields: dict[str, Any]) -> None:
        for matcher in (fields, fields.get("stdout", {}), fields.get("stderr", {})):
            for name in capture_names(matcher["regex"]) if "regex" in matcher else ():
                if name in BUILT_IN and name != "pid":
                    message = f"${{{name}}} is one of mockrun's own variables."
                    self._problems.append(
                        step.value.problem(message, "Give the group another name.")
                    )
                self._known.add_later(name)
                self.defined.add(name)

    def _include(self, step: WrittenStep, scopes: tuple[IncludeVars, ...]) -> list[Step]:
        nodes: dict[str, Node] = step.value.value
        paths = self._included_paths(nodes["file"])
        document = self._read_included(paths[0]) if paths else None
        if paths is None or document is None:
            self._pass_over(step)
            return []
        known = self._known
        given = nodes["vars"].value if "vars" in nodes else {}
        own = document.sections["vars"].value if "vars" in document.sections else {}
        variables = {
            **{name: node for name, node in own.items() if name not in known.values},
            **given,
        }
        shadowed = {name: (known.values.get(name), name in known.later) for name in variables}
        scope = IncludeVars(self._count, tuple(known.define(variables, self._problems).items()))
        self.defined |= variables.keys()
        self._including.append(paths[1])
        steps = self.of(document.steps, (*scopes, scope) if variables else scopes)
        self._including.pop()
        for name, (value, was_later) in shadowed.items():
            known.values.pop(name, None)
            known.later.discard(name)
            known.values |= {} if value is None else {name: value}
            known.later |= {name} if was_later else set()
        return steps

    def _included_paths(self, node: Node) -> tuple[str, str] | None:
        """As it is named, and with links resolved."""
        before = len(self._problems)
        name = self._known.text(node, self._problems)
        if name is None:
            if len(self._problems) == before:
                self._problems.append(
                    node.problem(
                        "An include must be known before the run.", "Name the file itself."
                    )
                )
            return None
        path, real, is_private = self._look_up(node.source.folder, name)
        if real is None:
            message, hint = (
                f"The file {name} does not exist.",
                "Its path starts at the folder of this file.",
            )
        elif is_private:
            message, hint = (
                f"{name} lies in your real home, outside the project.",
                "Move it into the project.",
            )
        elif real in self._including:
            message, hint = (
                f"{name} includes itself, directly or through other files.",
                "Remove one include.",
            )
        elif len(self._including) > DEEPEST_INCLUDE:
            message, hint = (
                f"Includes are nested deeper than the limit of {DEEPEST_INCLUDE}.",
                "Use fewer levels.",
            )
        else:
            return path, real
        self._problems.append(node.problem(message, hint))
        return None


def _look_up(project: str, folder: str, name: str) -> tuple[str, str | None, bool]:
    """An include's path, its real path if it exists, and whether it is one of the person's private files."""
    path = os.path.normpath(os.path.join(folder, name))
    if "\0" in path or not os.path.isfile(path):
        return path, None, False
    real, project, caller = os.path.realpath(path), os.path.realpath(project), current_caller()
    in_project = is_within(real, project) and not caller.covers_a_home(project)
    is_nearby = os.path.basename(real).startswith("_") or is_within(real, os.path.realpath(folder))
    is_for_including = is_nearby and is_yaml(real)
    # A problem in an included file shows its lines, so any other file in the home must not even be read.
    return (
        path,
        real,
        is_within_any(real, caller.real_home) and not (in_project or is_for_including),
    )
