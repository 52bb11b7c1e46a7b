"""From written steps to the flat list that runs. All that is known of a step is its StepSpec."""

import copy
import functools
import os
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from itertools import count
from typing import NamedTuple, TypeVar

from mockrun.checks.matchers import capture_names
from mockrun.isolation.paths import is_within, is_within_any
from mockrun.isolation.real_home import current_caller
from mockrun.language.fields import Fields, Values
from mockrun.language.registry import STEPS
from mockrun.language.spec import Arguments, Earlier, StepSpec
from mockrun.language.values import OFF_WINDOWS
from mockrun.loading.discovery import is_yaml
from mockrun.loading.documents import Document, WrittenStep
from mockrun.loading.known import UNREAD, Known
from mockrun.loading.shaping import Text
from mockrun.loading.slips import NeverFound, blank_cell
from mockrun.loading.source import Node
from mockrun.model.problem import BadValue, InvalidScenarios, Problem, did_you_mean
from mockrun.model.quoting import as_yaml
from mockrun.model.scenario import IncludeVars, Step
from mockrun.model.variables import BUILT_IN, UnknownVariable, values_under

MOST_STEPS = 100_000

ReadIncluded = Callable[[str], Document | None]
State = TypeVar("State")
DEEPEST_INCLUDE = 16


class IncludedFile(NamedTuple):
    path: str  # as it is named
    real: str  # with links resolved


class Includes:
    """Finds the file that an `include` names, and refuses one that must not be read."""

    def __init__(self, project: str, scenario_path: str) -> None:
        self.open: list[str] = []  # the included files that are being read, by real path
        self._project = project
        self._scenario_path = scenario_path
        self._found: dict[tuple[str, str], IncludedFile] = {}

    def find(self, folder: str, name: str) -> IncludedFile:
        if (folder, name) not in self._found:
            self._found[folder, name] = self._look_up(folder, name)
        found = self._found[folder, name]
        if found.real in (self._real_scenario_path, *self.open):
            raise BadValue(
                f"{name} includes itself, directly or through other files.", "Remove one include."
            )
        if len(self.open) >= DEEPEST_INCLUDE:
            raise BadValue(
                f"Includes are nested deeper than the limit of {DEEPEST_INCLUDE}.",
                "Use fewer levels.",
            )
        return found

    @functools.cached_property
    def _real_scenario_path(self) -> str:
        return os.path.realpath(self._scenario_path)

    def _look_up(self, folder: str, name: str) -> IncludedFile:
        path = os.path.normpath(os.path.join(folder, name))
        if "\0" in path or not os.path.isfile(path):
            raise BadValue(
                f"The file {name} does not exist.", "Its path starts at the folder of this file."
            )
        real = os.path.realpath(path)
        caller = current_caller()
        project = os.path.realpath(self._project)
        in_project = is_within(real, project) and not caller.covers_a_home(project)
        is_nearby = os.path.basename(real).startswith("_") or is_within(
            real, os.path.realpath(folder)
        )
        is_for_including = is_nearby and is_yaml(real)
        # A problem in an included file shows its lines, so no other file in the home is even read.
        if is_within_any(real, caller.real_home) and not (in_project or is_for_including):
            raise BadValue(
                f"{name} lies in your real home, outside the project.", "Move it into the project."
            )
        return IncludedFile(path, real)


class StepList:
    def __init__(
        self,
        known: Known,
        problems: list[Problem],
        read_included: ReadIncluded,
        scenario_path: str,
        entry_names: Mapping[str, Collection[str]] | None,
        first_include: int = 0,
    ) -> None:
        self.defined: set[str] = set()  # by captures and includes
        self.never_found = NeverFound()
        self.known = known
        self._problems = problems
        self._read_included = read_included
        self._includes = Includes(known.values["project"], scenario_path)
        self._terminals: set[str] = set()  # the one without a name is ""
        self._current = ""
        self._redrawn: set[str] = set()
        self._is_piped: dict[str, bool] = {}
        self._has_program = False
        self._is_uncertain = False  # a step was not understood, and may have started anything
        self._entry_names = entry_names
        self._kinds: set[str] = set()
        self._count = 0
        self._include_numbers: Iterator[int] = count(first_include)

    def allow_for_unknown_steps(self) -> None:
        self._is_uncertain = True

    def branch(self, problems: list[Problem]) -> "StepList":
        """A list that goes on from here, and leaves this one as it is."""
        branch = _copied(self)
        branch.known = _copied(self.known)
        branch.never_found = _copied(self.never_found)
        branch._includes = _copied(self._includes)
        branch._problems = problems
        branch._count = 0
        return branch

    def of(
        self, written: list[WrittenStep], scopes: tuple[IncludeVars, ...] = (), label: str = ""
    ) -> list[Step]:
        steps = []
        for each in written:
            self._count += 1
            if self._count > MOST_STEPS:
                message = (
                    "With its includes, this scenario has more than the limit of "
                    f"{MOST_STEPS:,} steps."
                )
                hint = "Split it into several scenarios."
                raise InvalidScenarios([each.problem(message, hint)])
            name = label
            if each.label:
                name = self.known.text(each.label, self._problems) or each.label.value
            if each.fields is None:
                self._pass_over(each)
            elif each.kind == "include":
                included = self._include(each, scopes, name)
                steps += [step._replace(included_at=each.location.line) for step in included]
            else:
                steps.append(self._step(each, each.fields, scopes, name))
        return steps

    def _step(
        self, step: WrittenStep, fields: Fields, scopes: tuple[IncludeVars, ...], label: str
    ) -> Step:
        spec = STEPS[step.kind]
        arguments = self._try_fields(step, fields, spec)
        terminal = self._follow_programs(step, fields, spec)
        if arguments is not None:
            self._apply_rules(step, spec, arguments, terminal)
        texts = step.texts()
        if spec.asserts:
            self._problems += self.never_found.slips(texts, spec.reads_screen)
        for text in texts if self.known.blank_cells else ():
            self._problems += blank_cell(text, self.known)
        self._require_what_it_follows(step, fields, spec)
        captures = self._follow_captures(texts)
        return Step(step.kind, fields, step.location, scopes, label, captures)

    def _require_what_it_follows(self, step: WrittenStep, fields: Fields, spec: StepSpec) -> None:
        try:
            if spec.follows and self._entry_names is not None:
                known = self.known
                values = {name: known.values[name] for name in known.values.keys() - known.later}
                spec.follows(fields, Earlier(self._kinds, self._entry_names, values))
        except BadValue as error:
            location = error.location or step.location
            self._problems.append(Problem(location, error.message, error.hint))
        self._kinds.add(step.kind)

    def _pass_over(self, step: WrittenStep) -> None:
        """What it would have defined must not cause problems of its own."""
        self._kinds.add(step.kind)
        for name in _captured_by(step.value.plain()):
            self.known.add_later(name)
        if step.kind not in STEPS or STEPS[step.kind].starts:
            self._is_uncertain = True
            self.known.add_later("pid")

    def _try_fields(self, step: WrittenStep, fields: Fields, spec: StepSpec) -> Arguments | None:
        """None unless every field could be read."""
        self.known.names_in(fields)
        arguments = dict(spec.record.defaults)
        problems: list[Problem] = []
        value = step.value
        for parameter, read in spec.parts(fields):
            arguments[parameter] = self.known.attempt(
                value, partial(_before_its_captures, read, fields), problems
            )
        # A reader says more about a wrong value than the schema does.
        explained = {problem.location.line for problem in problems}
        problems += [
            each.problem
            for each in step.value_faults
            if each.problem.location.line not in explained
        ]
        self._problems += problems
        if any(value is UNREAD for value in arguments.values()):
            return None
        return arguments

    def _apply_rules(
        self, step: WrittenStep, spec: StepSpec, arguments: Arguments, terminal: str
    ) -> None:
        try:
            if spec.validate:
                spec.validate(arguments)
            if terminal in self._is_piped and step.fields is not None and not self._is_uncertain:
                spec.require_its_kind(step.fields, self._is_piped[terminal])
        except BadValue as error:
            self._problems.append(step.value.problem(error.message, error.hint))
        if sys.platform != "win32" or self.known.lenient:
            return
        try:
            if spec.on_windows:
                spec.on_windows(arguments)
            if spec.reads_stream and terminal in self._redrawn:
                raise BadValue(
                    "After a resize, a Windows console may print its old text again.",
                    'Use "expect_screen".',
                )
        except BadValue as error:
            self._problems.append(step.value.problem(error.message, f"{error.hint} {OFF_WINDOWS}"))

    def _follow_programs(self, step: WrittenStep, fields: Fields, spec: StepSpec) -> str:
        """Return the name of the terminal that it acts on."""
        name = self.known.text(step.value.value["terminal"], []) if "terminal" in fields else ""
        if spec.starts == "terminal":
            self._is_uncertain |= name is None
            self._current = name or ""
            self._terminals.add(self._current)
            self._redrawn.discard(self._current)
            self._is_piped[self._current] = fields.get("pipes", False)
            self.known.add_later("pid")
        elif not self._is_uncertain:
            self._require_a_program(step, fields, spec, name)
        self._has_program |= spec.starts is not None
        if spec.redraws:
            self._redrawn.add(name or self._current)
        return name or self._current

    def _require_a_program(
        self, step: WrittenStep, fields: Fields, spec: StepSpec, name: str | None
    ) -> None:
        if spec.needs_terminal(fields) and not self._terminals:
            message = f'"{step.kind}" acts on a terminal, but none has been started.'
            hint = 'Put a "spawn" step before it. A "run" step has no terminal.'
            self._problems.append(step.problem(message, hint))
            self._is_uncertain = True  # once is enough
        elif spec.needs_program and not self._has_program:
            message = f'"{step.kind}" looks at what a program did, but none has been started.'
            self._problems.append(step.problem(message, 'Put it after a "run" or "spawn".'))
        elif name and name not in self._terminals:
            example = as_yaml({"command": "mock echo", "terminal": name})
            hint = did_you_mean(
                name, self._terminals, f"Name it where it starts:  - spawn: {example}"
            )
            node = step.value.value["terminal"]
            self._problems.append(node.problem(f'No terminal is named "{name}".', hint))

    def _follow_captures(self, texts: list[Text]) -> tuple[str, ...]:
        names = []
        for role, node, is_negative, _ in texts:
            if role == "variable":
                names.append(node.value)
            elif role == "regex" and not is_negative:
                groups = capture_names(node.value)
                names += groups
                for name in set(groups).intersection(BUILT_IN) - {"pid"}:
                    message = f"${{{name}}} is one of mockrun's own variables."
                    self._problems.append(node.problem(message, "Give the group another name."))
        for name in names:
            self.known.add_later(name)
        self.defined.update(names)
        return tuple(names)

    def _include(
        self, step: WrittenStep, scopes: tuple[IncludeVars, ...], label: str
    ) -> list[Step]:
        nodes: dict[str, Node] = step.value.value
        file = self._included_file(nodes["file"])
        document = self._read_included(file.path) if file else None
        if file is None or document is None:
            self._pass_over(step)
            return []
        known = self.known
        own = document.sections["vars"].value if "vars" in document.sections else {}
        variables = {name: node for name, node in own.items() if name not in known.values}
        variables |= nodes["vars"].value if "vars" in nodes else {}
        outer_values = {name: known.values[name] for name in variables if name in known.values}
        outer_later = known.later.intersection(variables)
        defined = known.define(variables, self._problems)
        if variables:
            scopes = (*scopes, IncludeVars(next(self._include_numbers), tuple(defined.items())))
        self.defined |= variables.keys()
        self._includes.open.append(file.real)
        steps = self.of(document.steps, scopes, label)
        self._includes.open.pop()
        # Its variables end with it, unless one of its steps has captured that name.
        captured = {name for each in steps for name in each.captures}
        for name in variables.keys() - captured:
            known.values.pop(name, None)
            known.later.discard(name)
        known.values |= {name: outer_values[name] for name in outer_values.keys() - captured}
        known.later |= outer_later
        return steps

    def _included_file(self, node: Node) -> IncludedFile | None:
        before = len(self._problems)
        name = self.known.text(node, self._problems)
        try:
            if name is not None:
                return self._includes.find(node.source.folder, name)
            if len(self._problems) == before:
                raise BadValue("An include must be known before the run.", "Name the file itself.")
        except BadValue as error:
            self._problems.append(node.problem(error.message, error.hint))
        return None


def _copied(state: State) -> State:
    """With sets, lists and mappings of its own."""
    twin = copy.copy(state)
    for name, value in vars(state).items():
        if isinstance(value, set | list | dict):
            setattr(twin, name, value.copy())
    return twin


def _before_its_captures(read: Callable[[Values], object], fields: Fields, known: Values) -> object:
    try:
        return read(known)
    except UnknownVariable as unknown:
        if unknown.name not in _captured_by(fields):
            raise
        error = BadValue(
            f"This step gives ${{{unknown.name}}} its value, so it exists only from the next step.",
            "Move the check that uses it to a later step.",
        )
        error.path = unknown.path
        raise error from None


def _captured_by(written: object) -> list[str]:
    saved = [name for name in values_under("save", written) if isinstance(name, str)]
    return [*capture_names(str(written)), *saved]
