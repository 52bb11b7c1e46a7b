"""From a document to its scenarios: one for each case and each combination of the matrix."""

from __future__ import annotations

import itertools
import math
import os
from collections.abc import Iterator

from mockrun.loading import cases, tables
from mockrun.loading.building import Builder, Combination, Context
from mockrun.loading.documents import Document
from mockrun.loading.layers import Layers, names_used_in
from mockrun.loading.source import Node
from mockrun.model.problem import InvalidScenarios, Problem
from mockrun.model.scenario import Scenario
from mockrun.model.variables import BUILT_IN

MOST_COMBINATIONS = 1000
MOST_STEPS_IN_ALL = 300_000


def scenarios_of(document: Document, context: Context, problems: list[Problem]) -> list[Scenario]:
    """Raises InvalidScenarios if it is over a limit, or its cases cannot be read."""
    matrix = _matrix(document, context)
    count = math.prod(len(choices) for choices in matrix.values())
    if count > MOST_COMBINATIONS:
        what = f"{count:,} combinations, over the limit of {MOST_COMBINATIONS:,}"
        raise _over_limit(document, "matrix", what)
    table = None
    if "cases" in document.sections:
        table = _read_cases(document, context, matrix)
        count *= len(table.rows)
    elif "cases" in document.node.value:
        return []  # they have a problem of their own, and each column would seem to be missing
    key = "cases" if table else "matrix"
    if table and count > tables.MOST_ROWS:
        what = f"{count:,} scenarios, over the limit of {tables.MOST_ROWS:,}"
        raise _over_limit(document, key, what)
    built = []
    secrets: list[str] = []
    places: dict[Problem, list[str]] = {}
    try:
        for combination in _combinations(matrix, table):
            own: list[Problem] = []
            builder = Builder(document, context, combination, own)
            built.append(builder.scenario())
            secrets += builder.secret_values
            for problem in dict.fromkeys(own):
                places.setdefault(problem, []).append(combination.case)
            if len(built[-1].steps) * count > MOST_STEPS_IN_ALL:
                what = f"more than the limit of {MOST_STEPS_IN_ALL:,} steps in all"
                raise _over_limit(document, key, what)
    finally:
        context.masker.add(secrets)  # once, since its cost grows with all that it knows
    problems += _with_their_case(places, count)
    location = context.masker.everywhere(built[0].location)
    if table and not table.is_used and not places:
        message = "The scenario uses no column of its cases, so every case tests the same."
        hint = f"Use one as ${{NAME}}. {table.describe()}"
        problems.append(document.node.keys["cases"].problem(message, hint))
    return [each._replace(location=location) for each in built]


def _with_their_case(places: dict[Problem, list[str]], count: int) -> Iterator[Problem]:
    """A problem that every case has is the scenario's. Any other names its first case."""
    for problem, rows in places.items():
        first = rows[0]
        if first and (len(rows) < count or count == 1):
            hint = f"{problem.hint}\n{first}"
            problem = problem._replace(hint=hint)
        yield problem


def _matrix(document: Document, context: Context) -> dict[str, list[Node]]:
    matrix = {}
    for name, node in Layers(document, None).mapping("matrix").items():
        if name not in context.overrides.variables:
            matrix[name] = node.value
    return matrix


def _combinations(
    matrix: dict[str, list[Node]], table: cases.Cases | None
) -> Iterator[Combination]:
    of_matrix = []
    for choices in itertools.product(*matrix.values()):
        chosen = dict(zip(matrix, choices, strict=True))
        labels = tuple(f"{name}={node.value}" for name, node in chosen.items())
        of_matrix.append(Combination(chosen, labels))
    if table is None:
        yield from of_matrix
        return
    columns = table.describe()
    for case in table.rows:
        variables = table.variables(case)
        label = table.label(case)
        shown = table.shown(case)
        for each in of_matrix:
            yield Combination(variables | each.variables, (label, *each.labels), columns, shown)


def _read_cases(document: Document, context: Context, matrix: dict[str, list[Node]]) -> cases.Cases:
    section = document.sections["cases"]
    used = _names_used(document, context, matrix)
    if isinstance(section.value, list):
        table = cases.from_list(section, used)
    else:
        table = cases.from_table(_read_table(document, context, used), used)
    for name in matrix:
        if table.has(name):
            message = f'"{name}" is both in the matrix and a column of the cases.'
            key = document.sections["matrix"].keys[name]
            raise key.invalid(message, "Keep one of them.")
    return table


def _names_used(document: Document, context: Context, matrix: dict[str, list[Node]]) -> set[str]:
    """A trial without any case shows which files are included."""
    layers = Layers(document, context.defaults)
    documents = list(layers.documents)

    def read_included(path: str) -> Document | None:
        included = context.read_included(path)
        if included:
            documents.append(included)
        return included

    first = Combination({name: choices[0] for name, choices in matrix.items()})
    trial = Builder(document, context._replace(read_included=read_included), first, [])
    trial.scenario()
    context.masker.add(trial.secret_values)  # in case the cases cannot be read
    names = {node.value for node in layers.items("secrets")}
    for each in {id(each): each for each in documents}.values():
        for key, section in each.sections.items():
            if key not in ("cases", "setup"):
                names |= names_used_in(section)
    return names


def _read_table(document: Document, context: Context, used: set[str]) -> tables.Table:
    path = _table_path(document, context)
    try:
        return context.read_table(path, used.difference(BUILT_IN))
    except InvalidScenarios as invalid:
        if not Layers(document, context.defaults).items("secrets"):
            raise
        # A row that cannot be read may hold a secret, so only its number is shown.
        raise InvalidScenarios(
            each._replace(location=each.location._replace(excerpt=())) for each in invalid.problems
        ) from invalid


def _table_path(document: Document, context: Context) -> str:
    node = document.sections["cases"]
    problems: list[Problem] = []
    name = Builder(document, context, Combination({}), problems).known_early("cases", node)
    if name is None:
        raise InvalidScenarios(problems)
    path = os.path.join(node.source.folder, name)
    if not os.path.exists(path):
        hint = "Its path starts at the folder of this file."
        raise node.invalid(f"The table {name} does not exist.", hint)
    return path


def _over_limit(document: Document, key: str, what: str) -> InvalidScenarios:
    subject = "This matrix has" if key == "matrix" else "These cases make"
    node = document.node.keys.get(key, document.node)
    return node.invalid(f"{subject} {what}.", "Use fewer values, or split the scenario.")
