"""Mouse reports, in the encoding that the program chose. Rows and columns count from 1."""

from mockrun.vt.modes import (
    CELL_HEIGHT,
    CELL_WIDTH,
    MOUSE_SGR,
    MOUSE_SGR_PIXELS,
    MOUSE_URXVT,
    MOUSE_UTF8,
    MOUSE_X10,
    InputModes,
)

_BUTTONS = {"left": 0, "middle": 1, "right": 2}
_WHEEL = {"up": 64, "down": 65, "left": 66, "right": 67}
_ANY_BUTTON_RELEASED = 3
_OFFSET = 32  # keeps the older encodings clear of control bytes


def encode_click(row: int, column: int, button: str, modes: InputModes) -> bytes:
    if button not in _BUTTONS:
        raise ValueError(f'"{button}" is not a mouse button. Use left, middle or right.')
    press = _report(_BUTTONS[button], row, column, modes)
    if modes.mouse == MOUSE_X10:
        return press
    return press + _report(_BUTTONS[button], row, column, modes, released=True)


def encode_scroll(row: int, column: int, direction: str, modes: InputModes) -> bytes:
    if direction not in _WHEEL:
        raise ValueError(
            f'"{direction}" is not a direction to scroll in. Use up, down, left or right.'
        )
    if modes.mouse == MOUSE_X10:
        raise ValueError(
            "The program asked for mouse clicks only, so a terminal would not send it the wheel."
        )
    return _report(_WHEEL[direction], row, column, modes)


def _report(button: int, row: int, column: int, modes: InputModes, released: bool = False) -> bytes:
    if not modes.mouse:
        raise ValueError("The program has not turned the mouse on.")
    if row < 1 or column < 1:
        raise ValueError(f"There is no row {row}, column {column}: both count from 1.")
    encoding = modes.mouse_encoding
    if encoding == MOUSE_SGR_PIXELS:
        row, column = row * CELL_HEIGHT - CELL_HEIGHT // 2, column * CELL_WIDTH - CELL_WIDTH // 2
    if encoding in (MOUSE_SGR, MOUSE_SGR_PIXELS):
        return f"\x1b[<{button};{column};{row}{'m' if released else 'M'}".encode()

    code = _OFFSET + (_ANY_BUTTON_RELEASED if released else button)
    if encoding == MOUSE_URXVT:
        return f"\x1b[{code};{column};{row}M".encode()
    codec, farthest = (
        ("utf-8", 0x7FF - _OFFSET) if encoding == MOUSE_UTF8 else ("latin-1", 0xFF - _OFFSET)
    )
    if max(row, column) > farthest:
        raise ValueError(
            f"The mouse cannot reach row {row}, column {column}: the program chose a mouse encoding that "
            f"ends at row and column {farthest}. Use a smaller terminal."
        )
    return f"\x1b[M{code:c}{_OFFSET + column:c}{_OFFSET + row:c}".encode(codec)
