"""Text and screens as HTML. All that a page shows passes through here, so none becomes markup."""

import functools
import html
import re
import unicodedata
from collections.abc import Iterable
from itertools import groupby

from mockrun.model.frame import Color, Frame, Row, Style
from mockrun.report.lines import Line, safe
from mockrun.vt.colors import rgb
from mockrun.vt.painting import inked_width

# xterm's blue, in which ls shows folders, cannot be read on a dark screen.
_BLUE = 4


def escaped(text: str) -> str:
    """One line, for an element or an attribute."""
    return html.escape(safe(text))


def escaped_lines(text: str) -> str:
    return "\n".join(escaped(line) for line in text.split("\n"))


def styled_lines(lines: Iterable[Line]) -> str:
    rendered = []
    for line in lines:
        spans = [f'<span class="{style}">{html.escape(text)}</span>' for text, style in line]
        rendered.append("".join(spans))
    return "\n".join(rendered).strip("\n")


def screen_html(frame: Frame) -> str:
    rows = [row_html(row) for row in frame.rows]
    size = f"--columns:{len(frame.rows[0].cells)};--rows:{len(rows)}"
    return (
        f'<div class="window" style="{size}" tabindex="0" role="group" aria-label="Screen">'
        f'<div class="screen">{"".join(rows)}</div></div>'
    )


@functools.lru_cache(maxsize=4096)
def row_html(row: Row) -> str:
    parts = []
    width = inked_width(row)
    for style, columns in groupby(range(width), key=row.styles.__getitem__):
        text = "".join(_cell(row, column) for column in columns)
        # A font leaves seams between full blocks, so they are filled in.
        text = re.sub("█+", r'<span class="full">\g<0></span>', text)
        if rules := style_rules(style):
            text = f'<span style="{rules}">{text}</span>'
        parts.append(text)
    return f"<div>{''.join(parts)}</div>"


def _cell(row: Row, column: int) -> str:
    """A character that a monospace font may lack gets a box, so that the columns stay in line."""
    cell = row.cells[column]
    if not cell:
        return ""
    if unicodedata.category(cell[0]) in ("Cc", "Cs"):
        cell = "\ufffd"
    text = html.escape(cell)
    if row.cells[column + 1 : column + 2] == ("",):
        return f'<span class="wide">{text}</span>'
    is_latin_or_a_box = cell < "\u0180" or "\u2500" <= cell < "\u25a0"
    if len(cell) == 1 and is_latin_or_a_box:
        return text
    return f'<span class="cell">{text}</span>'


@functools.lru_cache(maxsize=4096)
def style_rules(style: Style) -> str:
    """page.css gives the default colours, which depend on the terminal's theme."""
    ink = _color(style.color, "--text")
    paper = _color(style.background, "--glass")
    if style.color == _BLUE and style.background is None:
        ink = "var(--navy)"
    if style.reverse:
        ink, paper = paper, ink
    rules = []
    if style.hidden:
        rules.append("color:transparent")
    elif style.dim:
        rules.append(f"color:color-mix(in srgb,{ink} 63%,{paper})")
    elif style.reverse or style.color is not None:
        rules.append(f"color:{ink}")
    if style.reverse or style.background is not None:
        rules.append(f"background:{paper}")
    if style.bold:
        rules.append("font-weight:bold")
    if style.italic:
        rules.append("font-style:italic")
    lines = []
    if style.underline or style.link:
        lines.append("underline")
    if style.strike:
        lines.append("line-through")
    if lines:
        rules.append(f"text-decoration:{' '.join(lines)}")
    return ";".join(rules)


def _color(color: Color, default: str) -> str:
    return f"var({default})" if color is None else f"#{bytes(rgb(color, (0, 0, 0))).hex()}"
