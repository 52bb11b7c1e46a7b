"""Whether a text fits a snapshot, though a masked part now has another length.

1. All text must be the same. Only fills may differ in length: blanks, and rules such as `----`.
2. In a line with a masked part, those may differ that a program would fit around that part.
3. Version 0.1 had shorter scratch roots. So a table that holds the root may have grown with it,
   and a paragraph that holds it may wrap at other words.
4. A star that is stored matches a secret's star or the program's. PRINTED_STAR matches only the
   program's.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

MASKED = "<masked>"
PRINTED_STAR = "\N{ASTERISK OPERATOR}"
_ROOT = re.compile(r"\$\{root\}|\$\{shared\}|<root>")
_STAND_IN = re.compile(rf"{MASKED}|{_ROOT.pattern}")
_BORDERS = "|│┃║"
_LINES = "─━═"
_RULE = rf"([{_LINES}=._-])\1*"
_GAP = 2  # blanks between two columns
_WIDE = 9  # more blanks than an indent usually has: they centre a text or push it to the right
_SHORTEST_RULE = 3  # fewer are text, as in `..` and `--force`
_NARROWEST_PAGE = 60  # at which a line is believed to wrap, if the snapshot shows no wrap


class _Fill(NamedTuple):
    character: str
    stored: int  # its two lengths
    actual: int
    before: str  # the text between it and the fill before
    after: str
    start: int  # in the actual line

    @property
    def growth(self) -> int:
        return self.actual - self.stored

    @property
    def shortest(self) -> int:
        return min(self.stored, self.actual)


def fits(stored: str, actual: str, values: dict[str, str], breaks_root: bool = False) -> bool:
    """`values` has what the stand-ins of the roots stand for in `actual`.

    `breaks_root`: the program wraps lines even inside a root, which `actual` no longer shows.
    """
    if stored == actual:
        return True
    if not _stars_fit(stored, actual):
        return False
    stored, actual = (text.replace(PRINTED_STAR, "*") for text in (stored, actual))
    if stored == actual or not _STAND_IN.search(actual):
        return stored == actual
    old, new = stored.split("\n\n"), actual.split("\n\n")
    return len(old) == len(new) and all(
        left == right or _Paragraph(right, values, breaks_root).fits(left.split("\n"))
        for left, right in zip(old, new, strict=True)
    )


def without_fills(text: str) -> str:
    """Those of the lines that have a masked part, whether they may differ or not."""
    lines = text.split("\n")
    return "\n".join(
        "".join(_pieces(line)[::2]) if _STAND_IN.search(line) else line for line in lines
    )


def _stars_fit(stored: str, actual: str) -> bool:
    old, new = (re.findall(f"[*{PRINTED_STAR}]", text) for text in (stored, actual))
    return (PRINTED_STAR, "*") not in zip(old, new, strict=False)


class _Paragraph:
    def __init__(self, text: str, values: dict[str, str], breaks_root: bool) -> None:
        self._lines = text.split("\n")
        self._values = values
        self._breaks_root = breaks_root
        with_root = filter(_ROOT.search, self._lines)
        self._columns = {column for line in with_root for column in self._after_root(line)}

    def fits(self, stored: list[str]) -> bool:
        actual = self._lines
        old = new = 0
        while old < len(stored) and new < len(actual):
            if self._line_fits(stored[old], actual[new]):
                old, new = old + 1, new + 1
                continue
            old_end, new_end = _where_they_meet(stored, old, actual, new)
            if not self._is_wrapped_anew(stored[old:old_end], actual[new:new_end]):
                return False
            old, new = old_end, new_end
        return (old, new) == (len(stored), len(actual))

    def _line_fits(self, stored: str, actual: str) -> bool:
        if stored == actual:
            return True
        fills = _fills(stored, actual)
        if fills is None:
            return False
        changed = [index for index, fill in enumerate(fills) if fill.growth]
        stand_ins = len(_STAND_IN.findall(actual))
        if not stand_ins:
            return self._has_grown_with_the_root(actual, [fills[index] for index in changed])
        if stand_ins == 1 and len({fills[index].growth > 0 for index in changed}) > 1:
            return False  # one part cannot have become both longer and shorter
        return all(_is_padding(fills, index) for index in changed)

    def _width(self, text: str) -> int:
        return len(_ROOT.sub(lambda found: self._values.get(found.group(), found.group()), text))

    def _after_root(self, line: str) -> list[int]:
        """The columns at which a cell that holds the root may end."""
        root = _ROOT.search(line)
        assert root
        ends = re.compile(rf" {{{_GAP},}}|(?=[{_BORDERS}])|$").finditer(line, root.end())
        return [self._width(line[: end.end()]) for end in ends]

    def _has_grown_with_the_root(self, line: str, changed: list[_Fill]) -> bool:
        """Its padding or its rule ends where a root's cell ends, or it is a title above that."""
        if not changed or any(fill.growth < 0 for fill in changed):
            return False
        last = changed[-1]
        end = last.start + last.actual
        ends = [end, end + len(last.after)]  # set flush left, or right
        if last.character == " " and len(changed) == 1 and not last.start:
            ends.append(last.actual + len(line))
        elif last.character != " " and last.shortest < _SHORTEST_RULE:
            return False
        is_in_line = any(abs(each - column) <= _GAP for each in ends for column in self._columns)
        return is_in_line and all(fill.character == last.character for fill in changed)

    def _is_wrapped_anew(self, stored: list[str], actual: list[str]) -> bool:
        """The same words, with the root among them, and each line as full as it can be."""
        if not any(map(_ROOT.search, actual)):
            return False
        stored, actual = ([_inside_a_box(line) for line in lines] for lines in (stored, actual))
        # A path that is longer than a line is broken anywhere.
        words = (re.escape(line.strip()) for line in actual)
        if not re.fullmatch(" ?".join(words), " ".join(line.strip() for line in stored)):
            return False
        if self._breaks_root:
            return True
        if len(actual) < max(2, len(stored)):
            return False
        widths = [len(line) for line in (*stored, *actual) if not _ROOT.search(line)]
        widths += [self._width(line) for line in actual if " " in line.strip()]
        page = max([*widths, _NARROWEST_PAGE if len(stored) == 1 else 0])
        return all(
            self._width(line + " " + following.lstrip().partition(" ")[0]) > page
            for line, following in pairwise(actual)
        )


def _inside_a_box(line: str) -> str:
    return line.strip(_BORDERS).rstrip(" ")


def _where_they_meet(
    stored: Sequence[str], old: int, actual: Sequence[str], new: int
) -> tuple[int, int]:
    """The next lines that begin after the same number of characters on both sides."""

    def ink(line: str) -> int:
        return len(_inside_a_box(line).replace(" ", ""))

    ahead = ink(stored[old]) - ink(actual[new])
    old, new = old + 1, new + 1
    while (ahead < 0 and old < len(stored)) or (ahead > 0 and new < len(actual)):
        if ahead < 0:
            ahead += ink(stored[old])
            old += 1
        else:
            ahead -= ink(actual[new])
            new += 1
    return old, new


def _fills(stored: str, actual: str) -> list[_Fill] | None:
    """None if the lines differ in more than the lengths of their fills."""
    old, new = _pieces(stored), _pieces(actual)
    if old[::2] != new[::2]:
        return None
    fills = []
    start = 0
    for index in range(1, len(new), 2):
        before, after = new[index - 1], new[index + 1]
        left, right = old[index].expandtabs(), new[index].expandtabs()
        if (left[:1] or " ") != (right[:1] or " "):
            return None
        start += len(before)
        fills.append(_Fill(right[:1] or " ", len(left), len(right), before, after, start))
        start += len(new[index])
    return fills


def _pieces(line: str) -> list[str]:
    """Texts and fills in turn. At the start and beside a border, the fill may be empty."""
    pieces = [""]
    done = 0
    beside_a_border = rf"(?<![ \t])(?=[{_BORDERS}])|(?<=[{_BORDERS}])|^"
    for found in re.finditer(rf"[ \t]+|{beside_a_border}|{_RULE}", line):
        pieces[-1] = line[done : found.start()]
        pieces += [found.group(), ""]
        done = found.end()
    pieces[-1] = line[done:]
    return pieces


def _is_padding(fills: list[_Fill], index: int) -> bool:
    fill = fills[index]
    if fill.character in _LINES:
        return True
    if fill.character != " ":
        stands_apart = not fill.before and not fill.after
        is_long = max(fill.stored, fill.actual) > _SHORTEST_RULE
        return fill.shortest >= _SHORTEST_RULE or (stands_apart and is_long)
    if fill.shortest >= _WIDE:
        return True
    left, right = _column(fills, index, -1), _column(fills, index, 1)
    first_word = right.partition(" ")[0]
    if not fill.start:  # an indent, unless a number is set flush right
        return MASKED in first_word
    ends_a_cell = fill.after.startswith(tuple(_BORDERS))
    if _STAND_IN.search(left) or _STAND_IN.search(first_word):
        return True
    if ends_a_cell:
        return any(_STAND_IN.search(each.before) for each in fills[:index])
    is_apart = fill.shortest >= _GAP or fill.before.endswith(tuple(_BORDERS))
    return is_apart and bool(_STAND_IN.search(right))


def _column(fills: list[_Fill], index: int, direction: int) -> str:
    """The text on one side of a fill, up to the next gap between columns."""
    text = ""
    while True:
        text += fills[index].after if direction > 0 else fills[index].before
        index += direction
        if not 0 <= index < len(fills):
            return text
        fill = fills[index]
        if fill.character == " " and fill.shortest >= _GAP:
            return text
        text += fill.character
