"""A document's keys, laid over the project's defaults."""

from collections.abc import Collection
from typing import Any

from mockrun.loading.documents import Document
from mockrun.loading.keys import STEP_LISTS
from mockrun.loading.source import Node
from mockrun.model.problem import Location
from mockrun.model.variables import references


class Layers:
    """Mappings and lists merge. Otherwise the document wins."""

    def __init__(self, document: Document, defaults: Document | None) -> None:
        self.document = document
        self.documents = [defaults, document] if defaults else [document]

    def sections(self, key: str) -> list[Node]:
        return [each.sections[key] for each in self.documents if key in each.sections]

    def mapping(self, key: str) -> dict[str, Node]:
        merged: dict[str, Node] = {}
        for section in self.sections(key):
            merged |= section.value
        return merged

    def items(self, key: str, inner: str | None = None) -> list[Node]:
        """Of a list, or of a single value. `inner` names a field of the key."""
        nodes = self.sections(key)
        if inner:
            nodes = [node.value[inner] for node in nodes if inner in node.value]
        items: list[Node] = []
        for node in nodes:
            items += node.value if isinstance(node.value, list) else [node]
        return items

    def last(self, key: str, default: Any, inner: str | None = None) -> Any:
        nodes = self.items(key, inner)
        return nodes[-1].value if nodes else default

    def key_locations(self) -> dict[str, Location]:
        locations = {}
        for document in self.documents:
            for key, section in document.sections.items():
                if key not in STEP_LISTS:
                    line = document.node.keys[key].line
                    locations[key] = document.node.source.at(line, 1, section.last_line)
        return locations


def names_used_in(node: Node) -> set[str]:
    texts = (text for each in node.walk() for text in (*each.keys, each.value))
    return {name for text in texts if isinstance(text, str) for name in references(text)}


def without_entries_that_use(section: Node, names: Collection[str]) -> Node | None:
    """A copy of a key's value. None if it is a single text that uses one of the variables."""
    if isinstance(section.value, list):
        kept = [item for item in section.value if names_used_in(item).isdisjoint(names)]
        return section.with_value(kept)
    if not isinstance(section.value, dict):
        return section if names_used_in(section).isdisjoint(names) else None
    copy = section.with_value({})
    for name, child in section.value.items():
        if names_used_in(child).union(references(name)).isdisjoint(names):
            copy.value[name] = child
            copy.keys[name] = section.keys[name]
    return copy
