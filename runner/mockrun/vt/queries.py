"""Answers to a program's questions about the terminal. None claims a feature that it lacks."""

import re

from mockrun.model.frame import Color, Style
from mockrun.vt.colors import Rgb, rgb
from mockrun.vt.grid import Grid
from mockrun.vt.modes import CELL_HEIGHT, CELL_WIDTH
from mockrun.vt.sgr import ATTRIBUTES

_FIXED_REPLIES = {
    (b"c", 0): "\x1b[?62;22c",  # a VT220 with colour
    (b">c", 0): "\x1b[>1;10;0c",  # a version too low to be taken for an xterm with its extensions
    (b"=c", 0): "\x1bP!|00000000\x1b\\",
    (b">q", 0): "\x1bP>|mockrun\x1b\\",
    (b"n", 5): "\x1b[0n",
    (b"t", 11): "\x1b[1t",
    (b"t", 16): f"\x1b[6;{CELL_HEIGHT};{CELL_WIDTH}t",
}
_FOREGROUND = 10
_BACKGROUND = 11
_CURSOR = 12
_THEMES: dict[str, dict[int, Rgb]] = {
    "dark": {_FOREGROUND: (229, 229, 229), _BACKGROUND: (0, 0, 0), _CURSOR: (229, 229, 229)},
    "light": {_FOREGROUND: (0, 0, 0), _BACKGROUND: (255, 255, 255), _CURSOR: (0, 0, 0)},
}
WHICH_THEME = 996


def report_theme(theme: str) -> str:
    return f"\x1b[?997;{1 if theme == 'dark' else 2}n"


def report(grid: Grid, command: bytes, selector: int) -> str:
    """The answer to a control sequence, or "" if it asks nothing that has one."""
    row = max(0, grid.row - grid.top) if grid.origin_mode else grid.row
    match command, selector:
        case b"n", 6:
            return f"\x1b[{row + 1};{grid.column + 1}R"
        case b"?n", 6:
            return f"\x1b[?{row + 1};{grid.column + 1};1R"
        case b"t", 14 | 15:
            return f"\x1b[{selector - 10};{grid.rows * CELL_HEIGHT};{grid.columns * CELL_WIDTH}t"
        case b"t", 18 | 19:
            return f"\x1b[{selector - 10};{grid.rows};{grid.columns}t"
    return _FIXED_REPLIES.get((command, selector), "")


def report_setting(grid: Grid, request: bytes) -> str:
    """The answer to DECRQSS or XTGETTCAP, or "" for any other string."""
    if request == b"P$qm":
        return f"\x1bP1$r{_sgr_parameters(grid.style)}m\x1b\\"
    if request == b"P$qr":
        return f"\x1bP1$r{grid.top + 1};{grid.bottom + 1}r\x1b\\"
    return {b"P$q": "\x1bP0$r\x1b\\", b"P+q": "\x1bP0+r\x1b\\"}.get(request[:3], "")


def _sgr_parameters(style: Style) -> str:
    codes = "".join(f";{code}" for code, field in ATTRIBUTES.items() if getattr(style, field))
    color = _color_parameters(30, style.color)
    background = _color_parameters(40, style.background)
    return "0" + codes + color + background


def _color_parameters(base: int, color: Color) -> str:
    if color is None:
        return ""
    if isinstance(color, tuple):
        return f";{base + 8}:2::{color[0]}:{color[1]}:{color[2]}"
    if color < 16:
        return f";{base + color % 8 + 60 * (color // 8)}"
    return f";{base + 8}:5:{color}"


class Palette:
    """The colours that a program sets and asks for with OSC. Cells keep their palette numbers."""

    def __init__(self, theme: str) -> None:
        self._theme = _THEMES[theme]
        self._numbered: dict[int, Rgb] = {}
        self._defaults = dict(self._theme)

    @property
    def is_changed(self) -> bool:
        is_as_new = (color == rgb(index, (0, 0, 0)) for index, color in self._numbered.items())
        return self._defaults != self._theme or not all(is_as_new)

    def handle(self, command: int, arguments: list[bytes]) -> list[str]:
        """Returns the body of each answer."""
        answers = []
        if command == 4:
            for digits, value in zip(arguments[::2], arguments[1::2], strict=False):
                if (index := _palette_index(digits)) is None:
                    continue
                if value == b"?":
                    current = rgb(self._numbered.get(index, index), (0, 0, 0))
                    answers.append(f"4;{index};{_format(current)}")
                elif color := _parse(value):
                    self._numbered[index] = color
        elif command in self._defaults:
            # Each further argument is for the next colour.
            for which, value in zip(range(command, _CURSOR + 1), arguments, strict=False):
                if value == b"?":
                    answers.append(f"{which};{_format(self._defaults[which])}")
                elif color := _parse(value):
                    self._defaults[which] = color
        elif command == 104 and not any(arguments):
            self._numbered.clear()
        elif command == 104:
            for digits in arguments:
                if (index := _palette_index(digits)) is not None:
                    self._numbered.pop(index, None)
        elif command - 100 in self._defaults:
            self._defaults[command - 100] = self._theme[command - 100]
        return answers


def _palette_index(digits: bytes) -> int | None:
    if len(digits) <= 3 and digits.isdigit() and int(digits) <= 255:
        return int(digits)
    return None


def _format(color: Rgb) -> str:
    return "rgb:" + "/".join(f"{level:02x}" * 2 for level in color)


def _parse(value: bytes) -> Rgb | None:
    found = re.fullmatch(rb"(?i)rgb:([0-9a-f]{1,4})/([0-9a-f]{1,4})/([0-9a-f]{1,4})", value)
    found = found or re.fullmatch(rb"(?i)#([0-9a-f]{2})([0-9a-f]{2})([0-9a-f]{2})", value)
    if not found:
        return None
    red, green, blue = (
        round(int(level, 16) * 255 / (16 ** len(level) - 1)) for level in found.groups()
    )
    return red, green, blue
