"""The fields with which steps choose a part of the screen, and say how its text must look."""

import re
from typing import Any

from mockrun.checks.screen import Looks
from mockrun.language import values
from mockrun.language.fields import beside, field, mapping
from mockrun.model.frame import Color
from mockrun.model.problem import BadValue
from mockrun.model.quoting import quoted
from mockrun.vt.colors import parse_color


def _rows(text: str) -> range:
    found = re.fullmatch(r"\s*(\d{1,6})\s*(?:(?:[-–—]|to|\.\.)\s*(\d{1,6})\s*)?", text, re.ASCII)
    if found and 1 <= int(found[1]) <= int(found[2] or found[1]):
        return range(int(found[1]) - 1, int(found[2] or found[1]))
    raise BadValue(
        f"{quoted(text)} is not a range of rows.",
        "Write the first row and the last, counting from 1 at the top, as in:  rows: 2-6",
    )


def _color(text: str) -> tuple[Color]:
    """Wrapped, because the default colour is None."""
    try:
        return (parse_color(text),)
    except ValueError as error:
        raise BadValue(
            str(error), 'Write a name such as red or bright blue, a number to 255, or "#rrggbb".'
        ) from error


def _attribute(words: str) -> Any:
    return field(values.FLAG, f"The text is {words}, or is not.", True)


def _looks(
    color: tuple[Color] | None = field(
        values.parsed(_color),
        "The text's colour: a name such as red or bright blue, default, 0 to 255, or #rrggbb.",
        "red",
    ),
    background: tuple[Color] | None = field(
        values.parsed(_color), "The colour behind the text.", "blue"
    ),
    bold: bool | None = _attribute("bold"),
    dim: bool | None = _attribute("dim"),
    italic: bool | None = _attribute("in italics"),
    underline: bool | None = _attribute("underlined"),
    strikethrough: bool | None = _attribute("struck through"),
    reverse: bool | None = _attribute("in reverse video"),
    hidden: bool | None = _attribute("there but invisible"),
    link: str | None = field(
        values.NAME, "The address that the text links to (with OSC 8).", "https://example.org"
    ),
) -> Looks:
    colors = {"color": color, "background": background}
    others = {
        "bold": bold,
        "dim": dim,
        "italic": italic,
        "underline": underline,
        "strike": strikethrough,
        "reverse": reverse,
        "hidden": hidden,
        "link": link,
    }
    looks: dict[str, Any] = {name: given[0] for name, given in colors.items() if given}
    return looks | {name: given for name, given in others.items() if given is not None}


ROWS = field(values.parsed(_rows), "Only these rows, from 1 at the top.", "2-6")
SCROLLBACK = field(
    values.FLAG,
    "Also the lines that scrolled off, up to 10,000. Rows then count from the first of them.",
    True,
)
STYLES = field(
    values.FLAG, "The snapshot also stores colours, attributes and links.", True, default=False
)
LOOKS = beside(mapping(_looks), {})
