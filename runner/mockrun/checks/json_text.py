"""A value from a document, as the text that a check sees."""

import re
from collections.abc import Callable, Iterator
from json.encoder import encode_basestring
from typing import Any

from mockrun.checks.parsers import Fraction
from mockrun.language.amounts import as_number
from mockrun.language.fields import Values
from mockrun.model import variables

Spell = Callable[[Fraction], str]
_WORDS = {True: "true", False: "false", None: "null"}
_IN_QUOTES = re.compile(r"""("(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+')""")


def _as_written(number: Fraction) -> str:
    return number.written


def _shortest(number: Fraction) -> str:
    """1.50 as 1.5, unless that would be another number."""
    short = repr(float(number))
    exact = as_number(short)
    return short if exact is not None and exact == as_number(number.written) else number.written


def _without_point(number: Fraction) -> str:
    return _shortest(number).removesuffix(".0")


OTHER_SPELLINGS = (_shortest, _without_point)


def texts(values: list[Any], spell: Spell = _as_written) -> Iterator[str]:
    """A string is itself, and any other value is compact JSON."""
    for value in values:
        yield value if isinstance(value, str) else _compact(value, spell)


def expand(written: str, known: Values) -> str:
    """For a JSON text or a JSONPath. A value between quotes cannot end them."""
    if "${" not in written:
        return written
    pieces = []
    for index, piece in enumerate(_IN_QUOTES.split(written)):
        quote = _ESCAPES[piece[0]] if index % 2 else str
        pieces.append(variables.expand(piece, known, quote))
    return "".join(pieces)


def _in_double_quotes(text: str) -> str:
    return encode_basestring(text)[1:-1]


def _in_single_quotes(text: str) -> str:
    return _in_double_quotes(text).replace('\\"', '"').replace("'", "\\'")


_ESCAPES: dict[str, Callable[[str], str]] = {'"': _in_double_quotes, "'": _in_single_quotes}


def _compact(value: Any, spell: Spell) -> str:
    """`json.dumps` cannot be told how to spell a number."""
    if isinstance(value, str):
        return encode_basestring(value)
    if isinstance(value, dict):
        pairs = [f"{encode_basestring(key)}:{_compact(item, spell)}" for key, item in value.items()]
        return "{" + ",".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ",".join([_compact(item, spell) for item in value]) + "]"
    if isinstance(value, Fraction):
        return spell(value)
    if value is None or isinstance(value, bool):
        return _WORDS[value]
    return str(value)
