"""From a check's text as it is written, and what the program prints now, to its new spelling.

1. A `${name}` and a `*` stay wherever they still fit.
2. In new words, the value of a variable becomes its reference.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mockrun.checks.comparison import line_blocks
from mockrun.model.variables import REFERENCE, escape_references
from mockrun.text.matcher import fits_around

_PLAIN_TOKEN = r"[^\W\d_]+|\d+|(?s:.)"
_MOST_PAIRS = 250_000  # of tokens that are aligned
# Costs. A star takes in a word more cheaply than it is written out, and loses none of its own.
_ABSORBED, _ADDED, _REPLACED, _DROPPED = 1, 2, 12, 12


class _Token(NamedTuple):
    text: str
    written: str
    is_star: bool = False


def respelt(written: str, found: str, values: Mapping[str, str], has_stars: bool) -> str | None:
    """`values` are those that may be referred to. None if too much has changed to tell."""
    own = [each["name"] for each in REFERENCE.finditer(written) if each["name"]]
    names = {value: name for name, value in values.items() if _is_telling(value)}
    names |= {values[name]: name for name in own if values[name]}
    longest_first = sorted(names, key=len, reverse=True)
    pattern = re.compile("|".join([*map(_standing_alone, longest_first), _PLAIN_TOKEN]))

    def as_new(text: str) -> str:
        is_known = text in names and _is_telling(text)
        return f"${{{names[text]}}}" if is_known else text

    old = _lines(_tokens(written, values, pattern, has_stars))
    new = _lines([_Token(text, as_new(text)) for text in pattern.findall(found)])
    spelt: list[_Token] = []
    keys = ["".join(token.text for token in line) for line in old]
    new_keys = [_key(line, index, old, keys) for index, line in enumerate(new)]
    for is_equal, before, now in line_blocks(keys, new_keys, is_cut=False):
        was = [token for index in before for token in old[index]]
        tokens = [token for index in now for token in new[index]]
        if not is_equal and len(was) * len(tokens) > _MOST_PAIRS:
            return None
        spelt += was if is_equal else _aligned(was, tokens)
    return _joined(spelt)


def _is_telling(value: str) -> bool:
    """A 1 or a 42 in new words is more likely chance than a variable."""
    return len(value.strip()) > (2 if value.isdigit() else 1) and "\n" not in value


def _standing_alone(value: str) -> str:
    def kind(character: str) -> str:
        return r"\d" if character.isdigit() else r"[^\W\d_]" if character.isalpha() else "(?!)"

    return f"(?<!{kind(value[0])}){re.escape(value)}(?!{kind(value[-1])})"


def _tokens(
    written: str, values: Mapping[str, str], pattern: re.Pattern[str], has_stars: bool
) -> list[_Token]:
    def literal(text: str) -> list[_Token]:
        tokens = []
        for index, piece in enumerate(text.split("*") if has_stars else [text]):
            tokens += [_Token("*", "*", is_star=True)] * bool(index)
            tokens += [_Token(each, each) for each in pattern.findall(piece)]
        return tokens

    tokens: list[_Token] = []
    done = 0
    for found in REFERENCE.finditer(written):
        tokens += literal(written[done : found.start()])
        tokens += [_Token(values[found["name"]], found[0])] if found["name"] else literal("${")
        done = found.end()
    return tokens + literal(written[done:])


def _lines(tokens: Sequence[_Token]) -> list[list[_Token]]:
    lines: list[list[_Token]] = [[]]
    for token in tokens:
        lines[-1].append(token)
        if token.text == "\n":
            lines.append([])
    return lines


def _key(line: list[_Token], index: int, old: list[list[_Token]], keys: list[str]) -> str:
    """A line that an old one with a star still fits counts as that one."""
    text = "".join(token.text for token in line)
    if text in keys:
        return text
    for place in sorted(range(len(old)), key=lambda each: abs(each - index)):
        pattern = "".join("\0" if token.is_star else token.text for token in old[place])
        takes_no_newline = pattern.count("\n") == text.count("\n")
        if takes_no_newline and fits_around(pattern.split("\0"), text):
            return keys[place]
    return text


def _aligned(old: Sequence[_Token], new: Sequence[_Token]) -> list[_Token]:
    """The new tokens by the cheapest edits, with the old ones wherever those fit."""
    # For each pair of beginnings: its cost, the pair before it, and what that move writes.
    best: dict[tuple[int, int], tuple[int, tuple[int, int], _Token | None]] = {}
    best[0, 0] = (0, (0, 0), None)

    def offer(start: tuple[int, int], end: tuple[int, int], cost: int, it: _Token | None) -> None:
        cost += best[start][0]
        if end not in best or cost < best[end][0]:
            best[end] = (cost, start, it)

    for left in range(len(old) + 1):
        for right in range(len(new) + 1):
            here = (left, right)
            if left < len(old) and not old[left].text:
                offer(here, (left + 1, right), 0, old[left])  # a variable that is empty
            elif left < len(old):
                offer(here, (left + 1, right), _DROPPED * (1 + old[left].is_star), None)
            if right == len(new):
                continue
            token = new[right]
            offer(here, (left, right + 1), _ADDED, token)
            if left == len(old):
                continue
            if old[left].is_star and token.text != "\n":
                offer(here, (left, right + 1), _ABSORBED, old[left])
                offer(here, (left + 1, right + 1), _ABSORBED, old[left])
            elif old[left].text == token.text:
                offer(here, (left + 1, right + 1), 0, old[left])
            elif not old[left].is_star:
                offer(here, (left + 1, right + 1), _REPLACED, token)
    tokens: list[_Token] = []
    at = (len(old), len(new))
    while at != (0, 0):
        _, at, written = best[at]
        if written and not (tokens and written.is_star and tokens[-1].is_star):
            tokens.append(written)
    return tokens[::-1]


def _joined(tokens: Sequence[_Token]) -> str:
    text = ""
    literal = ""
    for token in tokens:
        if token.written == token.text:
            literal += token.text
        else:
            text += escape_references(literal) + token.written
            literal = ""
    return text + escape_references(literal)
