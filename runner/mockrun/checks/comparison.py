"""How two texts differ, line by line and character by character. Every report draws these rows.

1. Lines are aligned by their longest common subsequence, so no equal line is called different.
2. A changed line is paired with one that is like it, and their characters are aligned in turn.
3. Where the texts are cut off, their ragged ends are no difference.
4. The lines of a snapshot that list its styles are compared as styled characters, not as markup.
"""

import re
import unicodedata
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from mockrun.model.frame import Style
from mockrun.model.problem import Compared
from mockrun.model.quoting import visible
from mockrun.vt.styled_text import STYLES_HEADING, describe, read_styled

_LEAST_LIKENESS = 0.5  # of two lines that are paired
_MOST_SKIPPED = 20  # lines that are passed over in search of a partner
_LONGEST_LIKENED = 1000  # characters
_SHORTEST_ISLAND = 3  # fewer equal characters between two differences are chance
_LONGEST_NAMED = 3  # characters in a difference
_MOST_PIECES = 60  # of a line that are shown
_ALIKE_IN_ASCII = ("O0", "Il1|", "'`")


class Stretch(NamedTuple):
    """Indexes into both sides."""

    is_equal: bool
    expected: range
    actual: range


class Piece(NamedTuple):
    text: str
    differs: bool = False
    style: Style | None = None  # in which a screen had it


class Side(NamedTuple):
    """One line of one text."""

    number: int  # from 1; 0 if it is not known
    pieces: tuple[Piece, ...]

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)


class ComparedRow(NamedTuple):
    """An equal line, a changed one, or one that only one side has."""

    expected: Side | None
    actual: Side | None
    is_equal: bool = False
    note: str = ""  # names a difference that the eye would miss


class Gap(NamedTuple):
    equal_lines: int


class _NumberedLine(NamedTuple):
    number: int
    text: str  # with its newline
    styles_of: str = ""  # if it lists styles: the number of the screen's line, as it is written


def split_lines(text: str) -> list[str]:
    """Each with its newline. Nothing else ends a line."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def line_blocks(expected: Sequence[str], actual: Sequence[str], is_cut: bool) -> list[Stretch]:
    from rapidfuzz.distance import Hamming, LCSseq

    old, new = _as_numbers(expected, actual)
    # On a screen many rows are alike. Where it is as short, each is compared with its own place.
    is_in_place = len(old) == len(new) and Hamming.distance(old, new) <= LCSseq.distance(old, new)
    blocks = _blocks((Hamming if is_in_place else LCSseq).opcodes(old, new).as_list())
    if is_cut and blocks and not blocks[-1].is_equal:
        _, lefts, rights = blocks.pop()
        if all(block.is_equal for block in blocks):  # they part here, so one line is certain
            blocks.append(Stretch(False, lefts[:1], rights[:1]))
    return blocks


def _aligned(expected: Sequence[Hashable], actual: Sequence[Hashable]) -> list[Stretch]:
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


def _blocks(opcodes: Sequence[tuple[str, int, int, int, int]]) -> list[Stretch]:
    blocks: list[Stretch] = []
    for tag, left, left_end, right, right_end in opcodes:
        is_equal = tag == "equal"
        if blocks and blocks[-1].is_equal == is_equal:
            before = blocks.pop()
            left, right = before.expected.start, before.actual.start
        blocks.append(Stretch(is_equal, range(left, left_end), range(right, right_end)))
    return blocks


def rows(compared: Compared, context: int) -> Iterator[ComparedRow | Gap]:
    """With `context` equal lines around each difference. Nothing, if there is none."""
    texts = _without_last_newline(compared)
    firsts = compared.first_lines or (0, 0)
    expected, actual = map(_numbered, texts, firsts)
    blocks = line_blocks(split_lines(texts[0]), split_lines(texts[1]), compared.is_cut)
    if all(block.is_equal for block in blocks):
        return

    def row(left: int | None, right: int | None) -> ComparedRow:
        old = None if left is None else expected[left]
        new = None if right is None else actual[right]
        if all(line.styles_of for line in (old, new) if line):
            return _styled_row(old, new)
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


def _numbered(text: str, first: int) -> list[_NumberedLine]:
    before, heading, _ = text.partition(STYLES_HEADING)
    styles_from = (before + heading).count("\n") if heading else len(text)
    lines = []
    for index, line in enumerate(split_lines(text)):
        listed = re.match(r"\d+: ", line) if index >= styles_from else None
        lines.append(_NumberedLine(first and first + index, line, listed.group() if listed else ""))
    return lines


def _pairs(
    expected: Sequence[_NumberedLine], actual: Sequence[_NumberedLine], block: Stretch
) -> Iterator[tuple[int | None, int | None]]:
    """Lines without a partner stay together, the expected ones first."""
    lefts, rights = block.expected, block.actual

    def likeness(left: int, right: int) -> float:
        return _likeness(expected[left], actual[right])

    if len(lefts) == len(rights):
        is_alone = len(lefts) == 1 and expected[lefts[0]].styles_of == actual[rights[0]].styles_of
        if is_alone or min(map(likeness, lefts, rights)) >= _LEAST_LIKENESS:
            yield from zip(lefts, rights, strict=True)
            return
    for left in lefts:
        partners = {right: likeness(left, right) for right in rights[:_MOST_SKIPPED]}
        right = max(partners, key=partners.__getitem__, default=None)
        rivals = range(left + 1, lefts.stop)[:_MOST_SKIPPED]
        if (
            right is None
            or partners[right] < _LEAST_LIKENESS
            or any(likeness(rival, right) > partners[right] for rival in rivals)
        ):
            yield left, None
            continue
        yield from ((None, each) for each in range(rights.start, right))
        yield left, right
        rights = range(right + 1, rights.stop)
    yield from ((None, each) for each in rights)


def _likeness(line: _NumberedLine, other: _NumberedLine) -> float:
    from rapidfuzz.distance import Indel

    if line.styles_of or other.styles_of:
        return float(line.styles_of == other.styles_of)
    return Indel.normalized_similarity(line.text[:_LONGEST_LIKENED], other.text[:_LONGEST_LIKENED])


def _styled_row(old: _NumberedLine | None, new: _NumberedLine | None) -> ComparedRow:
    """A line that is not listed has no styles, so it is compared with its own plain text."""
    left, right = (
        read_styled(line.text.removeprefix(line.styles_of).rstrip("\n")) if line else []
        for line in (old, new)
    )
    left = left or [(character, Style()) for character, _ in right]
    right = right or [(character, Style()) for character, _ in left]
    blocks = _aligned(left, right)
    restyled = [
        (left[one], right[other])
        for block in blocks
        for one, other in zip(block.expected, block.actual, strict=False)
        if left[one][1] != right[other][1]
    ]
    note = ""
    if restyled:
        pair = max(restyled, key=lambda pair: pair[1][0] != " ")  # a blank shows few styles
        expected, actual = (describe(style) or "plain" for _, style in pair)
        note = f'Its style is "{actual}" in place of "{expected}".'
    lefts = [(left[index], not each.is_equal) for each in blocks for index in each.expected]
    rights = [(right[index], not each.is_equal) for each in blocks for index in each.actual]
    is_equal = bool(old and new and old.text == new.text)
    return ComparedRow(_styled_side(old, lefts), _styled_side(new, rights), is_equal, note)


def _styled_side(
    line: _NumberedLine | None, cells: list[tuple[tuple[str, Style], bool]]
) -> Side | None:
    if line is None:
        return None
    pieces = [Piece(line.styles_of.rjust(4))]
    for (differs, style), run in groupby(cells, key=lambda cell: (cell[1], cell[0][1])):
        pieces.append(Piece("".join(character for (character, _), _ in run), differs, style))
    return Side(line.number, tuple(pieces))


def _row(old: _NumberedLine | None, new: _NumberedLine | None, is_cut: bool) -> ComparedRow:
    if not old or not new or old.text == new.text:
        left, right = (
            line and Side(line.number, (Piece(line.text.rstrip("\n")),)) for line in (old, new)
        )
        return ComparedRow(left, right, is_equal=bool(old and new))
    expected, actual = old.text, new.text
    if expected.endswith("\n") and actual.endswith("\n"):
        expected, actual = expected[:-1], actual[:-1]
    blocks = _aligned(expected, actual)
    if is_cut:
        blocks = _before_the_cut(blocks)
    lefts = tuple(_piece(expected, block.expected, block.is_equal) for block in blocks)
    rights = tuple(_piece(actual, block.actual, block.is_equal) for block in blocks)
    return ComparedRow(Side(old.number, lefts), Side(new.number, rights), note=_note(lefts, rights))


def _before_the_cut(blocks: list[Stretch]) -> list[Stretch]:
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
    if len(text) > 1 and len(set(text)) == 1:
        return f"{len(text)} times {_character_name(text[0])}"
    return " and ".join(map(_character_name, text))


def _character_name(character: str) -> str:
    controls = {"\n": "newline", "\r": "carriage return", "\t": "tab", "\x1b": "escape"}
    name = controls.get(character) or unicodedata.name(character, "control character").lower()
    return f'"{_spelt_out(character)}" ({name}, U+{ord(character):04X})'


def _spelt_out(text: str) -> str:
    """A piece that differs, so that it can be seen alone: blanks and accents too."""
    if not text.strip(" "):
        return "·" * len(text)
    if unicodedata.category(text[0]).startswith("M"):
        return ascii(text[0])[1:-1] + visible(text[1:])
    return visible(text)


def shown(side: Side, reach: int) -> Iterator[Piece]:
    """Its pieces as they are drawn. Of a long line, only `reach` characters around a difference."""
    is_long = len(side.text) > 3 * reach
    last = len(side.pieces) - 1
    for index, (text, differs, style) in enumerate(side.pieces[:_MOST_PIECES]):
        head = reach if differs or index or not last else 0
        tail = reach if differs or index < last or not last else 0
        if is_long and len(text) > 2 * reach:
            text = f"{text[:head]}…{text[len(text) - tail :]}"
        yield Piece(_spelt_out(text) if differs and not style else visible(text), differs, style)
    if last >= _MOST_PIECES:
        yield Piece("…")
