"""What a terminal shows at one moment, as a frozen value."""

from typing import NamedTuple

# None is the terminal's default, an int is a palette entry (0 to 255), and a triple is red, green
# and blue.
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
    link: str | None = None  # the address that the program gave with OSC 8


class Row(NamedTuple):
    """One cell and one style for each column.

    A blank cell is " ", and the right half of a wide character is "".
    """

    cells: tuple[str, ...]
    styles: tuple[Style, ...]
    wraps: bool = False  # the text ran over the edge and goes on in the next row
    entered: frozenset[int] = frozenset()  # the columns that only show a line that was entered

    @property
    def text(self) -> str:
        return "".join(self.cells).rstrip(" ")


class Frame(NamedTuple):
    rows: tuple[Row, ...]
    cursor: tuple[int, int]  # an index into `rows`, and a column from 0
    cursor_visible: bool = True
    # How many of the first rows have scrolled off. A frame has such rows only on request.
    scrollback: int = 0

    @property
    def text(self) -> str:
        """The rows without trailing blanks, and without the blank rows at the bottom."""
        return "\n".join(row.text for row in self.rows).rstrip("\n")
