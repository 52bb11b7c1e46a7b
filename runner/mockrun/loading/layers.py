"""A document's keys, and the entries of those that families declare, laid over the project's."""

from collections.abc import Collection
from functools import partial
from typing import Any

from mockrun.checks.matchers import capture_names
from mockrun.language.registry import FAMILY_KEYS
from mockrun.language.spec import KeySpec
from mockrun.loading.documents import Document
from mockrun.loading.keys import CORE_KEYS, STEP_LISTS, reader_of
from mockrun.loading.known import Known
from mockrun.loading.shaping import Text, texts_in
from mockrun.loading.source import Node
from mockrun.model.problem import Location, Problem
from mockrun.model.quoting import as_yaml
from mockrun.model.scenario import Entry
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
    copy.keys = {name: section.keys[name] for name in copy.value}
    return copy


def try_key(name: str, layers: Layers, known: Known, problems: list[Problem]) -> list[Text]:
    """Read the key as the run will, in each layer. Return its texts."""
    spec = None if name in CORE_KEYS else FAMILY_KEYS[name]
    reader = reader_of(name)
    texts: list[Text] = []
    for section in layers.sections(name):
        own = list(texts_in(section, reader.schema))
        if spec and spec.is_read_late:
            _expect_own_captures(own, known)
        raw = section.plain()
        known.names_in(raw)
        if spec is None or spec.names is None:
            known.attempt(section, partial(reader.read, raw), problems)
        else:
            for entry, key in section.keys.items():  # one by one, so that each has its problem
                known.attempt(key, partial(spec.names.read, entry), problems)
                known.attempt(section, partial(reader.read, {entry: raw[entry]}), problems)
        texts += own
    return texts


def _expect_own_captures(texts: list[Text], known: Known) -> None:
    for role, node, *_ in texts:
        if role == "variable":
            known.add_later(node.value)
        elif role == "regex":
            for group in capture_names(node.value):
                known.add_later(group)


def entries_of(spec: KeySpec, layers: Layers, problems: list[Problem]) -> tuple[Entry, ...]:
    if spec.names is None:
        return _listed(spec.name, layers, problems)
    entries: dict[str, Entry] = {}
    for section in layers.sections(spec.name):
        is_projects = section is not layers.document.sections.get(spec.name)
        for name, key in section.keys.items():
            node = section.value[name]
            place = key.source.at(key.line, key.column, node.last_line)
            entries.pop(name, None)
            entries[name] = Entry(name, node.plain(), place, key.source.folder, is_projects)
    return tuple(entries.values())


def _listed(key: str, layers: Layers, problems: list[Problem]) -> tuple[Entry, ...]:
    """Without those of the project that `allow` lifts."""
    own = Layers(layers.document, None).items(key)
    projects = [node for node in layers.items(key) if node not in own]
    lifted = []
    for allowed in layers.items("allow", key):
        fitting = [node for node in projects if _names(allowed, node)]
        if not fitting:
            message = f'The project\'s "{key}" has no entry {as_yaml(_short(allowed))}.'
            problems.append(allowed.problem(message, _lifting_hint(key, projects)))
        lifted += fitting
    return tuple(
        Entry("", node.plain(), node.location, node.source.folder, node not in own)
        for node in layers.items(key)
        if node not in lifted
    )


def _short(node: Node) -> object:
    written = node.plain()
    return written["text"] if list(written) == ["text"] else written


def _names(allowed: Node, entry: Node) -> bool:
    """An entry such as {regex: X} may also be named by its X alone."""
    written = entry.plain()
    return allowed.plain() == written or _short(allowed) in written.values()


def _lifting_hint(key: str, projects: list[Node]) -> str:
    if not projects:
        return f'Remove it. "allow" only lifts what mockrun.yaml lists under "{key}".'
    entries = as_yaml([_short(node) for node in projects])
    return f"Write it as mockrun.yaml does. Its entries are:  {entries}"
