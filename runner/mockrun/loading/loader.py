"""Loading files: every problem in every file is found before anything runs."""

import functools
import os
import sys
from collections.abc import Iterable
from typing import NamedTuple

from mockrun.loading.building import Builder, Overrides
from mockrun.loading.discovery import (
    STANDARD_INPUT,
    discover,
    find_project,
    is_scenario_file,
    shown_path,
)
from mockrun.loading.documents import Document, read_document
from mockrun.loading.lint import lint_document, lint_scenario
from mockrun.loading.parsing import parse
from mockrun.loading.source import LARGEST_FILE, Node, Source, decode_source, read_source
from mockrun.loading.syntax import odd_characters
from mockrun.model.problem import InvalidScenarios, Location, Problem
from mockrun.model.scenario import Scenario
from mockrun.model.variables import references
from mockrun.vt.masking import Masker

MOST_PROBLEMS_IN_A_FILE = 100
STANDARD_INPUT_NAME = "<stdin>"
STAND_IN_STEPS = "steps: [expect_no_orphans]\n"  # a scenario needs a step to be valid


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
        self._overrides, self._lints = overrides or Overrides(), lints
        self._scenarios: list[Scenario] = []
        self._problems: list[Problem] = []
        self._warnings: list[Problem] = []
        self._masker = Masker()
        self._named: set[str] = set()  # the variables that any file refers to
        self._support_files: dict[tuple[str, str], Document | None] = {}
        self._find_project = functools.cache(find_project)

    def paths(self, arguments: Iterable[str]) -> Loaded:
        for path in discover(arguments, self._problems):
            try:
                self._load(_read_standard_input() if path == STANDARD_INPUT else read_source(path))
            except InvalidScenarios as unreadable:
                self._problems += unreadable.problems
        return self._loaded()

    def text(self, text: str, name: str, folder: str) -> Loaded:
        """As if it were a file of that name in that folder."""
        try:
            self._load(decode_source(name, text.encode(errors="replace"), os.path.abspath(folder)))
        except InvalidScenarios as too_large:
            self._problems += too_large.problems
        return self._loaded()

    def _loaded(self) -> Loaded:
        problems, warnings = (
            [*map(self._masker.everywhere, dict.fromkeys(each))]
            for each in (self._problems, self._warnings)
        )
        included = frozenset(os.path.realpath(path) for path, _ in self._support_files)
        unused = tuple(name for name in self._overrides.variables if name not in self._named)
        return Loaded(self._scenarios, problems, warnings, included, unused)

    def _load(self, source: Source) -> None:
        problems: list[Problem] = []
        project, defaults_path = self._find_project(source.folder)
        defaults = self._support_file(defaults_path, "mockrun.yaml") if defaults_path else None
        scenarios = []
        nodes = parse(source, problems)
        if not nodes and not problems:
            hint = 'A scenario starts with "steps:". Remove the file, or start its name with _ to have it left out.'
            problems.append(Problem(source.at(1), "This file holds no scenario.", hint))
        for node in nodes:
            document = self._document(node, problems, "a scenario")
            if isinstance(node.value, dict):
                builder = Builder(
                    document,
                    defaults,
                    project,
                    self._overrides,
                    self._included,
                    problems,
                    self._masker,
                )
                try:
                    scenarios += builder.scenarios()
                except InvalidScenarios as over_a_limit:
                    problems += over_a_limit.problems
        self._report(source, problems)
        if not problems:
            self._scenarios += scenarios
            if self._lints:
                self._warnings += [
                    warning for each in scenarios if each.steps for warning in lint_scenario(each)
                ]

    def _document(self, node: Node, problems: list[Problem], kind: str) -> Document:
        document = read_document(node, problems, kind)
        if self._lints:
            self._warnings += lint_document(document)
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
        """Of a scenario only the steps are taken. In a file that never runs, other keys would silently do nothing."""
        return self._support_file(
            path, "a scenario" if is_scenario_file(path) else "an included file"
        )

    def _support_file(self, path: str, kind: str) -> Document | None:
        if (path, kind) not in self._support_files:
            self._support_files[path, kind] = self._read_support_file(path, kind)
        return self._support_files[path, kind]

    def _read_support_file(self, path: str, kind: str) -> Document | None:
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
        elif not nodes and not problems and kind != "mockrun.yaml":
            problems.append(
                Problem(
                    source.at(1), "This included file holds no steps.", 'Start it with "steps:".'
                )
            )
        document = self._document(nodes[0], problems, kind) if nodes else None
        self._report(source, problems)
        return document if document and isinstance(document.node.value, dict) else None


def _read_standard_input() -> Source:
    data = sys.stdin.buffer.read(LARGEST_FILE + 1) if sys.stdin else b""
    return decode_source(STANDARD_INPUT_NAME, data, os.getcwd())
