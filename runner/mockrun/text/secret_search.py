"""Finding a secret in a text, in each form that programs ordinarily give it.

1. A form that is the same wherever it stands, such as base64 or hex, is worked out beforehand.
2. Escapes vary from program to program, so the text is also searched with those read.
3. A text may be folded, so it is also searched without what stands at a fold.
4. Every search is `str.find`, which keeps it quick on large output.
"""

import binascii
import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mockrun.text.escapes import BACKSLASHES, ENTITIES, PERCENTS, Escapes, Reading, Span

SHORTEST_PART = 8  # of a secret's beginning or end
SHORTEST_AT_AN_EDGE = 4  # of a secret that is cut off where the text begins or ends
_SHORTEST_FORM = 4  # a shorter one would be found in any text
_MOST_LEVELS = 2  # a URL or a document may stand in a string of another
_BREAKS = "\n\r\0"  # NUL stands for an escape sequence
_AT_A_FOLD = _BREAKS + " \t\\|>│┃║"
_FOLDS = Escapes(f"[{re.escape(_AT_A_FOLD)}]+", lambda _: "")
_MARGIN = " \t|│┃║"
_LINE_END = rf"[{_MARGIN}]*+(?:(?<= )\\)?(?:[{_BREAKS}]|\\n)"
_LINE_FOLDS = Escapes(rf"(?<![{_MARGIN}]){_LINE_END}[{_BREAKS}{_MARGIN}>]*", lambda _: "")
_FOLD_IN_AN_ESCAPE = rf"[\\%&][#\w]{{0,9}}+{_LINE_END}"
_IN_ESCAPES = "\\%&'\n\r"  # reading one of these may bring a further escape or a fold to light


class Form(NamedTuple):
    text: str
    shortest_part: int = SHORTEST_PART
    # In base64, a character at either end may hold bits of the secret and of its neighbour.
    shares_start: bool = False
    shares_end: bool = False


def lines_of(secret: str) -> set[str]:
    """Each line of a secret is one too."""
    return {line.strip() for line in secret.splitlines() if line.strip()}


def unfolded(text: str) -> str:
    for character in _AT_A_FOLD:  # far quicker than `translate`, unless all is ASCII
        text = text.replace(character, "")
    return text


class SecretSearch:
    def __init__(self, secrets: Iterable[str]) -> None:
        self._forms = {form for secret in secrets for form in _forms(secret)}
        joined = (form._replace(text=unfolded(form.text)) for form in self._forms)
        self._unfolded = {form for form in joined if len(form.text) >= _SHORTEST_FORM}
        self._telling = set(_IN_ESCAPES).union(*(form.text for form in self._forms))

    def spans(
        self,
        text: str,
        parts: bool = False,
        edges: tuple[bool, bool] = (False, False),
        is_folded: bool = False,
    ) -> Iterator[Span]:
        """`parts`: also a beginning or an end. `edges`: whether the text's start and its end are
        cuts. `is_folded`: it may be folded anywhere, with no line break to show it.
        """
        for read, way_back in self._readings(text):
            found = list(_spans(read, self._forms, parts, edges))
            if is_folded or any(each in read for each in _BREAKS):
                found += self._folded_spans(read, parts, edges, is_folded)
            for span in found:
                for reading in way_back:
                    span = reading.origin(span)
                yield span

    def _readings(self, text: str) -> Iterator[tuple[str, tuple[Reading, ...]]]:
        level: list[tuple[str, tuple[Reading, ...]]] = [(text, ())]
        seen = {text}
        yield from level
        for _ in range(_MOST_LEVELS):
            earlier, level = level, []
            for escaped, way_back in earlier:
                for reading in self._worth_reading(escaped):
                    if (read := reading.text) not in seen:
                        seen.add(read)
                        level.append((read, (reading, *way_back)))
            yield from level

    def _worth_reading(self, text: str) -> Iterator[Reading]:
        if not any(sign in text for sign in "\\%&'"):
            return
        for escapes in (BACKSLASHES, PERCENTS, ENTITIES):
            reading = Reading(text, escapes)
            if not self._telling.isdisjoint("".join(reading.meanings.values())):
                yield reading
        if re.search(_FOLD_IN_AN_ESCAPE, text):
            yield Reading(text, _LINE_FOLDS)

    def _folded_spans(
        self, text: str, parts: bool, edges: tuple[bool, bool], is_folded: bool
    ) -> Iterator[Span]:
        joined = unfolded(text)
        spans = list(_spans(joined, self._unfolded, parts, edges))
        if not spans:
            return
        reading = Reading(text, _FOLDS)
        for start, end in map(reading.origin, spans):
            if is_folded or any(each in text[start:end] for each in _BREAKS):
                yield start, end


def _forms(secret: str) -> Iterator[Form]:
    for line in lines_of(secret):
        yield Form(line)
        yield Form(line.replace(" ", "+"))  # in a URL's query
        yield Form(line.replace("'", "''"))  # in YAML, SQL and PowerShell
        yield Form(line.replace('"', '""'))  # in CSV and cmd
    whole = secret.strip()
    data = whole.encode(errors="replace")
    encoded = [Form(data.hex(" "), 3 * SHORTEST_PART - 1), Form(data.hex(), 2 * SHORTEST_PART)]
    encoded += _in_base64(data)
    if max(whole) <= "\xff":  # Basic authentication is often in Latin-1
        encoded += _in_base64(whole.encode("latin-1"))
    yield from (form for form in encoded if len(form.text) >= _SHORTEST_FORM)


def _in_base64(data: bytes) -> Iterator[Form]:
    """Three bytes make four characters, so what comes before gives one of three spellings."""
    for offset in range(3):
        encoded = binascii.b2a_base64(bytes(offset) + data).decode()
        end, spare_bits = divmod(8 * (offset + len(data)), 6)
        own = encoded[offset + 1 if offset else 0 : end]
        for text in (own, own.replace("+", "-").replace("/", "_")):
            yield Form(text, SHORTEST_PART, offset > 0, spare_bits > 0)


def _spans(
    text: str, forms: Iterable[Form], parts: bool, edges: tuple[bool, bool]
) -> Iterator[Span]:
    for form in forms:
        if parts and len(form.text) > form.shortest_part:
            spans = _beginnings_and_ends(text, form.text, form.shortest_part)
        else:
            spans = occurrences(text, form.text)
        for start, end in spans:
            yield _with_shared_characters(text, form, start, end)
        if any(edges):
            shortest = form.shortest_part * SHORTEST_AT_AN_EDGE // SHORTEST_PART
            yield from at_the_edges(text, form.text, edges, range(shortest, len(form.text)))
        if all(edges) and len(text) >= form.shortest_part and text in form.text:
            yield 0, len(text)


def _with_shared_characters(text: str, form: Form, start: int, end: int) -> Span:
    if form.shares_start and re.match(r"[\w+/-]", text[start - 1 : start]):
        start -= 1
    if form.shares_end and (shared := re.match(r"[\w+/-]=*", text[end : end + 3])):
        end += shared.end()
    return start, end


def occurrences(text: str, wanted: str) -> Iterator[Span]:
    start = text.find(wanted)
    while start >= 0:
        yield start, start + len(wanted)
        start = text.find(wanted, start + 1)


def _beginnings_and_ends(text: str, wanted: str, shortest: int) -> Iterator[Span]:
    start = text.find(wanted[:shortest])
    while start >= 0:
        size = _in_common(text[start : start + len(wanted)], wanted)
        yield start, start + size
        start = text.find(wanted[:shortest], start + size - shortest + 1)
    for _, end in occurrences(text, wanted[-shortest:]):
        before = text[max(0, end - len(wanted)) : end]
        if before != wanted:
            yield end - _in_common(before[::-1], wanted[::-1]), end


def _in_common(text: str, wanted: str) -> int:
    return len(wanted if text == wanted else os.path.commonprefix([text, wanted]))


def at_the_edges(text: str, wanted: str, edges: tuple[bool, bool], sizes: range) -> Iterator[Span]:
    for size in sizes:
        if edges[0] and text[:1] == wanted[-size] and text.startswith(wanted[-size:]):
            yield 0, size
        if edges[1] and text[-1:] == wanted[size - 1] and text.endswith(wanted[:size]):
            yield len(text) - size, len(text)
