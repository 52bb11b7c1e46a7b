"""Where `equals` is more than a comparison of texts: in a document, and in a file.

1. A mapping or a list is compared by value. Keys may have any order, and items may not.
2. So is a JSON text, if an object or an array is selected. In it, "36" is never 36.
3. In JSON and TOML, an unquoted 36, true or null does not equal a string.
4. Any other scalar is a text, and equals whatever is spelt so.
5. Outside Windows, a file's line endings count.
"""

import json
import sys
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from mockrun.checks import json_text, rewording
from mockrun.checks.content import Content
from mockrun.checks.diffs import difference, reader_of
from mockrun.checks.documents import PathParts, Selected
from mockrun.checks.expected import Expected
from mockrun.checks.misses import Miss, Unreadable, plural, sentence
from mockrun.checks.parsers import Fraction, NotADocument, read_json
from mockrun.checks.subject import Match, Subject
from mockrun.language import values
from mockrun.language.amounts import as_number
from mockrun.model.problem import StepFailed
from mockrun.model.quoting import quoted, visible
from mockrun.text.masking import Masker
from mockrun.text.matcher import Matcher

_MOST_NAMED = 8
_LONGEST_SHOWN = 200
_ABSENT = object()
_ALL_BUT_LINE_ENDINGS = bytes(byte for byte in range(256) if byte not in b"\r\n")


class _Pair(NamedTuple):
    place: PathParts | None  # None for the values that a path selects, taken together
    expected: Any
    actual: Any
    is_from_json: bool = False  # where quotes always tell a text from a number


def by_value(
    expected: Expected, matcher: Matcher, subject: Subject, masker: Masker
) -> Match | None:
    """None if it is to be compared as a text. Raises Miss if it differs."""
    if not isinstance(subject, Selected) or subject.start != subject.whole().start:
        return None
    pair = _pair(expected, matcher, subject)
    if pair is None:
        return None
    comparison = _ValueComparison(subject, matcher.ignores_case, masker)
    comparison.refuse_a_misreading(pair)
    if any(comparison.differences(pair)):
        raise Miss(lambda: comparison.failure(pair))
    return subject.all_of_it(matcher)


def _pair(expected: Expected, matcher: Matcher, selected: Selected) -> _Pair | None:
    found = selected.values
    if expected.is_collection and _is_about_them_all(expected.value, selected):
        return _Pair(None, expected.value, found)
    if len(found) != 1:
        return None
    pair = _Pair(selected.places[0], expected.value, found[0])
    if expected.is_collection:
        return pair
    if not isinstance(expected.value, str):
        return pair if selected.find(matcher) else None  # spelt alike, but maybe of another type
    if isinstance(found[0], dict | list) and not selected.find(matcher):
        document = _collection_in(expected.as_json)
        return None if document is None else pair._replace(expected=document, is_from_json=True)
    return None


def _is_about_them_all(expected: Any, selected: Selected) -> bool:
    """A list is compared with all that `items[*]` selects, even if that is only one value."""
    if len(selected.values) != 1:
        return True
    if not isinstance(expected, list) or selected.chosen.query.singular_query():
        return False
    is_one_list = isinstance(selected.values[0], list)
    is_in_a_list = len(expected) == 1 and isinstance(expected[0], list)
    return not is_one_list or is_in_a_list or selected.chosen.path.endswith(("*", "[*]"))


def _collection_in(text: str) -> Any:
    try:
        (document,) = read_json(text)
    except (NotADocument, ValueError, RecursionError):
        return None
    return document if isinstance(document, dict | list) else None


class _ValueComparison:
    def __init__(self, selected: Selected, ignores_case: bool, masker: Masker) -> None:
        self._selected = selected
        self._is_yaml = selected.chosen.language == "YAML"
        self._ignores_case = ignores_case
        self._masker = masker

    def refuse_a_misreading(self, top: _Pair) -> None:
        """These can never be equal, so under `not` they would pass on the very thing ruled out."""
        name = self._selected.name
        if top.place is None and isinstance(top.expected, dict):
            raise Unreadable.saying(
                f"{name} is {plural(len(top.actual), 'value')}, which cannot equal one mapping.",
                "Write a list with one item for each, or choose one, as in:  "
                "items[?@.name == 'Ada']",
            )
        choices = top.expected if isinstance(top.expected, list) else ()
        if any(self._is_same_scalar(top._replace(expected=each)) for each in choices):
            raise Unreadable.saying(
                f"{name} is {self._spoken(top.actual)}, and not a list.",
                'A list under "equals" is no choice. For that, write:  '
                "any: [{equals: a}, {equals: b}]",
            )

    def differences(self, top: _Pair) -> Iterator[_Pair]:
        """A loop, since a document can be deeper than Python's stack."""
        waiting = [top]
        while waiting:
            pair = waiting.pop()
            _, expected, actual, is_from_json = pair
            if isinstance(expected, dict) and isinstance(actual, dict):
                waiting += reversed(self._keys(pair))
            elif isinstance(expected, list) and isinstance(actual, list):
                if len(expected) != len(actual):
                    yield pair
                waiting += reversed(self._items(pair))
            elif isinstance(expected, str) and isinstance(actual, dict | list) and not is_from_json:
                document = _collection_in(expected)
                if document is None:
                    yield pair
                else:
                    waiting.append(pair._replace(expected=document, is_from_json=True))
            elif not self._is_same_scalar(pair):
                yield pair

    def _keys(self, pair: _Pair) -> list[_Pair]:
        place, expected, actual, is_from_json = pair
        assert place is not None
        return [
            _Pair((*place, key), expected.get(key, _ABSENT), actual.get(key, _ABSENT), is_from_json)
            for key in actual | expected
        ]

    def _items(self, pair: _Pair) -> list[_Pair]:
        items = []
        for index, (expected, actual) in enumerate(zip(pair.expected, pair.actual, strict=False)):
            place = self._selected.places[index] if pair.place is None else (*pair.place, index)
            items.append(_Pair(place, expected, actual, pair.is_from_json))
        return items

    def _is_same_scalar(self, pair: _Pair) -> bool:
        _, expected, actual, is_from_json = pair
        if any(each is _ABSENT or isinstance(each, dict | list) for each in (expected, actual)):
            return False
        if isinstance(expected, str) != isinstance(actual, str):
            needs_no_quotes = isinstance(expected, str) or self._is_yaml
            if is_from_json or not needs_no_quotes:
                return False
        spellings = [_text(actual)]
        if not self._is_yaml and isinstance(actual, Fraction):
            spellings += [spell(actual) for spell in json_text.OTHER_SPELLINGS]
        if self._ignores_case:
            spellings = [each.casefold() for each in spellings]
        wanted = _text(expected).casefold() if self._ignores_case else _text(expected)
        if wanted in spellings:
            return True
        if not is_from_json or self._is_yaml or isinstance(actual, str):
            return False
        return (number := as_number(wanted)) is not None and number == as_number(spellings[0])

    def failure(self, top: _Pair) -> StepFailed:
        found = list(islice(self.differences(top), _MOST_NAMED + 1))
        lines = [sentence(f"{self._selected.name} is not as expected.")]
        lines += [self._words(pair) for pair in found[:_MOST_NAMED]]
        if found[_MOST_NAMED:]:
            lines.append("There are more differences.")
        hints = (_hint(pair, self._is_yaml) for pair in found)
        failure = StepFailed("\n".join(lines), next(filter(None, hints), ""))
        _, expected, actual, is_from_json = found[0]
        if isinstance(expected, str) and isinstance(actual, str) and not is_from_json:
            texts = (self._masker.text(expected), self._masker.excerpt(actual))
            failure.rewording = rewording.in_its_place(*texts)
        return failure

    def _words(self, pair: _Pair) -> str:
        place, expected, actual, _ = pair
        if place is None:
            return f"The path selects {plural(len(actual), 'value')}, not {len(expected):,}."
        name = visible(self._shown(_as_a_path(place)))
        if actual is _ABSENT:
            return f"{name} is missing. It should be {self._spoken(expected)}."
        if expected is _ABSENT:
            return f"{name} should not be there. It is {self._spoken(actual)}."
        return f"{name} is {self._spoken(actual)}, but should be {self._spoken(expected)}."

    def _spoken(self, value: Any) -> str:
        if isinstance(value, dict):
            return f"a mapping with {plural(len(value), 'key')}"
        if isinstance(value, list):
            return f"a list of {plural(len(value), 'item')}"
        if isinstance(value, str):
            return f"the text {quoted(self._shown(value))}"
        is_word = value is None or isinstance(value, bool)
        return _text(value) if is_word else f"the number {self._shown(_text(value))}"

    def _shown(self, text: str) -> str:
        masked = self._masker.excerpt(text)
        return masked[:_LONGEST_SHOWN] + "…" * (len(masked) > _LONGEST_SHOWN)


def _text(scalar: Any) -> str:
    return next(json_text.texts([scalar]))


def _as_a_path(place: PathParts) -> str:
    path = ""
    for part in place:
        is_word = isinstance(part, str) and part.isidentifier()
        path += f".{part}" if is_word else f"[{json.dumps(part, ensure_ascii=False)}]"
    return path.removeprefix(".") or "The document"


def _hint(pair: _Pair, is_yaml: bool) -> str:
    _, expected, actual, _ = pair
    if expected is _ABSENT:
        return '"equals" asks for every key. To check only some, give each a path of its own.'
    if actual is _ABSENT or isinstance(expected, dict | list):
        is_text = isinstance(actual, str) and actual.startswith(("[", "{"))
        return "If the brackets are part of a text, put it in quotes." if is_text else ""
    if isinstance(actual, str) and not isinstance(expected, str) and _text(expected) == actual:
        return f'If the program is right to write a text, put it in quotes here too:  "{actual}"'
    if isinstance(actual, Fraction) or (isinstance(actual, int) and "." in _text(expected)):
        spelling = "In YAML, 1.10 and 1.1 are two texts. " if is_yaml else ""
        return f'{spelling}To compare amounts, give this value a path of its own, and use "number".'
    return ""


def require_line_endings(expected: Expected, subject: Subject, masker: Masker) -> None:
    """For a subject that reads as the expected text."""
    if sys.platform == "win32" or not isinstance(subject, Content) or not subject.is_file:
        return
    wanted = values.encoded(_text(expected.value))
    endings = b"".join(block.translate(None, _ALL_BUT_LINE_ENDINGS) for block in subject.blocks())
    if b"\r" not in endings or endings == wanted.translate(None, _ALL_BUT_LINE_ENDINGS):
        return
    differing = difference(reader_of(wanted), subject.bytes_reader())
    assert differing
    message = f"{subject.name} has other line endings than expected: it holds a CR (\\r)."
    hint = (
        'If the CRs are right, write them in double quotes, as in:  exactly: "one\\r\\n"\n'
        'If they do not matter, use "text".'
    )
    raise Miss(lambda: differing.failure(masker, sentence(message), hint))
