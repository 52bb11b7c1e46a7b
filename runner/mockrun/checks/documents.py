"""Narrowing a subject to what a JSONPath (RFC 9535) selects in its JSON, YAML or TOML."""

import functools
import json
import re
from typing import Any, NamedTuple

from mockrun.checks.content import Value
from mockrun.checks.misses import Miss, Unreadable, listed
from mockrun.checks.parsers import PARSERS, Fraction, NotADocument
from mockrun.checks.subject import Subject, too_large
from mockrun.model.encoding import decode
from mockrun.model.problem import BadValue, likely
from mockrun.model.quoting import in_quotes, quoted
from mockrun.vt.masking import Masker

MOST_SELECTED = 16 << 20  # characters


class Selector(NamedTuple):
    language: str
    path: str  # as it was written
    query: Any


def selector(language: str, path: str) -> Selector:
    query, error = _compiled(path)
    if query is None:
        raise BadValue(f"{quoted(path)} is not a JSONPath: {error}.", _path_hint(language, path))
    return Selector(language, path, query)


@functools.lru_cache(256)
def _compiled(path: str) -> tuple[Any, str]:
    import jsonpath  # it takes as long to import as a short scenario takes to run

    if path == ".":
        whole = "$"
    elif path.startswith("$"):
        whole = path
    elif path.startswith((".", "[")):
        whole = "$" + path
    else:
        whole = "$." + path
    try:
        return jsonpath.JSONPathEnvironment(strict=True).compile(whole), ""
    except (jsonpath.JSONPathError, ValueError, OverflowError, RecursionError) as error:
        return None, str(error).partition("\n")[0]


def _path_hint(language: str, path: str) -> str:
    def in_brackets(name: re.Match[str]) -> str:
        if name[1].isdigit():
            return f"[{name[1]}]"
        return name[0] if name[1].isidentifier() else f"[{json.dumps(name[1])}]"

    corrected = re.sub(r"(?:^(?!\$\W)|\.)([^.\[\]*]+)", in_brackets, path).replace("[]", "[*]")
    if _compiled(corrected)[0] is not None:
        return f"Write it as:  {language.lower()}: {in_quotes(corrected)}"
    return "Write a path such as items[0].name, items[*].name or items[?@.size > 1]."


class Selection(NamedTuple):
    subject: Value
    size: int  # how many values
    why_none: Miss


def select(chosen: Selector, subject: Subject, masker: Masker, cache: dict[Any, Any]) -> Selection:
    """`cache` spares a list of checks parsing the same subject again."""
    key = (chosen.language, subject)
    if key not in cache:
        cache[key] = _parse(chosen.language, subject, masker)
    documents = cache[key]
    try:
        found = [value for document in documents for value in _find(chosen.query, document)]
        text = _one_to_a_line(found, subject)
    except RecursionError as error:
        raise Unreadable.saying(f"{subject.name} is nested too deeply to search.") from error
    spellings = []
    if len(found) > 1:
        spellings.append(text + "\n")
    elif found and isinstance(found[0], Fraction):
        spellings += [repr(float(found[0])), repr(float(found[0])).removesuffix(".0")]
    name = f"the value at {chosen.path} in {subject.name}"
    why_none = Miss(lambda: _nothing_selected(chosen, subject, documents, masker).explain())
    return Selection(Value.of(name, text, spellings), len(found), why_none)


def _find(query: Any, document: Any) -> list[Any]:
    import jsonpath

    try:
        # The library would parse a document that is only a string a second time.
        return list(query.findall(json.dumps(document) if isinstance(document, str) else document))
    except jsonpath.JSONPathError as error:
        raise RecursionError from error


def _one_to_a_line(found: list[Any], subject: Subject) -> str:
    texts = []
    size = 0
    for value in found:
        texts.append(_as_text(value))
        size += len(texts[-1])
        if size > MOST_SELECTED:
            raise too_large(Value(f"what the path selects in {subject.name}", b""), size, "check")
    return "\n".join(texts)


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Fraction):
        return value.written
    if hasattr(value, "isoformat"):  # TOML has dates and times
        return str(value.isoformat()).replace("+00:00", "Z")
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_as_text)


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
    if "\x1b" in text:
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
        query = _compiled(part)[0]
        found = [value for each in documents for value in _find(query, each)] if query else []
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
            message += f"\n{place} is {quoted(masker.excerpt(_as_text(found[0])[:200]))}."
        break
    return Miss.saying(message, hint)
