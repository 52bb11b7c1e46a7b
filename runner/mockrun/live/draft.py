"""The text of the scenario that a session has become so far.

It is kept as it was written, comments too, and cut into top-level keys and steps.
"""

import copy
import dataclasses
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from mockrun.live.messages import Pause, UncheckedExit
from mockrun.loading.loader import STAND_IN_STEP
from mockrun.loading.parsing import parse
from mockrun.loading.shaping import keyword
from mockrun.loading.source import Node, Source
from mockrun.model.problem import BadValue, InvalidScenarios, Location, Problem
from mockrun.model.quoting import as_yaml

_BETWEEN_DOCUMENTS = re.compile(r"(---|\.\.\.)(\s|$)")


class Section(NamedTuple):
    """A top-level key. Of `steps`, only the line with that word."""

    key: str
    text: str
    node: Node | None = None  # its value


class Continuation(Source):
    """Further steps of a draft. Its places are those that they will have in the draft's text."""

    def __init__(self, draft: "Draft", steps: Sequence[str], first_line: int) -> None:
        super().__init__(draft.name, _indented("".join(steps), draft.indent), draft.folder)
        self._before = first_line - 1

    def at(self, line: int, column: int = 0, last_line: int = 0) -> Location:
        own = super().at(line, column, last_line)
        return own._replace(
            line=own.line + self._before,
            last_line=own.last_line and own.last_line + self._before,
            excerpt=tuple((number + self._before, text) for number, text in own.excerpt),
        )


@dataclass(frozen=True)
class Draft:
    name: str
    folder: str
    sections: tuple[Section, ...]
    steps: tuple[str, ...] = ()  # Each starts with "- " or a comment, and ends with a newline.
    indent: str = "  "  # of the steps
    first_line: int = 1  # in its file, which may hold other scenarios before it

    def text(self) -> str:
        parts = []
        for section in self.sections:
            parts.append(section.text)
            if section.key == "steps":
                parts += [
                    _indented(step, self.indent) for step in self.steps or [f"- {STAND_IN_STEP}\n"]
                ]
        return "".join(parts)

    def text_in_place(self) -> str:
        """Each line has the number that it has in the file."""
        return "\n" * (self.first_line - 1) + self.text()

    def first_line_of_steps(self) -> int:
        line = self.first_line
        for section in self.sections:
            line += section.text.count("\n")
            if section.key == "steps":
                break
        return line

    def lines_of_steps(self) -> list[range]:
        line = self.first_line_of_steps()
        ranges = []
        for step in self.steps:
            ranges.append(range(line, line + step.count("\n")))
            line = ranges[-1].stop
        return ranges

    def step_at(self, line: int) -> int | None:
        """Its index."""
        for index, lines in enumerate(self.lines_of_steps()):
            if line in lines:
                return index
        return None

    def section(self, key: str) -> Section | None:
        return next((each for each in self.sections if each.key == key), None)

    def with_steps(self, steps: Iterable[str]) -> "Draft":
        return dataclasses.replace(self, steps=tuple(steps))

    def with_heading(self, text: str) -> "Draft":
        return dataclasses.replace(self, sections=(Section("", text), *self.sections))

    def with_blank(self, *keys: str) -> "Draft":
        """Empty lines stand in for these keys, so that the others keep their numbers."""
        sections = list(self.sections)
        for index, section in enumerate(sections):
            if section.key in keys:
                sections[index] = Section("", "\n" * section.text.count("\n"))
        return dataclasses.replace(self, sections=tuple(sections))

    def without_blanks(self) -> "Draft":
        sections = tuple(section for section in self.sections if section.text.strip())
        return dataclasses.replace(self, sections=sections, first_line=1)

    def with_section(self, key: str, text: str) -> "Draft":
        """In place of that key, or else just before the steps."""
        sections = list(self.sections)
        keys = [section.key for section in sections]
        if key in keys:
            sections[keys.index(key)] = Section(key, text)
        else:
            sections.insert(keys.index("steps"), Section(key, text))
        return dataclasses.replace(self, sections=tuple(sections))

    def entries(self, key: str) -> dict[str, Any]:
        """Of a top-level mapping, as it was read."""
        section = self.section(key)
        own = section.node.plain() if section and section.node else None
        return own if isinstance(own, dict) else {}

    def with_entries(self, key: str, given: Mapping[str, Any]) -> "Draft":
        """They win over its own."""
        if not given:
            return self
        entries = {**self.entries(key), **given}
        lines = [f"  {as_yaml(name)}: {as_yaml(value)}\n" for name, value in entries.items()]
        return self.with_section(key, f"{key}:\n" + "".join(lines))


class History:
    """What has happened in a live session, as far as an export or an undo needs it."""

    def __init__(self, opened: Draft) -> None:
        self.keys = opened.with_steps([])
        self.steps: list[str] = []  # those that passed
        self.unplayed = opened.steps  # the other steps of the file that was opened
        self.unchecked_exits: tuple[UncheckedExit, ...] = ()
        self.pauses: dict[int, Pause] = {}  # by how many of the steps came before
        self.next_line = opened.first_line_of_steps()

    def add(self, steps: Sequence[str]) -> None:
        self.steps += steps
        self.next_line += sum(step.count("\n") for step in steps)

    def draft(self) -> Draft:
        return self.keys.with_steps(self.steps)

    def copy(self) -> "History":
        twin = copy.copy(self)
        twin.steps = self.steps.copy()
        twin.pauses = self.pauses.copy()
        return twin


def read_draft(source: Source, until: int | None = None) -> tuple[Draft, int]:
    """A scenario, with or without steps, and how many of them come before the line `until`."""
    problems: list[Problem] = []
    documents = parse(source, problems)
    if problems:
        raise InvalidScenarios(problems)
    _require_line(source, until)
    if not documents:
        return Draft(source.name, source.folder, (Section("steps", "steps:\n"),)), 0
    document, lines = _chosen(source, documents, until)
    if not isinstance(document.value, dict):
        hint = 'Each line starts with a key and a colon, such as "size:" or "steps:".'
        raise document.invalid("This is not a scenario: it has no keys.", hint)
    steps = steps_of(document)
    if _is_in_blocks(document, steps):
        draft = _cut_up(document, steps, lines)
    else:
        draft = _written_anew(document, steps)
    if draft.section("steps") is None:
        draft = dataclasses.replace(draft, sections=(*draft.sections, Section("steps", "steps:\n")))
    written = steps.value if steps else []
    return draft, sum(until is None or step.last_line < until for step in written)


def split_steps(text: str) -> list[str]:
    """One step, with or without its dash, or a list of steps, with or without "steps:"."""
    source = Source("", textwrap.dedent(Source("", text, "").text).strip("\n"), "")
    if not source.text.strip():
        return []
    if any(_BETWEEN_DOCUMENTS.match(line) for line in source.lines):
        raise BadValue('A step cannot hold a line "---".', "Indent it, if it is part of a text.")
    problems: list[Problem] = []
    documents = parse(source, problems)
    if not documents and not problems:  # only a comment
        return []
    value = None if problems else documents[0].value
    if isinstance(value, dict) and list(map(keyword, value)) == ["steps"]:
        return list(read_draft(source)[0].steps)
    if isinstance(value, list):
        if documents[0].style == "flow":
            return [f"- {_as_a_step(step)}\n" for step in value]
        return _cut_into_steps(documents[0], range(1, source.line_count + 1))
    # The loader says what is wrong with a step, once it stands among the others.
    if re.match(r"-\s", source.text):
        return [source.text + "\n"]
    return ["- " + _indented(source.text + "\n", "  ").removeprefix("  ")]


def _require_line(source: Source, line: int | None) -> None:
    count = source.text.rstrip("\n").count("\n") + 1
    if line is not None and not 1 <= line <= count + 1:
        raise BadValue(
            f"{source.name} has no line {line}: its last is {count}.",
            "Leave the line out to do all of its steps.",
        )


def _chosen(source: Source, documents: list[Node], until: int | None) -> tuple[Node, range]:
    """The document that the line lies in, with the numbers of all its lines."""
    if len(documents) > 1 and until is None:
        starts = ", ".join(str(document.line) for document in documents[:10])
        raise BadValue(
            f"{source.name} holds {len(documents)} scenarios, which start at lines {starts}.",
            'Choose one, by giving a line inside it as "until".',
        )
    lines = source.text.rstrip("\n").split("\n")
    breaks = [number for number, line in enumerate(lines, 1) if _BETWEEN_DOCUMENTS.match(line)]
    ends = [*breaks, len(lines) + 1]
    for document in documents:
        stop = next((number for number in ends if number > document.line), ends[-1])
        if until is None or until <= stop:
            break
    start = max((number + 1 for number in breaks if number < document.line), default=1)
    return document, range(start, stop)


def steps_of(document: Node) -> Node | None:
    for key, value in document.value.items():
        if keyword(key) != "steps" or value.value is None:
            continue
        if not isinstance(value.value, list):
            raise value.invalid('"steps" must be a list.', 'Start each step with "- ".')
        steps: Node = value
        return steps
    return None


def _is_in_blocks(document: Node, steps: Node | None) -> bool:
    """Whether each key, and each step, starts a line of its own."""
    if any(key.column != 1 for key in document.keys.values()) or document.style == "flow":
        return False
    if steps is None:
        return True
    return steps.style != "flow" and steps.source.line(steps.line).lstrip().startswith("-")


def _cut_up(document: Node, steps: Node | None, lines: range) -> Draft:
    source = document.source
    starts = [key.line for key in document.keys.values()]
    sections = [Section("", _text_of(source, range(lines.start, starts[0])))]  # its heading
    parts = _parts(source, starts, range(starts[0], lines.stop), 0)
    texts: list[str] = []
    for name, part in zip(document.keys, parts, strict=True):
        if steps and document.value[name] is steps:
            head = range(part.start, document.keys[name].line + 1)
            texts = _cut_into_steps(steps, range(head.stop, part.stop))
            part = head
        sections.append(Section(keyword(name), _text_of(source, part), document.value[name]))
    indent = " " * (steps.column - 1) if steps else Draft.indent
    return Draft(source.name, source.folder, tuple(sections), tuple(texts), indent, lines.start)


def _cut_into_steps(steps: Node, lines: range) -> list[str]:
    source = steps.source
    depth = steps.column - 1
    starts = []
    for step in steps.value:
        line = step.line
        while line > steps.line and not source.line(line).startswith(" " * depth + "-"):
            line -= 1
        starts.append(line)
    indent = re.compile(f"(?m)^ {{0,{depth}}}")
    return [indent.sub("", _text_of(source, part)) for part in _parts(source, starts, lines, depth)]


def _parts(source: Source, starts: Sequence[int], lines: range, depth: int) -> list[range]:
    """Cut `lines` before each start. A comment belongs to what follows it."""
    comment = re.compile(f" {{0,{depth}}}#")
    cuts = [lines.start]
    for start in starts[1:]:
        while comment.match(source.line(start - 1)):
            start -= 1
        cuts.append(start)
    return [range(start, stop) for start, stop in zip(cuts, [*cuts[1:], lines.stop], strict=True)]


def _text_of(source: Source, lines: range) -> str:
    return "".join(source.line(number) + "\n" for number in lines)


def _written_anew(document: Node, steps: Node | None) -> Draft:
    sections = []
    for name, value in document.value.items():
        if keyword(name) == "steps":
            sections.append(Section("steps", "steps:\n"))
        else:
            sections.append(Section(keyword(name), f"{name}: {_in_flow(value)}\n", value))
    texts = [f"- {_as_a_step(step)}\n" for step in steps.value] if steps else []
    return Draft(document.source.name, document.source.folder, tuple(sections), tuple(texts))


def _as_a_step(step: Node) -> str:
    if isinstance(step.value, dict) and len(step.value) == 1:
        return _in_flow(step)[1:-1].rstrip()
    return _in_flow(step)


def _in_flow(node: Node) -> str:
    if isinstance(node.value, dict):
        pairs = [f"{as_yaml(key, True)}: {_in_flow(value)}" for key, value in node.value.items()]
        return "{" + ", ".join(pairs) + "}"
    if isinstance(node.value, list):
        return "[" + ", ".join(map(_in_flow, node.value)) + "]"
    if node.value is None:
        return ""
    if not node.style and re.fullmatch(r"-?[^\W_]+|~", node.value):
        # Quotes would turn a number, a flag or null into a text.
        return str(node.value)
    if node.style in ("'", '"') and re.fullmatch(f"{node.style}.*", node.written):
        return node.written  # its quotes and escapes may be what settles a slip
    return as_yaml(node.value, in_flow=True)


def _indented(text: str, indent: str) -> str:
    return re.sub(r"(?m)^(?=.)", indent, text)
