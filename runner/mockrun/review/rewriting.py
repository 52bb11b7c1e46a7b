"""Putting new values into the text of a YAML file, and leaving every other character alone."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from mockrun.loading.documents import read_document
from mockrun.loading.parsing import parse
from mockrun.loading.source import Node, Source, SourceSpan
from mockrun.model.problem import Problem
from mockrun.model.quoting import as_yaml, in_quotes, with_escapes

_ANCHOR_AND_TAG = re.compile(r"(?:[&!]\S*\s+)*")
_LINE_END = re.compile(r"\r\n?|\n")


def rewritten(text: str, values: Mapping[SourceSpan, str]) -> str | None:
    """`text` has no byte-order mark. None unless it reads back as it should, with no new slip."""
    documents, problems = _read(text)
    wanted = [_plain(document, values) for document in documents]
    scalars = {node.span: (node, in_flow) for each in documents for node, in_flow in _scalars(each)}
    starts = [0, *(found.end() for found in _LINE_END.finditer(text))]
    for keeps_style in (True, False):
        new = text
        for span in sorted(values, reverse=True):
            start = starts[span.line - 1] + span.column - 1
            end = starts[min(span.end_line, len(starts)) - 1] + span.end_column - 1
            end = end if span.end_line <= len(starts) else len(text)
            before = _ANCHOR_AND_TAG.match(text, start, end)
            start = before.end() if before else start
            node, in_flow = scalars[span]
            spelt = _spelt(node, text[start:end], values[span], in_flow, keeps_style)
            new = new[:start] + spelt + new[end:]
        documents, new_problems = _read(new)
        if [each.plain() for each in documents] == wanted and new_problems <= problems:
            return new
    return None


def scalars_in(text: str) -> list[Node]:
    """One that has aliases comes once for each."""
    return [node for each in parse(Source("", text, ""), []) for node, _ in _scalars(each)]


def _read(text: str) -> tuple[list[Node], int]:
    """Its documents, and how many problems they have."""
    source = Source("", text, "")
    problems: list[Problem] = []
    for document in parse(source, problems):
        read_document(document, problems)  # which reshapes it
    return parse(source, []), len(problems)


def _scalars(node: Node, in_flow: bool = False) -> Iterator[tuple[Node, bool]]:
    if isinstance(node.value, str):
        yield node, in_flow
    for child in node.children():
        yield from _scalars(child, in_flow or node.style == "flow")


def _plain(node: Node, values: Mapping[SourceSpan, str]) -> Any:
    if isinstance(node.value, dict):
        return {key: _plain(child, values) for key, child in node.value.items()}
    if isinstance(node.value, list):
        return [_plain(child, values) for child in node.value]
    return values.get(node.span, node.value)


def _spelt(node: Node, written: str, value: str, in_flow: bool, keeps_style: bool) -> str:
    if not keeps_style:
        line = with_escapes(
            value, [each for each in value if 0x7F < ord(each) <= 0xFFFF or each == ":"]
        )
    elif node.style in ("'", '"'):
        line = in_quotes(value, prefer=node.style)
    else:
        line = as_yaml(value, in_flow)
    if node.style not in ("|", ">"):
        return line
    header = re.match(r"\S+([^\r\n]*)(\r\n?|\n)", written)
    assert header
    body = written[header.end() :]
    after = re.search(r"(?:(?:\r\n?|\n)\s*)?\Z", body)
    assert after
    if keeps_style and node.style == "|" and _fits_the_block(node.value, value):
        old_lines = node.value.rstrip("\n").split("\n")
        saved = dict(zip(old_lines, _LINE_END.split(body), strict=False))
        first = next(each for each in old_lines if each.strip())
        margin = saved[first].removesuffix(first)
        lines = value.rstrip("\n").split("\n")
        block = (saved.get(each) or (margin + each if each else "") for each in lines)
        return header[0] + header[2].join(block) + after[0]
    return line + header[1] + after[0]


def _fits_the_block(old: str, new: str) -> bool:
    """The block's first line says how it starts and ends. Editors remove blanks at line ends."""
    has_same_end = old[len(old.rstrip("\n")) :] == new[len(new.rstrip("\n")) :]
    starts_alike = old.lstrip("\n")[:1].isspace() or not new.lstrip("\n")[:1].isspace()
    new_lines = set(new.split("\n")) - set(old.split("\n"))
    is_plain = all(
        each.replace("\t", "").isprintable() and each == each.rstrip() for each in new_lines
    )
    return has_same_end and starts_alike and is_plain
