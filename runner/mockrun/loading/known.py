"""What is known of a scenario's variables before it runs."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from mockrun.loading.source import Node
from mockrun.model.problem import BadValue, Problem
from mockrun.model.variables import BUILT_IN, expand, references

STAND_IN = "1"


class Known:
    """A value that only the run will have is given a stand-in, and its name is in `later`."""

    def __init__(self, here: str, project: str, given: Mapping[str, str], lenient: bool) -> None:
        self.later = {"root", "home", "work", "mock"}
        self.values = {name: os.path.join(os.sep, name) for name in self.later} | {
            "here": here,
            "project": project,
        }
        self.values |= given
        self.constants = dict(given)
        self.every: list[tuple[str, str]] = list(
            given.items()
        )  # each value that a name has had, for masking
        self.lenient = lenient  # a skipped scenario may name environment variables that are not set

    def add_later(self, name: str) -> None:
        self.later.add(name)
        self.values[name] = STAND_IN

    def names_in(self, raw: Any) -> list[str]:
        """The variables that a value refers to. Those from the caller's environment are fetched on the way."""
        names = [name for text in _texts(raw) for name in references(text)]
        for name in names:
            if name.startswith("env.") and name not in self.constants and name[4:] in os.environ:
                self.constants[name] = os.environ[name[4:]]
                self.every.append((name, self.constants[name]))
            if name in self.constants:
                self.values.setdefault(name, self.constants[name])
            elif name.startswith("env.") and self.lenient:
                self.add_later(name)
        return names

    def check_references(self, raw: Any) -> None:
        for text in _texts(raw):
            expand(text, self.values)

    def text(self, node: Node, problems: list[Problem]) -> str | None:
        """A text with its variables put in, if all of them are known now."""
        is_later = self.later.intersection(self.names_in(node.value))
        try:
            expanded = expand(node.value, self.values)
        except BadValue as error:
            problems.append(node.problem(error.message, error.hint))
            return None
        return None if is_later else expanded

    def define(self, nodes: Mapping[str, Node], problems: list[Problem]) -> dict[str, str]:
        """Take in `vars`, and return them in an order in which each follows those that it uses."""
        waiting, ordered = dict(nodes), {}
        needs = {name: set(references(node.value)) - {name} for name, node in nodes.items()}
        while waiting:
            ready = [name for name in waiting if not needs[name] & waiting.keys()]
            for name in ready or list(waiting):  # in a circle, each is reported as having no value
                node = waiting.pop(name)
                if name in BUILT_IN:
                    problems.append(
                        node.problem(
                            f"${{{name}}} is one of mockrun's own variables.",
                            "Choose another name.",
                        )
                    )
                    continue
                ordered[name] = node.value
                if (value := self.text(node, problems)) is None:
                    self.add_later(name)
                else:
                    self.values[name] = value
                    self.later.discard(name)
                    self.every.append((name, value))
        return ordered


def _texts(raw: Any) -> Iterator[str]:
    if isinstance(raw, str):
        if "${" in raw:
            yield raw
    elif isinstance(raw, dict | list):
        for item in raw.values() if isinstance(raw, dict) else raw:
            yield from _texts(item)
