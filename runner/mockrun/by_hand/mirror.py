"""A program's output on its way to a person's own terminal.

mockrun's screen answers the program's queries, as it does in a scenario, so the person's terminal
must not see them. Nor is it given anything for the clipboard. Of the kitty keyboard protocol it is
asked only to tell keys apart, because no step records a key's release or its text.
"""

import re

from mockrun.text.tokenizer import SEQUENCE, split_complete
from mockrun.vt import kitty

_WITHHELD = re.compile(
    rb"\x1b(?:\[(?:[ -?]*[cnt]|[ -?]*\$p|>[0-9;]*q|\?[0-9;]*u|\?(?:1004|2031|2048)h)\Z"
    rb"|\](?:52;|[0-9;]*\?)|P[$+]q)"
)
_PRIVATE_MODES = re.compile(rb"\x1b\[\?([0-9;]+)([hl])")
_KITTY_REQUEST = re.compile(rb"\x1b\[([=>])([0-9]{0,5})((?:;[0-9]*)?)u")
_OTHER_KEYS_REQUEST = re.compile(rb"\x1b\[>[0-9;]*m")
_KITTY_OFF = b"\x1b[<99u\x1b[=0u"
_OTHER_KEYS_OFF = b"\x1b[>4m"
_ON_BY_DEFAULT = (b"7", b"25")
_ALTERNATE_SCREENS = {b"47", b"1047", b"1049"}


class Mirror:
    def __init__(self) -> None:
        self._unfinished = b""
        self._changed_modes: dict[bytes, None] = {}
        self._keyboard_resets: set[bytes] = set()
        self._last = b"\n"

    @property
    def is_full_screen(self) -> bool:
        return not _ALTERNATE_SCREENS.isdisjoint(self._changed_modes)

    def shown(self, data: bytes) -> bytes:
        data, self._unfinished = split_complete(self._unfinished + data)
        self._last = SEQUENCE.sub(b"", data[-256:]).rstrip(b"\r")[-1:] or self._last
        return SEQUENCE.sub(self._passed_on, data) if b"\x1b" in data else data

    def _passed_on(self, sequence: re.Match[bytes]) -> bytes:
        if _WITHHELD.match(sequence.group()):
            return b""
        if request := _KITTY_REQUEST.fullmatch(sequence.group()):
            self._keyboard_resets.add(_KITTY_OFF)
            wants_keys = int(request[2] or 0) & (kitty.DISAMBIGUATE | kitty.ALL_KEYS)
            flags = kitty.DISAMBIGUATE if wants_keys else 0
            return b"\x1b[%s%d%su" % (request[1], flags, request[3])
        if _OTHER_KEYS_REQUEST.fullmatch(sequence.group()):
            self._keyboard_resets.add(_OTHER_KEYS_OFF)
        if switch := _PRIVATE_MODES.fullmatch(sequence.group()):
            for mode in switch[1].split(b";"):
                if (switch[2] == b"h") == (mode in _ON_BY_DEFAULT):
                    self._changed_modes.pop(mode, None)
                else:
                    self._changed_modes[mode] = None
        return sequence.group()

    def undoing(self) -> bytes:
        """What puts the terminal right after a program that had no time to do so."""
        modes = (
            b"\x1b[?" + mode + (b"h" if mode in _ON_BY_DEFAULT else b"l")
            for mode in self._changed_modes
        )
        whole_height = b"\x1b[r" if self.is_full_screen else b""
        keyboard = b"".join(sorted(self._keyboard_resets))  # twice: each screen has its own
        return (
            whole_height
            + keyboard
            + b"".join(modes)
            + keyboard
            + b"\x1b[m\x1b>"
            + (b"" if self._last == b"\n" else b"\r\n")
            + b"\x1b[J"
        )
