"""What is known of a scenario's variables before it runs."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from mockrun.language.fields import Values
from mockrun.language.values import NotOnThisPlatform
from mockrun.loading.source import Node
from mockrun.model.problem import BadValue, InvalidScenarios, Problem
from mockrun.model.variables import (
    BUILT_IN,
    MOST_IN_ALL,
    UnknownVariable,
    expand,
    references,
    texts_in,
    too_much_in_all,
)

STAND_IN = "1"
UNREAD: Any = object()
_MOST_SUGGESTIONS = 5
_PORT = re.compile(r"port\.[\w-]+")
_WHERE_IT_COMES_FROM = {
    "shared": 'It is the folder that "setup" leaves, and mockrun.yaml has none.',
    "port": 'For a free port, write ${port.NAME} with any name. Or give it a value under "vars".',
}


class Known:
    """A value that only the run will have is given a stand-in, and its name is in `later`."""

    def __init__(
        self,
        here: str,
        project: str,
        given: Mapping[str, str],
        from_setup: Iterable[str],
        lenient: bool = False,
    ) -> None:
        self.later = {"root", "home", "work", "mock"}
        self.values = {name: os.path.join(os.sep, name) for name in self.later}
        self.values |= {"here": here, "project": project, **given}
        self.constants = dict(given)
        self.every = list(given.items())  # each value that a name has had, for masking
        self.lenient = lenient  # a skipped scenario may name what this machine does not have
        self.ports: list[str] = []
        self.columns = ""  # a sentence that lists those of the scenario's cases
        self.blank_cells: set[str] = set()  # the case's values that are only blank space
        self._size = 0
        self._suggestions = 0
        for name in from_setup:
            if name not in given:
                self.add_later(name)

    def add_later(self, name: str) -> None:
        self.later.add(name)
        self.values[name] = STAND_IN

    def names_in(self, raw: Any) -> list[str]:
        """The variables that a value uses. Those of the caller's environment are fetched."""
        names = [name for text in texts_in(raw, keys_too=True) for name in references(text)]
        for name in names:
            if name.startswith("env.") and name not in self.constants and name[4:] in os.environ:
                self.constants[name] = os.environ[name[4:]]
                self.every.append((name, self.constants[name]))
            if name in self.constants:
                self.values.setdefault(name, self.constants[name])
            elif name.startswith("env.") and self.lenient:
                self.add_later(name)
            elif name not in self.values and _PORT.fullmatch(name):
                self.ports.append(name)
                self.add_later(name)
        return names

    def attempt(self, node: Node, read: Callable[[Values], Any], problems: list[Problem]) -> Any:
        """Read a value as the run will. UNREAD if it is wrong, or only the run can tell."""
        try:
            return read(self.values)
        except BadValue as error:
            is_excused = self.lenient and isinstance(error, NotOnThisPlatform)
            if not is_excused and self.later.isdisjoint(error.variables):
                problems.append(self._problem(node.inside(error.path), error))
            else:
                for each in node.walk():  # the reading stopped before it got to them all
                    if isinstance(each.value, str):
                        self.text(each, problems)
        return UNREAD

    def _problem(self, node: Node, error: BadValue) -> Problem:
        if not isinstance(error, UnknownVariable):
            return node.problem(error.message, error.hint)
        if self.columns and "." not in error.name and error.name not in BUILT_IN:
            message = f'This case has no column "{error.name}", so ${{{error.name}}} has no value.'
            return node.problem(message, self.columns)
        if error.name in _WHERE_IT_COMES_FROM:
            return node.problem(error.message, _WHERE_IT_COMES_FROM[error.name])
        if self._suggestions < _MOST_SUGGESTIONS:
            self._suggestions += 1
            error.suggest(self.values)
        unset = error.name.removeprefix("env.") if error.name.startswith("env.") else ""
        return node.problem(error.message, error.hint)._replace(unset=unset)

    def text(self, node: Node, problems: list[Problem]) -> str | None:
        """A text with its variables put in, if all of them are known now."""
        is_later = self.later.intersection(self.names_in(node.value))
        try:
            expanded = expand(node.value, self.values)
        except BadValue as error:
            problems.append(self._problem(node, error))
            return None
        return None if is_later else expanded

    def define(self, nodes: Mapping[str, Node], problems: list[Problem]) -> dict[str, str]:
        """Take in `vars`, and return them in an order in which each follows those that it uses."""
        ordered = {}
        for name in _in_order_of_use(nodes):
            node = nodes[name]
            if name in BUILT_IN:
                message = f"${{{name}}} is one of mockrun's own variables."
                problems.append(node.problem(message, "Choose another name."))
                continue
            ordered[name] = node.value
            before = len(problems)
            value = self.text(node, problems)
            if len(problems) > before and problems[-1].unset:
                hint = f"{problems[-1].hint} Or pass --var {name}=VALUE."
                problems[-1] = problems[-1]._replace(hint=hint)
            if value is None:
                self.add_later(name)
                continue
            self.values[name] = value
            self.later.discard(name)
            self.every.append((name, value))
            self._size += len(value)
            if self._size > MOST_IN_ALL:
                raise InvalidScenarios([self._problem(node, too_much_in_all())])
        return ordered


def _in_order_of_use(nodes: Mapping[str, Node]) -> list[str]:
    needs = {
        name: [each for each in references(node.value) if each in nodes and each != name]
        for name, node in nodes.items()
    }
    if not any(needs.values()):
        return list(nodes)
    from graphlib import CycleError, TopologicalSorter

    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError:
        return list(nodes)  # the first of the circle is then reported as having no value
