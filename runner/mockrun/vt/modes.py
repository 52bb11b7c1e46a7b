"""The modes that a program sets, and the ones among them that change how input is encoded.

The numbers are those of xterm's "Control Sequences" (ctlseqs).
"""

from typing import NamedTuple

INSERT = 4
NEWLINE = 20

APPLICATION_CURSOR = 1
ORIGIN = 6
AUTOWRAP = 7
CURSOR_VISIBLE = 25
ALTERNATE_SCREEN = 47
ALTERNATE_SCREEN_CLEARED = 1047
SAVE_CURSOR = 1048
ALTERNATE_SCREEN_WITH_CURSOR = 1049
BRACKETED_PASTE = 2004
SYNCHRONIZED_OUTPUT = 2026
GRAPHEME_CLUSTERS = 2027
ALTERNATE_SCREENS = (ALTERNATE_SCREEN, ALTERNATE_SCREEN_CLEARED, ALTERNATE_SCREEN_WITH_CURSOR)

APPLICATION_KEYPAD = 66
FOCUS_REPORTS = 1004
# These change neither the cells nor how a key is sent. They are off at first, and are followed only
# to tell whether a program has left them on.
ONLY_NOTED = {
    5: "reverse video for the whole screen",
    12: "the cursor's blinking",
    45: "wrapping backwards",
    APPLICATION_KEYPAD: "the application keypad",
    67: "Backspace as Ctrl-H",
    69: "left and right margins",
    FOCUS_REPORTS: "focus reports",
    2031: "reports of the colour scheme",
    2048: "reports of the window's size",
    9001: "the Windows keyboard protocol",
}

MOUSE_X10 = 9
MOUSE_HOVER = 1003
MOUSE_MOTION = (1002, MOUSE_HOVER)
MOUSE_TRACKING = (MOUSE_X10, 1000, *MOUSE_MOTION)
MOUSE_UTF8 = 1005
MOUSE_SGR = 1006
MOUSE_URXVT = 1015
MOUSE_SGR_PIXELS = 1016
MOUSE_ENCODINGS = (MOUSE_UTF8, MOUSE_SGR, MOUSE_URXVT, MOUSE_SGR_PIXELS)

# Nothing is drawn, but size reports and mouse positions in pixels must agree with each other.
CELL_WIDTH = 8
CELL_HEIGHT = 16


class InputModes(NamedTuple):
    application_cursor: bool = False
    bracketed_paste: bool = False
    focus_reports: bool = False
    mouse: int = 0  # 0 is off, else one of MOUSE_TRACKING
    mouse_encoding: int = 0  # 0 is one byte for each number, else one of MOUSE_ENCODINGS
    kitty_flags: int = 0  # 0 is off; see `vt/kitty.py`
    modify_other_keys: int = 0  # xterm's levels: 0 is off, then 1 and 2
