"""Colours by name and by number, and their values in xterm's palette."""

import re

from mockrun.model.frame import Color
from mockrun.model.problem import likely

Rgb = tuple[int, int, int]

_BASIC_NAMES = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
_NAMES = (*_BASIC_NAMES, *(f"bright {name}" for name in _BASIC_NAMES))
_BY_NAME: dict[str, Color] = {name.replace(" ", ""): index for index, name in enumerate(_NAMES)}
_BY_NAME |= {"gray": 8, "grey": 8, "default": None}
_NAMED_VALUES = bytes.fromhex(
    "000000 cd0000 00cd00 cdcd00 0000ee cd00cd 00cdcd e5e5e5 "
    "7f7f7f ff0000 00ff00 ffff00 5c5cff ff00ff 00ffff ffffff"
)
_CUBE_LEVELS = (0, 95, 135, 175, 215, 255)
_FIRST_OF_CUBE = 16
_FIRST_GRAY = 232


def parse_color(text: str) -> Color:
    word = text.strip().lower()
    name = re.sub(r"[ _-]", "", word)
    if name in _BY_NAME:
        return _BY_NAME[name]
    if re.fullmatch(r"[0-9]{1,3}", word) and int(word) <= 255:
        return int(word)
    if re.fullmatch(r"#[0-9a-f]{6}", word):
        red, green, blue = bytes.fromhex(word[1:])
        return red, green, blue

    guess = likely(word, [*_NAMES, "gray", "default"])
    suggestion = f' Did you mean "{guess}"?' if guess else ""
    raise ValueError(
        f'"{text}" is not a colour.{suggestion} Use {", ".join(_BASIC_NAMES)}, '
        'one of those after "bright", gray, default, a number from 0 to 255, or "#rrggbb".'
    )


def color_name(color: Color) -> str:
    """The text that `parse_color` reads as this colour."""
    if color is None:
        return "default"
    if isinstance(color, tuple):
        return "#" + bytes(color).hex()
    return _NAMES[color] if color < len(_NAMES) else str(color)


def rgb(color: Color, default: Rgb) -> Rgb:
    if color is None:
        return default
    if isinstance(color, tuple):
        return color
    if color < _FIRST_OF_CUBE:
        red, green, blue = _NAMED_VALUES[3 * color : 3 * color + 3]
        return red, green, blue
    if color < _FIRST_GRAY:
        index = color - _FIRST_OF_CUBE
        return _CUBE_LEVELS[index // 36], _CUBE_LEVELS[index // 6 % 6], _CUBE_LEVELS[index % 6]
    level = 8 + 10 * (color - _FIRST_GRAY)
    return level, level, level
