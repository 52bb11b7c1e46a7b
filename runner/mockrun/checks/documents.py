"""Narrowing a subject to what a JSONPath (RFC 9535) selects in its JSON, YAML or TOML."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from mockrun.checks import json_text
from mockrun.checks.content import Value
from mockrun.checks.json_paths import Selector, compiled
from mockrun.checks.misses import Miss, Unreadable, listed
from mockrun.checks.parsers import PARSERS, Fraction, NotADocument
from mockrun.checks.subject import Subject, too_large
from mockrun.model.encoding import decode
from mockrun.model.problem import likely
from mockrun.model.quoting import quoted
from mockrun.text.masking import Masker

MOST_SELECTED = 16 << 20  # characters
Rank = tuple[int, ...]  # of a value. Of two, the one that stands later has the greater
PathParts = tuple[str | int, ...]  # the keys and indexes that lead to a value
_QUERY = r"\x1b(?:\[[?>=]?[0-9;]*(?:[cn]|\$p)|\[(?:\?u|>0?q|1[3-9]t)|\][0-9;]+\?|P[$+]q)"


class Selected(Value):
    """What a path selects, as a text and also as values."""

    chosen: Selector
    values: list[Any]
    places: list[PathParts]


class PathSelection:
    """The values that a path selects."""

    def __init__(
        self, chosen: Selector, subject: Subject, masker: Masker, cache: dict[Any, Any]
    ) -> None:
        """`cache` spares a list of checks parsing the same subject again."""
        key = (chosen.language, subject)
        if key not in cache:
            cache[key] = _parse(chosen.language, subject, masker)
        self.chosen = chosen
        self.source = subject
        self._masker = masker
        self._documents: list[Any] = cache[key]
        self._found = [
            (number, match)
            for number, document in enumerate(self._documents)
            for match in _find(chosen.query, document, subject)
        ]
        self.values = [match.obj for _, match in self._found]

    @cached_property
    def subject(self) -> Value:
        return self._as_subject([match for _, match in self._found])

    @property
    def is_one_named_value(self) -> bool:
        """As opposed to one that a wildcard or a filter has found."""
        return len(self.values) == 1 and bool(self.chosen.query.singular_query())

    @property
    def is_in_plain_text(self) -> bool:
        """Almost any text, such as an error message, is a YAML document of one string."""
        are_texts = all(isinstance(document, str) for document in self._documents)
        return self.chosen.language == "YAML" and are_texts and not self.values

    @property
    def spelling_hint(self) -> str:
        if self.chosen.language == "YAML" and any(isinstance(v, Fraction) for v in self.values):
            return 'In YAML, 1.10 and 1.1 are two texts. To compare numbers, use "number".'
        return ""

    def why_none(self) -> Miss:
        arguments = (self.chosen, self.source, self._documents, self._masker)
        return Miss(lambda: _nothing_selected(*arguments).explain())

    def in_order(self) -> Iterator[tuple[Rank, Value]]:
        """Each value by itself, as they stand in the document."""
        key_numbers: dict[int, dict[str, int]] = {}  # by the id of a mapping
        placed = []
        for number, match in self._found:
            place = [number]
            value = self._documents[number]
            for part in match.parts:
                if isinstance(value, dict) and id(value) not in key_numbers:
                    key_numbers[id(value)] = {key: index for index, key in enumerate(value)}
                place.append(key_numbers[id(value)][part] if isinstance(value, dict) else part)
                value = value[part]
            placed.append((tuple(place), match))
        for where, match in sorted(placed, key=lambda each: each[0]):
            yield where, self._as_subject([match])

    def _as_subject(self, matches: list[Any]) -> Selected:
        values = [match.obj for match in matches]

        def spellings() -> Iterator[str]:
            styles = [json_text.texts(values)]
            # YAML needs no quotes around a version, and version 1.10 is not version 1.1.
            if self.chosen.language != "YAML":
                styles += [json_text.texts(values, each) for each in json_text.OTHER_SPELLINGS]
            for texts in styles:
                joined = "\n".join(texts)
                yield joined
                if len(values) > 1:
                    yield joined + "\n"

        name = f"the value at {self.chosen.path} in {self.source.name}"
        text = _one_to_a_line(values, self.source)
        selected = Selected(name, text.encode(errors="replace"), spellings)
        selected.chosen = self.chosen
        selected.values = values
        selected.places = [tuple(match.parts) for match in matches]
        return selected


def _find(query: Any, document: Any, subject: Subject) -> list[Any]:
    import jsonpath

    try:
        # The library would parse a document that is only a string a second time.
        return list(query.finditer(json.dumps(document) if isinstance(document, str) else document))
    except (jsonpath.JSONPathError, RecursionError) as error:
        raise _too_deep(subject) from error


def _too_deep(subject: Subject) -> Miss:
    return Unreadable.saying(f"{subject.name} is nested too deeply to search.")


def _one_to_a_line(values: list[Any], subject: Subject) -> str:
    texts = []
    size = 0
    try:
        for text in json_text.texts(values):
            texts.append(text)
            size += len(text)
            if size > MOST_SELECTED:
                selected = Value(f"what the path selects in {subject.name}", b"")
                raise too_large(selected, MOST_SELECTED, "check")
    except RecursionError as error:
        raise _too_deep(subject) from error
    if len(texts) > 1 and not texts[-1]:
        texts.append("")  # an empty last line is a line only with its newline
    return "\n".join(texts)


def _parse(language: str, subject: Subject, masker: Masker) -> list[Any]:
    parse, limit = PARSERS[language]
    read = subject.bytes_reader()
    if read(limit, 1):
        raise too_large(subject, limit, f"read as {language}")
    try:
        text = decode(read(0, limit))
    except UnicodeDecodeError as error:
        message = f"{subject.name} is not {language}: byte {error.start + 1} is not UTF-8."
        raise Unreadable.saying(message, "Make the program write UTF-8.") from error
    if not text.strip() and language != "TOML":
        raise Unreadable.saying(f"{subject.name} is empty, so it is not {language}.")
    try:
        return parse(text)
    except NotADocument as error:
        raise _not_a_document(language, subject, text, error, masker) from error
    except (RecursionError, ValueError) as error:
        message = f"{subject.name} is nested too deeply, or too large, to read as {language}."
        raise Unreadable.saying(message) from error


def _not_a_document(
    language: str, subject: Subject, text: str, error: NotADocument, masker: Masker
) -> Miss:
    line = "".join(text.split("\n", error.line)[error.line - 1 : error.line])
    near = masker.excerpt(line[max(0, error.column - 41) : error.column + 40])
    message = (
        f"{subject.name} is not valid {language}. It stops being {language} at line {error.line}, "
        f"column {error.column}: {error.reason}."
    )
    if near.strip():
        message += f"\nThe text there is {quoted(near)}."
    hint = f"Make the program print nothing but {language} there."
    if re.search(_QUERY, text):
        hint = (
            "It asks the terminal a question first, such as its colours or the cursor's place. "
            "Make the program ask only when it writes to a terminal."
        )
    elif "\x1b" in text:
        hint = "It is in colour. Make the program leave colours out when it writes to a pipe."
    elif language == "JSON" and "\n" in text.strip():
        hint += ' If each line is a document of its own, add "line: 1" or "line: -1".'
    return Unreadable.saying(message, hint)


def _nothing_selected(
    chosen: Selector, subject: Subject, documents: list[Any], masker: Masker
) -> Miss:
    """Name what the longest part of the path that does select something leads to."""
    message = f"the path {chosen.path} selects nothing in {subject.name}."
    hint = 'Correct the path. If it must not be there, add "count: 0".'
    cuts = [found.start() for found in re.finditer(r"[.\[]", chosen.path)]
    for cut in [*reversed(cuts), 0]:
        part = chosen.path[:cut] or "$"
        query = compiled(part)[0]
        if query is None:
            continue
        found = [match.obj for each in documents for match in _find(query, each, subject)]
        if not found:
            continue
        place = "The document" if part == "$" else part
        if isinstance(found[0], dict):
            keys = [masker.excerpt(key) for key in list(found[0])[:200]]
            message += f"\n{place} has: {listed(keys, 20) or 'no keys'}."
            if guess := likely(re.split(r"[.\[]", chosen.path[cut:].lstrip("."))[0], keys):
                hint = f'Did you mean "{guess}"?'
        elif isinstance(found[0], list):
            message += f"\n{place} is a list of {len(found[0])}. Its first item is [0]."
        else:
            text = next(json_text.texts(found))
            message += f"\n{place} is {quoted(masker.excerpt(text[:200]))}."
        break
    return Miss.saying(message, hint)
