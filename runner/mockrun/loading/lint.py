"""Warnings: things that are valid, but are probably not what the author meant."""

import re
from collections.abc import Iterator

from mockrun.loading.documents import Document, WrittenStep
from mockrun.loading.source import Node
from mockrun.loading.syntax import in_quotes
from mockrun.model.problem import Problem
from mockrun.model.scenario import Scenario
from mockrun.steps import STEPS

# Every run imports this module, so a pattern is compiled only when it is needed.
_SOMEONES_HOME = r"(?<![\w}./-])(?:/home/|/Users/)[\w.-]+|(?<![\w}./-])/root(?![\w.-])|[A-Z]:[\\/]Users[\\/][\w.-]+"
_TYPED_OR_MATCHED = ("text", "bytes", "equals", "stdin")
_NEEDED_CONTROL = r"(?:\\r|\\x0[dD]|\\x1[bB]|\\033|[\r\x1b])(?![?*{])"


def lint_scenario(scenario: Scenario) -> Iterator[Problem]:
    if not any(STEPS[step.kind].asserts for step in scenario.steps):
        yield Problem(
            scenario.steps[-1].location,
            "This scenario asserts nothing, so it passes whatever the program does.",
            'Add a step such as "expect" or "expect_exit".',
        )


def lint_document(document: Document) -> Iterator[Problem]:
    for step in (*document.steps, *document.cleanup):
        if step.kind == "wait":
            yield step.node.problem(
                "A fixed wait is too short on a slow machine, and too long on a fast one.",
                'Wait for what happens instead, with "expect" or "wait_for".',
            )
        for name, node in _scalars(step.value, step.kind):
            yield from _lint_text(name, node)
        yield from weakening_slips(step)
    for key, section in document.sections.items():
        if key not in ("steps", "cleanup", "name", "description", "skip", "known_failure"):
            for name, node in _scalars(section, key):
                yield from _lint_text(name, node)
                if name in ("read", "write") and key == "isolation" and node.value.startswith("~"):
                    yield node.problem(
                        "Here too, ~ is the scratch home.", "For your real home, write ${env.HOME}."
                    )


def weakening_slips(step: WrittenStep) -> Iterator[Problem]:
    """Those that make a check pass too easily. No failure would reveal them, so a run notes them too."""
    if step.fields is None or step.kind == "include" or not STEPS[step.kind].asserts:
        return
    is_negative = step.kind == "expect_not" or step.fields.get("absent")
    for name, node in _scalars(step.value, step.kind):
        if is_negative:
            yield from _lint_spelling(name, node)
            yield from _never_found(step.kind, name, node)
        if name != "stdin":
            yield from _cut_short(name, node)


def _never_found(kind: str, name: str, node: Node) -> Iterator[Problem]:
    text = node.value
    if (
        name == "regex"
        and "|" not in text
        and re.search(_NEEDED_CONTROL, re.sub(r"\\[\\[]|\[[^]]*\]", "x", text))
    ):
        yield node.problem(
            "A regex sees no escape sequence and no CR, so this one can never match.",
            'Write \\n for a line ending. To look for exact bytes, use "bytes".',
        )
    if name == "bytes" and kind == "expect_screen" and re.search("[\r\x1b]", text):
        yield node.problem(
            "The screen never holds an escape sequence or a CR.", 'Use "expect_not", or "color".'
        )
    if name == "path" and (sign := re.search(r"\*|\$[A-Za-z_]", text)):
        yield node.problem(
            f"In a path, {sign.group()[0]} is an ordinary character, so this names a file that is never there.",
            "Name the file itself. The home is ~.",
        )


def _scalars(node: Node, name: str) -> Iterator[tuple[str, Node]]:
    if isinstance(node.value, dict):
        for key, child in node.value.items():
            yield from _scalars(child, key)
    elif isinstance(node.value, list):
        for child in node.value:
            yield from _scalars(child, name)
    elif isinstance(node.value, str):
        yield name, node


def _lint_text(name: str, node: Node) -> Iterator[Problem]:
    text = node.value
    if home := re.search(_SOMEONES_HOME, text):
        yield node.problem(
            f"{home.group()} is someone's home folder: it is out of bounds, and other machines do not have it.",
            "Use ${home}, ${project} or ${here}.",
        )
    yield from _lint_spelling(name, node)
    yield from _cut_short(name, node)


def _lint_spelling(name: str, node: Node) -> Iterator[Problem]:
    text = node.value
    if re.search("[“”]|‘.*’", text) and not node.style:
        yield node.problem(
            "These curly quotes count as part of the text.",
            f"If they are not meant so, write:  {in_quotes(re.sub('[“”‘’]', '', text))}",
        )
    if name not in _TYPED_OR_MATCHED:
        return
    if node.style in ("", "'") and (escape := re.search(r"\\[nrte]", text)):
        yield node.problem(
            f"Outside double quotes, {escape.group()} is a backslash and a letter.",
            'If you mean the escape, write:  "' + text.replace('"', '\\"') + '"',
        )
    if "\xa0" in text and node.style != '"':
        yield node.problem(
            "This text holds a no-break space.", "If it is not meant, type an ordinary space."
        )


def _cut_short(name: str, node: Node) -> Iterator[Problem]:
    text = node.value
    rest = node.source.line(node.line)[node.column - 1 + len(text) :]
    if (
        rest
        and not node.style
        and name in (*_TYPED_OR_MATCHED, "regex")
        and re.match(r" #\S", rest)
    ):
        yield node.problem(
            f'YAML takes "{rest.strip()}" for a comment.',
            f"If it is part of the text, write:  {in_quotes(text + rest)}",
        )
