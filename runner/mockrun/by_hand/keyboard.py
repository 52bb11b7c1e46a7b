"""A person's keys, in a terminal that speaks the kitty keyboard protocol or modifyOtherKeys."""

import contextlib
import re
from functools import cache
from itertools import product

from mockrun.vt import kitty
from mockrun.vt.key_names import KEY_NAMES
from mockrun.vt.keys import encode_key
from mockrun.vt.modes import InputModes

_PROTOCOLS = (InputModes(kitty_flags=kitty.DISAMBIGUATE), InputModes(modify_other_keys=2))
_LOCKS = 64 | 128  # what kitty adds to the modifiers for Caps Lock and Num Lock
_WITH_MODIFIERS = re.compile(rb"\x1b\[(\d+);(\d{2,3})([u~A-DFHPQS])")
_SHIFTED_CHARACTER = re.compile(rb"\x1b\[27;2;(\d{2,4})~")


def any_spelling(name: str) -> bytes:
    """A regular expression for whatever a terminal sends for this key."""
    codes = {encode_key(name, modes) for modes in (InputModes(), *_PROTOCOLS)}
    return b"|".join(map(re.escape, sorted(codes, key=len, reverse=True)))


def as_a_step_sends(typed: bytes) -> bytes:
    """Without what a real terminal adds, and `press` and `write` do not."""
    return _SHIFTED_CHARACTER.sub(_character, _WITH_MODIFIERS.sub(_without_locks, typed))


def _without_locks(key: re.Match[bytes]) -> bytes:
    number, parameter, final = key.groups()
    if modifiers := (int(parameter) - 1) & ~_LOCKS:
        return b"\x1b[%s;%d%s" % (number, modifiers + 1, final)
    if final in b"u~":
        return b"\x1b[" + number + final
    return b"\x1b[" + final


def _character(key: re.Match[bytes]) -> bytes:
    character = chr(int(key[1]))
    if character.isprintable() and character != " ":
        return character.encode()
    return key.group()


def key_name(sent: bytes, modes: InputModes) -> str | None:
    """Of a key that came in a protocol which the program has turned on."""
    if not (modes.kitty_flags or modes.modify_other_keys):
        return None
    return _names().get(sent)


@cache
def _names() -> dict[bytes, str]:
    characters = [chr(code) for code in range(ord("!"), ord("~") + 1) if not chr(code).isupper()]
    names: dict[bytes, str] = {}
    held = map("".join, product(("", "ctrl+"), ("", "alt+"), ("", "shift+")))
    for modifiers, key, modes in product(held, (*KEY_NAMES, *characters), _PROTOCOLS):
        with contextlib.suppress(ValueError):  # shift with a symbol depends on the keyboard
            names.setdefault(encode_key(modifiers + key, modes), modifiers + key)
    return names
