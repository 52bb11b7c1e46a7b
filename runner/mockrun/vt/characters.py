"""How characters fill cells, and the 7-bit character sets.

wcwidth takes tens of milliseconds to import, and most output is ASCII, so it is imported late.
"""

from collections.abc import Iterator
from functools import lru_cache

Charset = dict[int, int]

ASCII: Charset = {}
CHARSETS: dict[bytes, Charset] = {
    b"0": str.maketrans("`abcdefghijklmnopqrstuvwxyz{|}~", "◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·"),
    b"A": str.maketrans("#", "£"),
}


@lru_cache(maxsize=1 << 16)
def cells_of(character: str) -> tuple[str, ...] | None:
    """The cells that one code point fills, or None for a mark that has no width of its own."""
    from wcwidth import wcwidth

    return {0: None, 1: (character,), 2: (character, "")}.get(wcwidth(character), ())


@lru_cache(maxsize=4096)
def plain_cells(text: str) -> tuple[str, ...]:
    """The cells of a short text, or none if it holds a mark."""
    cells, mark = next(cells_and_marks(text))
    return () if mark else tuple(cells)


def cells_and_marks(text: str) -> Iterator[tuple[list[str], str]]:
    """Runs of cells, each with the combining mark that follows it, or "" at the end of the text."""
    cells: list[str] = []
    for character in text:
        filled = cells_of(character)
        if filled is None:
            yield cells, character
            cells = []
        else:
            cells += filled
    yield cells, ""


@lru_cache(maxsize=4096)
def continues_cluster(before: str, character: str) -> bool:
    """Whether the character belongs to the grapheme cluster that `before` ends with."""
    from wcwidth import iter_graphemes

    *_, last = iter_graphemes(before + character)
    return bool(last != character)


@lru_cache(maxsize=4096)
def is_wide_cluster(cluster: str) -> bool:
    from wcwidth import wcswidth

    return bool(wcswidth(cluster) >= 2)
