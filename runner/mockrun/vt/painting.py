"""A frame's rows as runs of one style, for whatever draws them."""

from collections.abc import Iterator
from itertools import groupby

from mockrun.model.frame import Color, Row, Style

_RICH_ATTRIBUTES = {"hidden": "conceal"}


def runs(row: Row, width: int | None = None) -> Iterator[tuple[str, Style]]:
    pairs = zip(row.cells[:width], row.styles, strict=False)
    for style, cells in groupby(pairs, key=lambda pair: pair[1]):
        yield "".join(cell for cell, _ in cells), style


def inked_width(row: Row) -> int:
    """Up to the last cell that shows anything: a character, or a coloured blank."""
    for column in reversed(range(len(row.cells))):
        style = row.styles[column]
        if row.cells[column] != " " or style.background is not None or style.reverse:
            return column + 1
    return 0


def rich_style(style: Style) -> str:
    """In the words of rich's style definitions."""
    words = [
        _RICH_ATTRIBUTES.get(name, name)
        for name, value in zip(style._fields, style, strict=True)
        if value is True
    ]
    if style.color is not None:
        words.append(_rich_color(style.color))
    if style.background is not None:
        words.append(f"on {_rich_color(style.background)}")
    return " ".join(words)


def _rich_color(color: Color) -> str:
    return "#" + bytes(color).hex() if isinstance(color, tuple) else f"color({color})"
