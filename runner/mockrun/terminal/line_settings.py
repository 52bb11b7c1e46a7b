"""The kernel's settings of a terminal, and how they stand in a new one. See termios(3)."""

import sys
import termios
from typing import Any, NamedTuple

_IS_LINUX = sys.platform == "linux"
_DISABLED = 0 if _IS_LINUX else 0xFF  # _POSIX_VDISABLE


class Attributes(NamedTuple):
    """What tcgetattr gives."""

    input: int
    output: int
    control: int
    local: int
    input_speed: int
    output_speed: int
    characters: list[Any]

    def keys(self, roles: dict[int, str]) -> dict[int, str]:
        """From the roles of places in `characters` to the roles of the bytes that stand there."""
        keys = {ord(self.characters[place]): role for place, role in roles.items()}
        keys.pop(_DISABLED, None)
        return keys


assert sys.platform != "win32"

# Each flag with its name, and whether it is on at first. Those of serial lines are left out, and
# so are those that "stty sane" sets otherwise than a new terminal has them.
_LOCAL_FLAGS = (
    (termios.ICANON, "line mode", True),
    (termios.ECHO, "echo", True),
    (termios.ISIG, "signal keys such as Ctrl-C (isig)", True),
    (termios.IEXTEN, "editing keys such as Ctrl-W (iexten)", True),
    (termios.ECHOE, "the rubbing out of characters (echoe)", True),
    (termios.ECHOKE, "the rubbing out of lines (echoke)", True),
    (termios.ECHOK, "the newline after Ctrl-U (echok)", _IS_LINUX),
    (termios.ECHOCTL, "the showing of control keys (echoctl)", True),
    (termios.ECHONL, "the echo of a hidden Enter (echonl)", False),
    (termios.ECHOPRT, "the printing of erased text (echoprt)", False),
    (termios.NOFLSH, "the keeping of input after a signal (noflsh)", False),
    (termios.TOSTOP, "the stopping of background output (tostop)", False),
)
_INPUT_FLAGS = (
    (termios.ICRNL, "the reading of Enter as a newline (icrnl)", True),
    (termios.INLCR, "the reading of a newline as Enter (inlcr)", False),
    (termios.IGNCR, "the ignoring of Enter (igncr)", False),
    (termios.ISTRIP, "seven-bit input (istrip)", False),
    (termios.IXON, "pausing with Ctrl-S (ixon)", True),
    (termios.IXANY, "going on at any key (ixany)", not _IS_LINUX),
    (termios.IXOFF, "the pausing of input (ixoff)", False),
)
_OUTPUT_FLAGS = (
    (termios.OPOST, "output processing (opost)", True),
    (termios.ONLCR, "the return at each newline (onlcr)", True),
    (termios.OCRNL, "the printing of a return as a newline (ocrnl)", False),
    (termios.ONOCR, "the dropping of a return (onocr)", False),
    (termios.ONLRET, "the newline that also returns (onlret)", False),
)
_KEYS = (
    (termios.VINTR, "Ctrl-C (intr)", b"\x03"),
    (termios.VQUIT, "Ctrl-\\ (quit)", b"\x1c"),
    (termios.VSUSP, "Ctrl-Z (susp)", b"\x1a"),
    (termios.VEOF, "Ctrl-D (eof)", b"\x04"),
    (termios.VERASE, "Backspace (erase)", b"\x7f"),
    (termios.VWERASE, "Ctrl-W (werase)", b"\x17"),
    (termios.VKILL, "Ctrl-U (kill)", b"\x15"),
    (termios.VLNEXT, "Ctrl-V (lnext)", b"\x16"),
    (termios.VREPRINT, "Ctrl-R (rprnt)", b"\x12"),
    (termios.VSTOP, "Ctrl-S (stop)", b"\x13"),
    (termios.VSTART, "Ctrl-Q (start)", b"\x11"),
)


def unusual(attributes: Attributes) -> tuple[str, ...]:
    """Each setting that is not as in a new terminal."""
    found = []
    for value, flags in (
        (attributes.local, _LOCAL_FLAGS),
        (attributes.input, _INPUT_FLAGS),
        (attributes.output, _OUTPUT_FLAGS),
    ):
        for bit, name, was_on in flags:
            if bool(value & bit) != was_on:
                found.append(f"{name} {'off' if was_on else 'on'}")
    for place, name, byte in _KEYS:
        if attributes.characters[place] != byte:
            found.append(f"the key {name} changed")
    return tuple(found)
