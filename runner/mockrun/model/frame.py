"""What a terminal shows at one moment, as a frozen value."""

from typing import NamedTuple

# None is the terminal's default, an int is a palette entry (0 to 255), a triple is red, green and blue.
Color = int | tuple[int, int, int] | None


class Style(NamedTuple):
    color: Color = None
    background: Color = None
    bold: bool = False
    dim: bool = False
    italic: bool = False
    underline: bool = False
    blink: bool = False
    reverse: bool = False
    hidden: bool = False
    strike: bool = False


class Row(NamedTuple):
    """One cell and one style for each column. A blank is " "; the right half of a wide character is ""."""

    cells: tuple[str, ...]
    styles: tuple[Style, ...]
    wraps: bool = False  # the text ran over the edge and goes on in the next row

    @property
    def text(self) -> str:
        return "".join(self.cells).rstrip(" ")


class Frame(NamedTuple):
    rows: tuple[Row, ...]
    cursor: tuple[int, int]  # row and column, from 0

    @property
    def text(self) -> str:
        """The rows without trailing blanks, and without the blank rows at the bottom."""
        return "\n".join(row.text for row in self.rows).rstrip("\n")
