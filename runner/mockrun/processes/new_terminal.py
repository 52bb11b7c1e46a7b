"""The modes in which a program finds its terminal."""

import sys
import termios

assert sys.platform != "win32"

_IUTF8 = 0x4000  # erasing takes a whole character; termios names it only from Python 3.13


def set_modes(slave: int) -> None:
    modes = termios.tcgetattr(slave)
    modes[0] |= _IUTF8
    termios.tcsetattr(slave, termios.TCSANOW, modes)
