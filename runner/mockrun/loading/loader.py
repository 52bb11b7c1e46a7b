"""Loading files: every problem in every file is found before anything runs."""

import contextlib
import functools
import os
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from mockrun.loading import lint, tables
from mockrun.loading.building import Context, Overrides
from mockrun.loading.combinations import scenarios_of
from mockrun.loading.discovery import (
    STANDARD_INPUT,
    discover,
    find_project,
    is_page,
    is_scenario_file,
    namesake,
    shown_path,
)
from mockrun.loading.documents import Document, FileKind, read_document
from mockrun.loading.parsing import parse
from mockrun.loading.source import Node, Source, decode_source, read_source, read_standard_input
from mockrun.loading.syntax import odd_characters
from mockrun.model.problem import InvalidScenarios, Location, Problem
from mockrun.model.quoting import as_yaml
from mockrun.model.scenario import Scenario
from mockrun.model.variables import escape_references, references, values_under
from mockrun.text.masking import Masker

MOST_PROBLEMS_IN_A_FILE = 100
STANDARD_INPUT_NAME = "<stdin>"
STAND_IN_STEP = "expect_no_orphans"  # a scenario needs a step to be valid
STAND_IN_STEPS = f"steps: [{STAND_IN_STEP}]\n"


class Loaded(NamedTuple):
    scenarios: list[Scenario]  # of the files without a problem
    problems: list[Problem]
    warnings: list[Problem]
    included: frozenset[str] = frozenset()  # real paths
    unused_variables: tuple[str, ...] = ()  # given from outside, and named by no scenario

    def valid(self) -> list[Scenario]:
        if self.problems:
            raise InvalidScenarios(self.problems)
        return self.scenarios


class Loader:
    def __init__(self, overrides: Overrides | None = None, lints: bool = False) -> None:
        self._overrides = overrides or Overrides()
        self._lints = lints
        self._scenarios: list[Scenario] = []
        self._problems: list[Problem] = []
        self._warnings: list[Problem] = []
        self._masker = Masker()
        self._named: set[str] = set()  # the variables that any file refers to
        self._support_files: dict[tuple[str, FileKind], Document | None] = {}
        self._find_project = functools.cache(find_project)
        self._context = functools.cache(self._read_context)

    def paths(self, arguments: Iterable[str]) -> Loaded:
        for path in discover(arguments, self._problems):
            with _added_to(self._problems):
                self._load(_read(path))
        return self._loaded()

    def text(self, text: str, name: str, folder: str) -> Loaded:
        """As if it were a file of that name in that folder."""
        with _added_to(self._problems):
            self._load(decode_source(name, text.encode(errors="replace"), os.path.abspath(folder)))
        return self._loaded()

    def keys(self, node: Node, folder: str) -> Scenario:
        """Of a scenario whose steps are not known yet, in the project of `folder`. Raises."""
        context = self.context_of(folder)._replace(has_unknown_steps=True)
        self._loaded().valid()
        with self.checking(node.source) as problems:
            built = self._build(self._document(node, problems), context, problems)
        return built[0]

    def context_of(self, folder: str) -> Context:
        return self._context(*self._find_project(folder))

    @contextlib.contextmanager
    def checking(self, source: Source) -> Iterator[list[Problem]]:
        """One more piece of a scenario. Raises InvalidScenarios for the problems found inside."""
        self._problems.clear()
        self._warnings.clear()
        self._support_files.clear()  # an included file may have been mended meanwhile
        problems: list[Problem] = []
        with _added_to(problems):
            yield problems
        self._report(source, problems)
        self._loaded().valid()

    def _loaded(self) -> Loaded:
        problems = [self._masker.everywhere(each) for each in dict.fromkeys(self._problems)]
        warnings = [self._masker.everywhere(each) for each in dict.fromkeys(self._warnings)]
        included = frozenset(os.path.realpath(path) for path, _ in self._support_files)
        unused = tuple(name for name in self._overrides.variables if name not in self._named)
        return Loaded(self._scenarios, problems, warnings, included, unused)

    def _load(self, source: Source) -> None:
        context = self.context_of(source.folder)
        problems: list[Problem] = []
        scenarios = []
        nodes = parse(source, problems)
        if not nodes and not problems:
            hint = (
                'A scenario starts with "steps:". '
                "Remove the file, or start its name with _ to have it left out."
            )
            problems.append(Problem(source.at(1), "This file holds no scenario.", hint))
        for node in nodes:
            scenarios += self._build(self._document(node, problems, prunes=True), context, problems)
        problems += _shared_snapshots(source, scenarios)
        self._report(source, problems)
        if problems:
            return
        self._scenarios += scenarios
        for scenario in scenarios:
            if self._lints and scenario.steps:
                self._warnings += lint.lint_scenario(scenario)

    def _build(
        self, document: Document, context: Context, problems: list[Problem]
    ) -> list[Scenario]:
        if isinstance(document.node.value, dict):
            with _added_to(problems):
                return scenarios_of(document, context, problems)
        return []

    def _read_context(self, project: str, defaults_path: str | None) -> Context:
        defaults = self._support_file(defaults_path, FileKind.DEFAULTS) if defaults_path else None
        context = Context(
            project, defaults, self._overrides, self._included, self._table, self._masker
        )
        if defaults is None or "setup" not in defaults.node.value:
            return context
        context = context._replace(from_setup=("shared",))
        setup = self._read_setup(defaults, context) if "setup" in defaults.sections else None
        if setup is None:
            return context
        captured = [name for step in setup.all_steps for name in step.captures]
        from_setup = ("shared", *(name for name in captured if name != "pid"))
        return context._replace(setup=setup, from_setup=from_setup)

    def _read_setup(self, defaults: Document, context: Context) -> Scenario | None:
        from mockrun.loading import project_setup

        problems: list[Problem] = []
        document = self._document(defaults.sections["setup"], problems)
        misplaced = project_setup.misplaced_keys(document)
        inherited = project_setup.inherited(defaults, document, self._overrides.variables)
        built = []
        if not misplaced:
            built = self._build(document, context._replace(defaults=inherited), problems)
        self._report(defaults.node.source, problems + misplaced)
        if not built:
            return None
        return built[0]._replace(name="setup")

    def _table(self, path: str, variables: Collection[str]) -> "tables.Table":
        return tables.read_table(shown_path(path), variables)

    def _document(
        self,
        node: Node,
        problems: list[Problem],
        kind: FileKind = FileKind.SCENARIO,
        prunes: bool = False,
    ) -> Document:
        document = read_document(node, problems, kind, prunes)
        if self._lints:
            self._warnings += lint.lint_document(document)
        return document

    def _report(self, source: Source, problems: list[Problem]) -> None:
        self._named.update(references(source.text))
        if not problems:
            return
        found = sorted(dict.fromkeys(problems), key=lambda each: each.location[:3])
        # A no-break space looks like indentation, but YAML reads it as text. The problems that
        # follow from that would only mislead.
        near = {each.location.line + offset for each in found for offset in (-1, 0, 1)}
        odd = list(odd_characters(source))
        if any(each.location.line in near for each in odd):
            found = odd
        self._problems += found[:MOST_PROBLEMS_IN_A_FILE]
        if more := len(found[MOST_PROBLEMS_IN_A_FILE:]):
            message = f"There are {more} more problems."
            self._problems.append(Problem(Location(source.name), message, "Mend these first."))

    def _included(self, path: str) -> Document | None:
        """Only its steps are taken. So a file that never runs by itself may have few other keys."""
        kind = FileKind.SCENARIO if is_scenario_file(path) else FileKind.INCLUDED
        return self._support_file(path, kind)

    def _support_file(self, path: str, kind: FileKind) -> Document | None:
        if (path, kind) not in self._support_files:
            self._support_files[path, kind] = self._read_support_file(path, kind)
        return self._support_files[path, kind]

    def _read_support_file(self, path: str, kind: FileKind) -> Document | None:
        try:
            source = read_source(shown_path(path))
        except InvalidScenarios as unreadable:
            self._problems += unreadable.problems
            return None
        problems: list[Problem] = []
        nodes = parse(source, problems)
        if len(nodes) > 1:
            problems.append(
                nodes[1].problem(
                    "A file that is included, or holds defaults, has one document.", 'Remove "---".'
                )
            )
        elif not nodes and not problems and kind != FileKind.DEFAULTS:
            problems.append(
                Problem(
                    source.at(1), "This included file holds no steps.", 'Start it with "steps:".'
                )
            )
        document = self._document(nodes[0], problems, kind, prunes=True) if nodes else None
        self._report(source, problems)
        return document if document and isinstance(document.node.value, dict) else None


@contextlib.contextmanager
def _added_to(problems: list[Problem]) -> Iterator[None]:
    """What is raised inside ends only the block, since every problem is to be found."""
    try:
        yield
    except InvalidScenarios as invalid:
        problems += invalid.problems


def _shared_snapshots(source: Source, scenarios: list[Scenario]) -> Iterator[Problem]:
    name = os.path.basename(source.name)
    other = namesake(os.path.join(source.folder, name))
    if other is None:
        return
    for step in (step for each in scenarios for step in each.all_steps):
        if list(values_under("snapshot", {step.kind: step.fields})):
            folder = os.path.join("__snapshots__", os.path.splitext(name)[0])
            message = f"{name} and {other} would share their snapshots, in {folder}."
            yield Problem(step.location, message, "Give one of the two files another name.")
            return


def _read(path: str) -> Source:
    if path == STANDARD_INPUT:
        return read_standard_input(STANDARD_INPUT_NAME)
    if not is_page(path):
        return read_source(path)
    folder, name = os.path.split(os.path.abspath(path))
    step = {"try_examples": "${here}/" + escape_references(name)}
    return Source(path, f"steps: {as_yaml([step])}\n", folder)
