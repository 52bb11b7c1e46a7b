"""How two texts differ, line by line and character by character. Every report draws these rows.

1. Lines are aligned by their longest common subsequence, so no equal line is called different.
2. A changed line is paired with one that is like it, and their characters are aligned in turn.
3. Where the texts are cut off, their ragged ends are no difference.
"""

import re
import unicodedata
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from mockrun.model.problem import Compared
from mockrun.model.quoting import visible

_LEAST_LIKENESS = 0.5  # of two lines that are paired
_MOST_SKIPPED = 20  # lines that are passed over in search of a partner
_LONGEST_LIKENED = 1000  # characters
_SHORTEST_ISLAND = 3  # fewer equal characters between two differences are chance
_LONGEST_NAMED = 3  # characters in a difference
_ALIKE_IN_ASCII = ("O0", "Il1|", "'`")


class Block(NamedTuple):
    """Indexes into both sides."""

    is_equal: bool
    expected: range
    actual: range


class Piece(NamedTuple):
    text: str
    differs: bool = False


class Side(NamedTuple):
    """One line of one text."""

    number: int  # from 1; 0 if it is not known
    pieces: tuple[Piece, ...]

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)


class Row(NamedTuple):
    """An equal line, a changed one, or one that only one side has."""

    expected: Side | None
    actual: Side | None
    is_equal: bool = False
    note: str = ""  # names a difference that the eye would miss


class Gap(NamedTuple):
    equal_lines: int


def split_lines(text: str) -> list[str]:
    """Each with its newline. Nothing else ends a line."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def line_blocks(expected: Sequence[str], actual: Sequence[str], is_cut: bool) -> list[Block]:
    from rapidfuzz.distance import Hamming, LCSseq

    old, new = _as_numbers(expected, actual)
    # On a screen many rows are alike. Where it is as short, each is compared with its own place.
    is_in_place = len(old) == len(new) and Hamming.distance(old, new) <= LCSseq.distance(old, new)
    blocks = _blocks((Hamming if is_in_place else LCSseq).opcodes(old, new).as_list())
    if is_cut and blocks and not blocks[-1].is_equal:
        _, lefts, rights = blocks.pop()
        if all(block.is_equal for block in blocks):  # they part here, so one line is certain
            blocks.append(Block(False, lefts[:1], rights[:1]))
    return blocks


def aligned(expected: Sequence[Hashable], actual: Sequence[Hashable]) -> list[Block]:
    """The characters of two lines, by the fewest edits."""
    from rapidfuzz.distance import Levenshtein

    opcodes = Levenshtein.opcodes(*_as_numbers(expected, actual)).as_list()
    for index, (tag, start, end, *others) in enumerate(opcodes[1:-1], 1):
        if tag == "equal" and end - start < _SHORTEST_ISLAND:
            opcodes[index] = ("replace", start, end, others[0], others[1])
    return _blocks(opcodes)


def _as_numbers(*sides: Sequence[Hashable]) -> list[list[int]]:
    """The library would compare hashes, which can collide."""
    numbers: dict[Hashable, int] = {}
    return [[numbers.setdefault(each, len(numbers)) for each in side] for side in sides]


def _blocks(opcodes: Sequence[tuple[str, int, int, int, int]]) -> list[Block]:
    blocks: list[Block] = []
    for tag, left, left_end, right, right_end in opcodes:
        is_equal = tag == "equal"
        if blocks and blocks[-1].is_equal == is_equal:
            before = blocks.pop()
            left, right = before.expected.start, before.actual.start
        blocks.append(Block(is_equal, range(left, left_end), range(right, right_end)))
    return blocks


def rows(compared: Compared, context: int) -> Iterator[Row | Gap]:
    """With `context` equal lines around each difference. Nothing, if there is none."""
    expected, actual = map(split_lines, _without_last_newline(compared))
    blocks = line_blocks(expected, actual, compared.is_cut)
    if all(block.is_equal for block in blocks):
        return
    first_left, first_right = compared.first_lines or (0, 0)

    def row(left: int | None, right: int | None) -> Row:
        old = None if left is None else (first_left and first_left + left, expected[left])
        new = None if right is None else (first_right and first_right + right, actual[right])
        reaches_the_cut = left == len(expected) - 1 or right == len(actual) - 1
        return _row(old, new, compared.is_cut and reaches_the_cut)

    for block in blocks:
        if not block.is_equal:
            yield from (row(*pair) for pair in _pairs(expected, actual, block))
            continue
        pairs = list(zip(block.expected, block.actual, strict=True))
        head = 0 if block is blocks[0] else context
        tail = 0 if block is blocks[-1] else context
        if len(pairs) <= head + tail + 1:
            head, tail = len(pairs), 0
        yield from (row(*pair) for pair in pairs[:head])
        if head and tail:
            yield Gap(len(pairs) - head - tail)
        yield from (row(*pair) for pair in pairs[len(pairs) - tail :])


def _without_last_newline(compared: Compared) -> tuple[str, str]:
    """Where only one text ends with a newline, that is shown when the last lines are the same."""
    expected, actual = compared.expected, compared.actual
    if expected.removesuffix("\n") == actual.removesuffix("\n") or compared.is_cut:
        return expected, actual
    left, right = (text and text.removesuffix("\n") + "\n" for text in (expected, actual))
    return left, right


def _pairs(
    expected: Sequence[str], actual: Sequence[str], block: Block
) -> Iterator[tuple[int | None, int | None]]:
    """Lines without a partner stay together, the expected ones first."""
    lefts, rights = block.expected, block.actual
    if len(lefts) == len(rights) == 1:
        yield lefts[0], rights[0]
        return
    for left in lefts:
        likeness = {
            each: _likeness(expected[left], actual[each]) for each in rights[:_MOST_SKIPPED]
        }
        right = max(likeness, key=likeness.__getitem__, default=None)
        if right is None or likeness[right] < _LEAST_LIKENESS:
            yield left, None
            continue
        rivals = range(left + 1, lefts.stop)[:_MOST_SKIPPED]
        if any(_likeness(expected[each], actual[right]) > likeness[right] for each in rivals):
            yield left, None
            continue
        yield from ((None, each) for each in range(rights.start, right))
        yield left, right
        rights = range(right + 1, rights.stop)
    yield from ((None, each) for each in rights)


def _likeness(line: str, other: str) -> float:
    from rapidfuzz.distance import Indel

    return Indel.normalized_similarity(line[:_LONGEST_LIKENED], other[:_LONGEST_LIKENED])


def _row(old: tuple[int, str] | None, new: tuple[int, str] | None, is_cut: bool) -> Row:
    if not old or not new or old[1] == new[1]:
        left, right = (
            each and Side(each[0], (Piece(each[1].rstrip("\n")),)) for each in (old, new)
        )
        return Row(left, right, is_equal=bool(old and new))
    expected, actual = old[1], new[1]
    if expected.endswith("\n") and actual.endswith("\n"):
        expected, actual = expected[:-1], actual[:-1]
    blocks = aligned(expected, actual)
    if is_cut:
        blocks = _before_the_cut(blocks)
    lefts = tuple(_piece(expected, block.expected, block.is_equal) for block in blocks)
    rights = tuple(_piece(actual, block.actual, block.is_equal) for block in blocks)
    return Row(Side(old[0], lefts), Side(new[0], rights), note=_note(lefts, rights))


def _before_the_cut(blocks: list[Block]) -> list[Block]:
    """In a line that is cut off, only the first difference is certain."""
    first = next(index for index, block in enumerate(blocks) if not block.is_equal)
    return blocks[: first + 2]


def _piece(line: str, places: range, is_equal: bool) -> Piece:
    return Piece(line[places.start : places.stop], not is_equal)


def _note(lefts: Sequence[Piece], rights: Sequence[Piece]) -> str:
    for left, right in zip(lefts, rights, strict=True):
        if left.differs and _is_easily_missed(left.text, right.text):
            words = f"{_named(right.text)} in place of {_named(left.text)}"
            if not left.text:
                words = f"{_named(right.text)} too many"
            elif not right.text:
                words = f"{_named(left.text)} too few"
            is_last = left is lefts[-1] and not (left.text and right.text)
            return f"It has {words}{' at the end' * is_last}."
    return ""


def _is_easily_missed(expected: str, actual: str) -> bool:
    both = expected + actual
    if not both.strip(" "):
        return True
    if max(len(expected), len(actual)) > _LONGEST_NAMED:
        return False
    if not (both.isascii() and both.isprintable()):
        return True
    return bool(expected and actual) and any(set(both) <= set(each) for each in _ALIKE_IN_ASCII)


def _named(text: str) -> str:
    if not text.strip(" "):
        return "1 space" if len(text) == 1 else f"{len(text)} spaces"
    return " and ".join(map(_character_name, text))


def _character_name(character: str) -> str:
    controls = {"\n": "newline", "\r": "carriage return", "\t": "tab", "\x1b": "escape"}
    name = controls.get(character) or unicodedata.name(character, "control character").lower()
    return f'"{spelt_out(character)}" ({name}, U+{ord(character):04X})'


def spelt_out(text: str) -> str:
    """A piece that differs, so that it can be seen alone: blanks and accents too."""
    if not text.strip(" "):
        return "·" * len(text)
    if unicodedata.category(text[0]).startswith("M"):
        return ascii(text[0])[1:-1] + visible(text[1:])
    return visible(text)


def shown(side: Side, reach: int) -> Iterator[Piece]:
    """Its pieces as they are drawn. A long stretch keeps `reach` characters at each end."""
    last = len(side.pieces) - 1
    for index, (text, differs) in enumerate(side.pieces):
        head = reach if differs or index or not last else 0
        tail = reach if differs or index < last or not last else 0
        if len(text) > 2 * reach:
            text = f"{text[:head]}…{text[len(text) - tail :]}"
        yield Piece(spelt_out(text) if differs else visible(text), differs)
