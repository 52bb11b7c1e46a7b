"""A draft that is saved in another folder: its paths still lead to the same files."""

import os
import re
from collections.abc import Iterator

from mockrun.live.draft import Draft, read_draft
from mockrun.loading.discovery import shown_path
from mockrun.loading.documents import Document, read_document
from mockrun.loading.keys import reader_of
from mockrun.loading.parsing import parse
from mockrun.loading.shaping import texts_in
from mockrun.loading.source import Node, Source
from mockrun.model.quoting import as_yaml
from mockrun.model.variables import REFERENCE, escape_references


def moved(draft: Draft, path: str) -> Draft:
    folder = os.path.dirname(path)
    way_back = os.path.relpath(os.path.realpath(draft.folder), os.path.realpath(folder))
    way_back = escape_references(way_back.replace(os.sep, "/"))
    text = draft.text()
    if way_back != os.curdir:
        text = _with_paths_from(way_back, Source(draft.name, text, draft.folder))
    return read_draft(Source(shown_path(path), text, folder))[0]


def _with_paths_from(way_back: str, source: Source) -> str:
    def from_here(found: re.Match[str]) -> str:
        return f"${{here}}/{way_back}" if found["name"] == "here" else found.group()

    lines = list(source.lines)
    paths = {node.span: node.value for node in _paths(read_document(parse(source, [])[0], []))}
    for (line, column, end_line, end_column), path in sorted(paths.items(), reverse=True):
        if not os.path.isabs(path) and not re.match(r"\$\{(here|project|shared|env\.\w+)\}", path):
            written = as_yaml(os.path.normpath(f"{way_back}/{path}").replace(os.sep, "/"), True)
            before, after = lines[line - 1][: column - 1], lines[end_line - 1][end_column - 1 :]
            lines[line - 1 : end_line] = [before + written + after]
    return REFERENCE.sub(from_here, "\n".join(lines))


def _paths(document: Document) -> Iterator[Node]:
    """Those that start at the folder of the scenario's file."""
    for key, section in document.sections.items():
        if key == "cases" and isinstance(section.value, str):
            yield section
        texts = texts_in(section, reader_of(key).schema)
        yield from (text.node for text in texts if text.role == "fixture")
    for step in (*document.steps, *document.cleanup):
        if step.kind == "include" and step.fields:
            yield step.value.value["file"]
        yield from (text.node for text in step.texts() if text.role == "fixture")
