"""The files that a review reads, and writes: each whole, and only if it is as it was."""

import codecs
import contextlib
import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterable

from mockrun.checks import snapshots
from mockrun.loading.documents import read_document
from mockrun.loading.parsing import parse
from mockrun.loading.source import Node, Source, SourceSpan
from mockrun.model.encoding import decode
from mockrun.model.problem import Explained, Location, Problem, Trouble, explained
from mockrun.review.amending import Path
from mockrun.review.changes import Change, Hunk, Kind, with_hunks
from mockrun.review.rewriting import rewritten, scalars_in
from mockrun.whole_file import write_whole

_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),  # it begins as that of UTF-16 does
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


class Files:
    def __init__(self, names: Iterable[str]) -> None:
        self._bytes: dict[str, bytes | None] = {}
        self._steps: dict[str, dict[tuple[int, int], Node]] = {}
        self._uses: dict[str, Counter[SourceSpan]] = {}
        self.remember(names)

    def remember(self, names: Iterable[str]) -> None:
        for name in set(map(os.path.normpath, set(names))) - self._bytes.keys():
            self._bytes[name] = _read(name)

    def span_of(self, step: Location, path: Path) -> SourceSpan | None:
        """Of a value inside the step that stands there."""
        if step.file not in self._steps:
            nodes = parse(Source(step.file, self._text(step.file), ""), [])
            documents = [read_document(node, []) for node in nodes]
            written = [each for one in documents for each in (*one.steps, *one.cleanup)]
            self._steps[step.file] = {
                (it.location.line, it.location.column): it.value for it in written
            }
        try:
            return self._steps[step.file][step.line, step.column].inside(path).span
        except (LookupError, TypeError):
            return None

    def uses(self, name: str, span: SourceSpan) -> int:
        """More than one, if the value has aliases."""
        if name not in self._uses:
            self._uses[name] = Counter(node.span for node in scalars_in(self._text(name)))
        return self._uses[name][span]

    def save(self, hunks: Iterable[Hunk]) -> tuple[list[Change], list[Problem]]:
        """Return the changes that were made, in whole or in part, and why others were not."""
        by_file: dict[str, list[Hunk]] = defaultdict(list)
        for hunk in hunks:
            by_file[os.path.normpath(hunk.change.location.file)].append(hunk)
        made: list[Change] = []
        problems = []
        for name, own in by_file.items():
            try:
                self._save(name, own)
            except (Explained, OSError) as error:
                cause = explained(error)
                problems.append(Problem(Location(name), cause.message, cause.hint))
            else:
                made += dict.fromkeys(hunk.change for hunk in own)
        return made, problems

    def _text(self, name: str) -> str:
        return decode(self._bytes[os.path.normpath(name)] or b"", "replace")

    def _save(self, name: str, hunks: list[Hunk]) -> None:
        first = hunks[0].change
        saved = self._bytes[name]
        if first.kind is Kind.CHECK:
            text = _with_values(self._text(name), hunks)
        else:
            text = with_hunks(first.old, hunks)
        is_other_page = first.kind is Kind.EXAMPLE and self._text(name) != first.old
        if _read(name) != saved or is_other_page:
            raise Trouble(
                "This file has changed since the review began, so it was left alone.",
                "Run the review again.",
            )
        if first.kind not in (Kind.CHECK, Kind.EXAMPLE):
            snapshots.refuse_links(os.path.abspath(name))
            if b"\r\n" in (saved or b""):
                text = text.replace("\n", "\r\n")
        if first.kind is Kind.UNUSED_SNAPSHOT:
            os.unlink(name)
            with contextlib.suppress(OSError):  # unless they hold more
                os.rmdir(os.path.dirname(name))
                os.rmdir(os.path.dirname(os.path.dirname(name)))
        else:
            write_whole(name, _encoded_like(saved or b"", text))


def _with_values(text: str, hunks: list[Hunk]) -> str:
    by_change: dict[Change, list[Hunk]] = defaultdict(list)
    for hunk in hunks:
        by_change[hunk.change].append(hunk)
    values = {it.span: with_hunks(it.old, own) for it, own in by_change.items() if it.span}
    new = rewritten(text, values)
    if new is None:
        raise Trouble(
            "The new texts cannot be put into this file without changing more, so it was left "
            "alone.",
            "Change it by hand.",
        )
    return new


def _read(name: str) -> bytes | None:
    if not os.path.isfile(name):  # such as standard input
        return None
    with open(name, "rb") as file:
        return file.read()


def _encoded_like(saved: bytes, text: str) -> bytes:
    for mark, encoding in _MARKS:
        if saved.startswith(mark):
            return mark + text.encode(encoding)
    return text.encode(json.detect_encoding(saved))
