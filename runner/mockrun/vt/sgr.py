"""Select Graphic Rendition: `CSI ... m`, which sets colours and attributes.

Every code sets fields to fixed values, whatever they were before. `fast_forward` relies on that.
No code ends a link, not even a reset.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from mockrun.model.frame import Color, Style

PLAIN = Style()
LARGEST_NUMBER = 65535

ATTRIBUTES = {
    1: "bold",
    2: "dim",
    3: "italic",
    4: "underline",
    5: "blink",
    7: "reverse",
    8: "hidden",
    9: "strike",
}
_CHANGES: dict[int, dict[str, Any]] = {
    0: {"color": None, "background": None} | dict.fromkeys(ATTRIBUTES.values(), False),
    **{code: {field: True} for code, field in ATTRIBUTES.items()},
    **{20 + code: {field: False} for code, field in ATTRIBUTES.items() if code > 2},
    6: {"blink": True},
    21: {"underline": True},
    22: {"bold": False, "dim": False},
    **{30 + index: {"color": index} for index in range(8)},
    **{40 + index: {"background": index} for index in range(8)},
    **{90 + index: {"color": 8 + index} for index in range(8)},
    **{100 + index: {"background": 8 + index} for index in range(8)},
    39: {"color": None},
    49: {"background": None},
}
_UNDERLINE = 4
# The colour of the underline (58) is read only so that its numbers are not taken for codes.
_EXTENDED_COLORS = {38: "color", 48: "background", 58: None}
_TRUE_COLOR = 2
_PALETTE = 5


def number(digits: bytes) -> int:
    """A parameter of a control sequence; a missing one is 0."""
    return min(int(digits.lstrip(b"0")[:6] or b"0"), LARGEST_NUMBER)


@lru_cache(maxsize=4096)
def apply_sgr(style: Style, parameters: bytes) -> Style:
    """`parameters` holds only digits, semicolons and colons."""
    changes: dict[str, Any] = {}
    groups = ([number(part) for part in group.split(b":")] for group in parameters.split(b";"))
    for code, *details in groups:
        if code in _EXTENDED_COLORS:
            color = _extended_color(details or _following_details(groups))
            if (field := _EXTENDED_COLORS[code]) and color is not None:
                changes[field] = color
        elif code == _UNDERLINE and details:
            changes["underline"] = details[0] != 0
        elif not details:
            changes |= _CHANGES.get(code, {})
    return style._replace(**changes)


@lru_cache(maxsize=256)
def erased(background: Color) -> Style:
    """Erasing keeps the current background, as terminfo's `bce` promises."""
    return Style(background=background)


def _following_details(groups: Iterator[list[int]]) -> list[int]:
    kind = next(groups, [0])[0]
    count = {_TRUE_COLOR: 3, _PALETTE: 1}.get(kind, 0)
    return [kind, *(group[0] for group in islice(groups, count))]


def _extended_color(details: list[int]) -> Color:
    kind, *values = details
    if kind == _PALETTE and values and values[0] <= 255:
        return values[0]
    if kind == _TRUE_COLOR and len(values) >= 3:
        # The standard form has a colour space in front, which many programs leave out.
        red, green, blue = values[1:4] if len(values) > 3 else values
        if max(red, green, blue) <= 255:
            return red, green, blue
    return None
