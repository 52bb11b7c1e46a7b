"""Colours and attributes as text that a person can read, and a diff can show.

Each line that has any is listed with its number, as in `2: [bold red]Error[/] no such file`. A
line that wraps is one line.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from mockrun.model.frame import Row, Style
from mockrun.vt.colors import color_name, parse_color
from mockrun.vt.sgr import ATTRIBUTES, PLAIN

STYLES_HEADING = "\n--- styles ---\n"  # in a snapshot, between its text and these lines
FIELD_NAMES = {"strike": "strikethrough"}  # where a scenario's word is not that of Style
Substitution = tuple[re.Pattern[str], str]  # what changes from run to run, and its stand-in
_Painted = list[tuple[str, Style]]  # pieces of text, each with its style
_COLOR = r"(?:bright )?(?:black|red|green|yellow|blue|magenta|cyan|white)|#[0-9a-f]{6}|\d{2,3}"
_ATTRIBUTE_WORDS = {FIELD_NAMES.get(name, name): name for name in ATTRIBUTES.values()}
_MARKED_RUN = (
    rf"\[(?!\])((?:(?:{'|'.join(_ATTRIBUTE_WORDS)}) ?)*)(?:({_COLOR}) ?)?(?:on ({_COLOR}) ?)?"
    r"(?:link (\S+?))?\](.*?)\[/\]"
)


def styled_lines(rows: Sequence[Row], substitutions: Sequence[Substitution] = ()) -> list[str]:
    text, painted = _paint(rows)
    for pattern, stand_in in substitutions:
        text, painted = _substitute(text, painted, pattern, stand_in)
    lines = []
    for number, line in enumerate(_lines(painted), 1):
        runs = _runs(line)
        if any(style != PLAIN for _, style in runs):
            marked = "".join(_marked(run, style, substitutions) for run, style in runs)
            lines.append(f"{number}: {marked}".rstrip(" "))
    return lines


def read_styled(text: str) -> _Painted:
    """The characters of a listed line, after its number. What is not understood stays text."""
    painted: _Painted = []
    done = 0
    for run in re.finditer(_MARKED_RUN, text):
        words, color, background, link, inside = run.groups()
        try:
            ink, paper = (parse_color(each or "default") for each in (color, background))
        except ValueError:
            continue
        names = [name for word, name in _ATTRIBUTE_WORDS.items() if word in words]
        attributes: dict[str, Any] = dict.fromkeys(names, True)
        style = Style(ink, paper, link=link, **attributes)
        painted += [(character, PLAIN) for character in text[done : run.start()]]
        painted += [(character, style) for character in inside]
        done = run.end()
    return painted + [(character, PLAIN) for character in text[done:]]


def describe(style: Style) -> str:
    """In the words of the fields of `expect_screen`."""
    words = [FIELD_NAMES.get(name, name) for name in ATTRIBUTES.values() if getattr(style, name)]
    if style.color is not None:
        words.append(color_name(style.color))
    if style.background is not None:
        words.append(f"on {color_name(style.background)}")
    if style.link:
        words.append(f"link {style.link}")
    return " ".join(words)


def _paint(rows: Sequence[Row]) -> tuple[str, list[_Painted]]:
    """The plain text, which masks are written for, and what each of its characters stands for.

    A newline also stands for the blanks before it, which may have a colour.
    """
    text = ""
    painted: list[_Painted] = []
    for row in rows:
        cells = zip(row.cells, row.styles, strict=True)
        characters = [(character, style) for cell, style in cells for character in cell]
        shown = "".join(row.cells) if row.wraps else row.text
        text += shown
        painted += [[each] for each in characters[: len(shown)]]
        if not row.wraps:
            text += "\n"
            painted.append([*characters[len(shown) :], ("\n", PLAIN)])
    return text, painted


def _substitute(
    text: str, painted: list[_Painted], pattern: re.Pattern[str], stand_in: str
) -> tuple[str, list[_Painted]]:
    """A stand-in has the style of the first character that it replaces."""
    new_text = ""
    new_painted: list[_Painted] = []
    done = 0
    for found in pattern.finditer(text):
        if found.group():
            _, style = painted[found.start()][0]
            new_text += text[done : found.start()] + stand_in
            new_painted += painted[done : found.start()]
            new_painted += [[(character, style)] for character in stand_in]
            done = found.end()
    return new_text + text[done:], new_painted + painted[done:]


def _lines(painted: Iterable[_Painted]) -> Iterator[_Painted]:
    line: _Painted = []
    for characters in painted:
        line += characters
        if line[-1][0] == "\n":
            yield line[:-1]
            line = []
    yield line


def _runs(line: _Painted) -> _Painted:
    """Runs of one style. What cannot be seen on a blank, such as bold, does not count."""
    runs = _joined((text, _on_a_blank(style) if text == " " else style) for text, style in line)
    # Blanks between two runs of one style join them, if that style would look the same on them.
    for index in range(1, len(runs) - 1):
        text, style = runs[index]
        around = runs[index - 1][1]
        if not text.strip(" ") and around == runs[index + 1][1] and _on_a_blank(around) == style:
            runs[index] = (text, around)
    return _joined(runs)


def _joined(pieces: Iterable[tuple[str, Style]]) -> _Painted:
    groups = groupby(pieces, key=lambda piece: piece[1])
    return [("".join(text for text, _ in group), style) for style, group in groups]


def _on_a_blank(style: Style) -> Style:
    if style.reverse or style.underline or style.strike:
        return style
    return Style(background=style.background, link=style.link)


def _marked(text: str, style: Style, substitutions: Sequence[Substitution]) -> str:
    if style == PLAIN:
        return text
    if link := style.link:
        for pattern, stand_in in substitutions:
            link, _ = _substitute(link, [[(each, PLAIN)] for each in link], pattern, stand_in)
        style = style._replace(link=link)
    return f"[{describe(style)}]{text}[/]"
