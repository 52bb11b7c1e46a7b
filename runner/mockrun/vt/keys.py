"""Keys to the bytes that a terminal sends for them, and back."""

import re
from functools import cache
from itertools import product

from mockrun.vt import kitty
from mockrun.vt.key_names import (
    ALT,
    CHARACTER_KEYS,
    CTRL,
    CURSOR_KEYS,
    LETTERED_KEYS,
    NUMBERED_KEYS,
    SHIFT,
    KeyChord,
    parse_key,
)
from mockrun.vt.modes import InputModes

_WITH_CTRL = {chr(code + 0x40).lower(): chr(code) for code in range(0x20)}
_WITH_CTRL |= dict(zip("2345678/-?", "\x00\x1b\x1c\x1d\x1e\x1f\x7f\x1f\x1f\x7f", strict=True))
_WITH_CTRL |= {"space": "\x00", "backspace": "\x08"}
# The zoom keys have no control code; xterm sends them unchanged.
_WITH_CTRL |= {symbol: symbol for symbol in "+="}

_PASTE_START = "\x1b[200~"
_PASTE_END = "\x1b[201~"

# What the Linux console, tmux and rxvt send where xterm differs.
_OTHER_TERMINALS = {"\x1b[1~": "home", "\x1b[4~": "end", "\x1b[7~": "home", "\x1b[8~": "end"}
_CONTROL_OR_INVALID = r"\x00-\x1f\x7f-\x9f\udc80-\udcff"
_INPUT_TOKEN = (
    rf"(?s)(?P<text>[^{_CONTROL_OR_INVALID}]+)"
    r"|\x1b\[M.{3}"
    r"|\x1b\[[ -?]*[@-~]"
    r"|\x1bO[@-~]"
    r"|\x1b[]P_][^\x07\x1b]*(?:\x07|\x1b\\)"
    r"|\x1b[^\x1b]"
    r"|."
)


def check_key(name: str) -> None:
    """Raises ValueError for a key that cannot be sent, whatever the program turns on."""
    encode_key(name, InputModes(kitty_flags=kitty.DISAMBIGUATE))


def encode_key(name: str, modes: InputModes) -> bytes:
    """Raises ValueError for a key that cannot be sent in these modes."""
    key = parse_key(name)
    if key.modifiers & SHIFT and len(key.name) == 1 and key.name.upper() == key.name:
        raise ValueError(
            f'What "{name}" types depends on the keyboard. Name the character itself, such as "!".'
        )
    if modes.kitty_flags & (kitty.DISAMBIGUATE | kitty.ALL_KEYS):
        return kitty.encode_kitty(key, modes.kitty_flags).encode()
    if key.name in NUMBERED_KEYS or key.name in LETTERED_KEYS:
        return _function_key(key, modes).encode()
    classic = _classic(key)
    if modes.modify_other_keys and (classic is None or _is_modified(key, modes.modify_other_keys)):
        return _other_key(key).encode()
    if classic is None:
        raise ValueError(
            f'A terminal cannot send "{name}" to this program, which has turned on neither the '
            "kitty keyboard protocol nor modifyOtherKeys."
        )
    return classic.encode()


def encode_paste(text: str, modes: InputModes) -> bytes:
    typed = text.replace("\r\n", "\r").replace("\n", "\r")
    if not modes.bracketed_paste:
        return typed.encode()
    if _PASTE_END in typed:
        raise ValueError(
            'The text holds "\\e[201~", which would end the paste early. '
            'Send it with "write" instead.'
        )
    return (_PASTE_START + typed + _PASTE_END).encode()


def decode_keys(data: bytes) -> list[tuple[str, str]]:
    """What a person typed, as ("text", "hello"), ("key", "ctrl+c") and ("hex", "1b 5b 49")."""
    items = []
    for token in re.finditer(_INPUT_TOKEN, data.decode(errors="surrogateescape")):
        sent = token.group()
        if token["text"]:
            items.append(("text", sent))
        elif sent in _names_by_sequence():
            items.append(("key", _names_by_sequence()[sent]))
        else:
            items.append(("hex", sent.encode(errors="surrogateescape").hex(" ")))
    return items


def _function_key(key: KeyChord, modes: InputModes) -> str:
    parameter = f";{key.modifiers + 1}" if key.modifiers else ""
    if key.name in NUMBERED_KEYS:
        return f"\x1b[{NUMBERED_KEYS[key.name]}{parameter}~"
    letter = LETTERED_KEYS[key.name]
    if key.modifiers:
        return f"\x1b[1{parameter}{letter}"
    if key.name in CURSOR_KEYS and not modes.application_cursor:
        return f"\x1b[{letter}"
    return f"\x1bO{letter}"


def _classic(key: KeyChord) -> str | None:
    """What xterm sends by default, or None if it has no code for this combination."""
    held = key.modifiers & ~ALT
    if not held:
        sent = key.character
    elif held == CTRL and key.name in _WITH_CTRL:
        sent = _WITH_CTRL[key.name]
    elif held == SHIFT and key.name == "tab":
        sent = "\x1b[Z"
    elif held == SHIFT and key.name not in CHARACTER_KEYS:
        sent = key.name.upper()
    else:
        return None
    return "\x1b" + sent if key.modifiers & ALT else sent


def _is_modified(key: KeyChord, level: int) -> bool:
    """Whether modifyOtherKeys replaces the classic code of this key."""
    return level == 2 and bool(key.modifiers & (CTRL | ALT))


def _other_key(key: KeyChord) -> str:
    character = key.character.upper() if key.modifiers & SHIFT else key.character
    return f"\x1b[27;{key.modifiers + 1};{ord(character[0])}~"


@cache
def _names_by_sequence() -> dict[str, str]:
    """Where several names send the same bytes, the first one below wins."""
    characters = [chr(code) for code in range(ord("!"), ord("~") + 1) if not chr(code).isupper()]
    letters = [character for character in characters if character.isalpha()]
    names = [*CHARACTER_KEYS, "shift+tab"]
    names += [f"ctrl+{key}" for key in ("space", *letters, *"\\]^_")]
    names += [f"alt+{key}" for key in (*names, *characters)]
    names += [f"alt+shift+{letter}" for letter in letters]
    for ctrl, alt, shift in product(("", "ctrl+"), ("", "alt+"), ("", "shift+")):
        names += [ctrl + alt + shift + key for key in (*LETTERED_KEYS, *NUMBERED_KEYS)]

    by_sequence = dict(_OTHER_TERMINALS)
    for name in names:
        for modes in (InputModes(), InputModes(application_cursor=True)):
            by_sequence.setdefault(encode_key(name, modes).decode(), name)
    return by_sequence
