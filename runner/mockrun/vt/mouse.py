"""Mouse reports, in the encoding that the program chose. Rows and columns count from 1."""

from collections.abc import Collection

from mockrun.vt.modes import (
    CELL_HEIGHT,
    CELL_WIDTH,
    MOUSE_HOVER,
    MOUSE_MOTION,
    MOUSE_SGR,
    MOUSE_SGR_PIXELS,
    MOUSE_URXVT,
    MOUSE_UTF8,
    MOUSE_X10,
    InputModes,
)

Point = tuple[int, int]  # a row and a column

_BUTTONS = {"left": 0, "middle": 1, "right": 2}
_WHEEL = {"up": 64, "down": 65, "left": 66, "right": 67}
_HELD_KEYS = {"shift": 4, "alt": 8, "ctrl": 16}
_MOVING = 32
_NO_BUTTON = 3
_ANY_BUTTON_RELEASED = 3
_OFFSET = 32  # keeps the older encodings clear of control bytes


def encode_click(
    row: int, column: int, button: str, modes: InputModes, held: Collection[str] = ()
) -> bytes:
    code = _button_code(button, held)
    press = _report(code, row, column, modes)
    if modes.mouse != MOUSE_X10:
        return press + _report(code, row, column, modes, released=True)
    if held:
        raise ValueError(_clicks_only("the keys that are held"))
    return press


def encode_drag(
    start: Point, end: Point, button: str, modes: InputModes, held: Collection[str] = ()
) -> list[bytes]:
    """The press, a move through each cell on the way if the program wants moves, the release."""
    if modes.mouse == MOUSE_X10:
        raise ValueError(_clicks_only("a drag"))
    code = _button_code(button, held)
    reports = [_report(code, *start, modes)]
    if modes.mouse in MOUSE_MOTION:
        reports += [_report(code + _MOVING, *cell, modes) for cell in _way(start, end)]
    return [*reports, _report(code, *end, modes, released=True)]


def encode_hover(row: int, column: int, modes: InputModes, held: Collection[str] = ()) -> bytes:
    if modes.mouse != MOUSE_HOVER:
        raise ValueError(_clicks_only("a move with no button"))
    keys = sum(_HELD_KEYS[key] for key in set(held))
    return _report(_NO_BUTTON + _MOVING + keys, row, column, modes)


def encode_scroll(row: int, column: int, direction: str, modes: InputModes) -> bytes:
    if direction not in _WHEEL:
        raise ValueError(
            f'"{direction}" is not a direction to scroll in. Use up, down, left or right.'
        )
    if modes.mouse == MOUSE_X10:
        raise ValueError(_clicks_only("the wheel"))
    return _report(_WHEEL[direction], row, column, modes)


def _clicks_only(what: str) -> str:
    return f"The program asked for mouse clicks only, so a terminal would not send it {what}."


def _button_code(button: str, held: Collection[str]) -> int:
    if button not in _BUTTONS:
        raise ValueError(f'"{button}" is not a mouse button. Use left, middle or right.')
    return _BUTTONS[button] + sum(_HELD_KEYS[key] for key in set(held))


def _way(start: Point, end: Point) -> list[Point]:
    """The cells of a straight line, without the first."""
    down = end[0] - start[0]
    across = end[1] - start[1]
    count = max(abs(down), abs(across))
    return [
        (start[0] + round(down * step / count), start[1] + round(across * step / count))
        for step in range(1, count + 1)
    ]


def _report(code: int, row: int, column: int, modes: InputModes, released: bool = False) -> bytes:
    if not modes.mouse:
        raise ValueError("The program has not turned the mouse on.")
    if row < 1 or column < 1:
        raise ValueError(f"There is no row {row}, column {column}: both count from 1.")
    encoding = modes.mouse_encoding
    if encoding == MOUSE_SGR_PIXELS:
        row = row * CELL_HEIGHT - CELL_HEIGHT // 2
        column = column * CELL_WIDTH - CELL_WIDTH // 2
    if encoding in (MOUSE_SGR, MOUSE_SGR_PIXELS):
        return f"\x1b[<{code};{column};{row}{'m' if released else 'M'}".encode()

    if released:
        code |= _ANY_BUTTON_RELEASED
    if encoding == MOUSE_URXVT:
        return f"\x1b[{_OFFSET + code};{column};{row}M".encode()
    codec, largest = ("utf-8", 0x7FF) if encoding == MOUSE_UTF8 else ("latin-1", 0xFF)
    if _OFFSET + max(row, column) > largest:
        raise ValueError(
            f"The mouse cannot reach row {row}, column {column}: the program chose a mouse "
            f"encoding that ends at row and column {largest - _OFFSET}. Use a smaller terminal."
        )
    return f"\x1b[M{_OFFSET + code:c}{_OFFSET + column:c}{_OFFSET + row:c}".encode(codec)
