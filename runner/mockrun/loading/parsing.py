"""From YAML to nodes, by the parser's events, so that limits hold before anything costs memory."""

import functools
import sys
from collections.abc import Iterator
from typing import Any

import yaml

from mockrun.loading.source import Node, Source, SourceSpan
from mockrun.loading.syntax import LOADER, explain_syntax_error, outside_its_block, quoting_hint
from mockrun.model.problem import InvalidScenarios, Problem

DEEPEST = 32
MOST_NODES = 300_000
MOST_FROM_ALIASES = 50_000
_MOST_ALIASED_TEXT = 16 << 20
_MOST_REPAIRS = 20
_TOO_DEEP = (f"This is nested deeper than the limit of {DEEPEST} levels.", "Check the brackets.")


def parse(source: Source, problems: list[Problem]) -> list[Node]:
    """The file's documents. A rejected line is repaired if it can be, so later problems show."""
    repairs: dict[int, str] = {}  # by the line's number
    for _ in range(_MOST_REPAIRS if len(source.text) < 1 << 20 else 1):
        builder = _NodeMaker(source)
        try:
            documents = builder.documents(_repaired(source, repairs))
        except InvalidScenarios as over_a_limit:
            problems += over_a_limit.problems
            break
        except yaml.YAMLError as error:
            # The parser reads ahead, and can meet its own limit before we meet ours.
            if (
                isinstance(error, yaml.MarkedYAMLError)
                and error.problem_mark
                and "nesting" in str(error.problem)
            ):
                problems.append(Problem(source.at(error.problem_mark.line + 1), *_TOO_DEEP))
                break
            problem, repaired = explain_syntax_error(error, source, repairs)
            problems.append(problem)
            if not repaired:
                break
        else:
            problems += builder.problems
            return documents
    return []


def _repaired(source: Source, repairs: dict[int, str]) -> str:
    if not repairs:
        return source.text
    return "\n".join(repairs.get(number, line) for number, line in enumerate(source.lines, 1))


@functools.lru_cache(8)  # so that the nodes of a line share one number, and need less memory
def _line_number(index: int) -> int:
    return index + 1


class _NodeMaker:
    def __init__(self, source: Source) -> None:
        self.problems: list[Problem] = []
        self._source = source
        self._anchors: dict[str, Node] = {}
        self._unused_anchors: dict[str, Node] = {}
        self._nodes = self._aliased = self._aliased_text = 0
        self._events: Iterator[Any] = iter(())

    def documents(self, text: str) -> list[Node]:
        self._events = yaml.parse(text.encode(errors="replace"), LOADER)
        starts = (event for event in self._events if isinstance(event, yaml.DocumentStartEvent))
        documents = [self._node(next(self._events), 0) for _ in starts]
        for name, node in self._unused_anchors.items():
            self.problems.append(
                node.problem(
                    f'YAML drops "&{name}" from this text, as a label.', quoting_hint(node)
                )
            )
        return [document for document in documents if document.value is not None]

    def _node(self, event: Any, depth: int) -> Node:
        start, end = event.start_mark, event.end_mark
        node = Node(None, self._source, _line_number(start.line), start.column + 1)
        self._nodes += 1
        if depth > DEEPEST:
            raise node.invalid(*_TOO_DEEP)
        if self._nodes > MOST_NODES:
            raise node.invalid(
                f"This file has more than the limit of {MOST_NODES:,} values.",
                "Split it into several.",
            )
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), node, depth)
        if (event.tag and not event.tag.startswith("tag:yaml.org,2002:")) or (
            event.tag and "python" in event.tag
        ):
            self.problems.append(
                node.problem(
                    'YAML takes a word that starts with "!" for a type.', quoting_hint(node)
                )
            )
        if isinstance(event, yaml.ScalarEvent):
            node.style = event.style or ""
            node.value = event.value if event.value or event.style else event.tag or event.anchor
            end_line = _line_number(end.line)
            node.last_line = end_line if end.column else end.line
            node.span = SourceSpan(node.line, node.column, end_line, end.column + 1)
            if event.anchor and not event.style and depth:
                self._unused_anchors[event.anchor] = node
        else:
            node.style = "flow" if event.flow_style else ""
            (self._sequence if isinstance(event, yaml.SequenceStartEvent) else self._mapping)(
                node, depth + 1
            )
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _children(self, parent: Node, depth: int) -> Iterator[Node]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            child = self._node(event, depth)
            if child.value is not None:
                parent.last_line = max(parent.last_line, child.last_line)
            yield child

    def _sequence(self, node: Node, depth: int) -> None:
        node.value = list(self._children(node, depth))

    def _mapping(self, node: Node, depth: int) -> None:
        node.value = {}
        keys: dict[str, Node] = {}
        merged: list[Node] = []
        was_text = False
        empty_block = None
        children = self._children(node, depth)
        for key, value in zip(children, children, strict=False):
            if empty_block and (problem := outside_its_block(self._source, key.line)):
                hint = f"{problem.hint} If {empty_block.style} is the text, put it in quotes."
                raise key.invalid(problem.message, hint + ' For no text, write "".')
            empty_block = value if value.style in ("|", ">") and not value.value else None
            if not isinstance(key.value, str):
                self.problems.append(
                    node.problem("YAML reads these braces as a mapping.", quoting_hint(node))
                )
                was_text = True
            elif key.value == "<<" and not key.style:
                merged += value.value if isinstance(value.value, list) else [value]
            elif key.value in node.value:
                self.problems.append(repeated(key, keys[key.value]))
            else:
                name = key.value = sys.intern(key.value)
                node.value[name] = value
                keys[name] = key
        for other in merged:
            if not isinstance(other.value, dict):
                self.problems.append(
                    other.problem('"<<" can only merge a mapping.', "Write its fields out.")
                )
                continue
            for name in other.value:
                node.value.setdefault(name, other.value[name])
                keys.setdefault(name, other.keys[name])
        if was_text and depth > 1:
            node.value = "{}"  # so that it causes no second problem
        else:
            node.keys = keys

    def _alias(self, name: str, place: Node, depth: int) -> Node:
        if name not in self._anchors:
            self.problems.append(
                place.problem(
                    f'YAML takes "*{name}" for an alias, and no "&{name}" ends before it.',
                    quoting_hint(place),
                )
            )
            return place.with_value(f"*{name}")
        self._unused_anchors.pop(name, None)
        copy = self._copy(self._anchors[name], place, depth)
        copy.line = copy.last_line = place.line
        copy.column = place.column
        copy.span = self._anchors[name].span
        return copy

    def _copy(self, node: Node, alias: Node, depth: int) -> Node:
        self._aliased += 1
        self._aliased_text += len(node.value) if isinstance(node.value, str) else 0
        if (
            self._aliased > MOST_FROM_ALIASES
            or self._aliased_text > _MOST_ALIASED_TEXT
            or depth > DEEPEST
        ):
            message = (
                f"Aliases expand to more than the limit of {MOST_FROM_ALIASES:,} values, "
                f"16 MiB or {DEEPEST} levels."
            )
            raise alias.invalid(message, 'Use fewer aliases inside aliases, or "include".')
        copy = node.with_value(node.value)
        if isinstance(node.value, list):
            copy.value = [self._copy(child, alias, depth + 1) for child in node.value]
        elif isinstance(node.value, dict):
            copy.value = {
                key: self._copy(child, alias, depth + 1) for key, child in node.value.items()
            }
            copy.keys = dict(node.keys)
        return copy


def repeated(key: Node, first: Node) -> Problem:
    return key.problem(
        f'"{key.value}" is given twice, here and at line {first.line}. One of them would be lost.',
        'Remove or merge one. If these are two steps, each needs its own "- "; '
        'between two scenarios, put "---".',
    )
