"""How characters fill cells: widths, one code point at a time as in xterm, and the 7-bit character sets."""

from collections.abc import Iterator

Charset = dict[int, int]

ASCII: Charset = {}
CHARSETS: dict[bytes, Charset] = {
    b"0": str.maketrans("`abcdefghijklmnopqrstuvwxyz{|}~", "◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·"),
    b"A": str.maketrans("#", "£"),
}
_MOST_REMEMBERED = 1 << 16


class _Widths(dict[str, int]):
    def __missing__(self, character: str) -> int:
        # wcwidth takes tens of milliseconds to import, and most output never needs it.
        from wcwidth import wcwidth

        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        width = self[character] = wcwidth(character)
        return int(width)


_WIDTHS = _Widths()


def cells_and_marks(text: str) -> Iterator[tuple[list[str], str]]:
    """Runs of cells, each with the combining mark that follows it, or "" at the end of the text."""
    cells: list[str] = []
    for character in text:
        width = _WIDTHS[character]
        if width == 1:
            cells.append(character)
        elif width == 2:
            cells += (character, "")
        elif width == 0:
            yield cells, character
            cells = []
    yield cells, ""
