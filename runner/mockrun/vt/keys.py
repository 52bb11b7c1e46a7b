"""Key names to the bytes that xterm sends for them, and back."""

import re
from functools import cache

from mockrun.vt.modes import InputModes

# xterm sends one more than the sum of these.
_SHIFT, _ALT, _CTRL = 1, 2, 4
_MODIFIERS = {
    "ctrl": _CTRL,
    "alt": _ALT,
    "shift": _SHIFT,
    "control": _CTRL,
    "meta": _ALT,
    "option": _ALT,
}

_CHARACTER_KEYS = {"enter": "\r", "tab": "\t", "escape": "\x1b", "space": " ", "backspace": "\x7f"}
_CURSOR_KEYS = {"up": "A", "down": "B", "right": "C", "left": "D", "home": "H", "end": "F"}
_LETTERED_KEYS = _CURSOR_KEYS | {"f1": "P", "f2": "Q", "f3": "R", "f4": "S"}
_NUMBERED_KEYS = {"insert": 2, "delete": 3, "pageup": 5, "pagedown": 6}
_NUMBERED_KEYS |= {
    "f5": 15,
    "f6": 17,
    "f7": 18,
    "f8": 19,
    "f9": 20,
    "f10": 21,
    "f11": 23,
    "f12": 24,
}
# As terminfo's xterm-256color has them.
_SHIFTED_FUNCTION_KEYS = {f"f{number + 12}": f"f{number}" for number in range(1, 13)}

KEY_NAMES = (*_CHARACTER_KEYS, *_LETTERED_KEYS, *_NUMBERED_KEYS, *_SHIFTED_FUNCTION_KEYS)

_ALIASES = {
    "return": "enter",
    "esc": "escape",
    "spacebar": "space",
    "del": "delete",
    "ins": "insert",
}
_ALIASES |= {"pgup": "pageup", "pgdn": "pagedown", "pgdown": "pagedown", "plus": "+", "minus": "-"}
_ALIASES |= {
    alias: key
    for key in ("up", "down", "left", "right")
    for alias in (f"arrow{key}", f"{key}arrow")
}

_WITH_CTRL = {chr(code + 0x40).lower(): chr(code) for code in range(0x20)}
_WITH_CTRL |= dict(zip("2345678/-?", "\x00\x1b\x1c\x1d\x1e\x1f\x7f\x1f\x1f\x7f", strict=True))
_WITH_CTRL |= {"space": "\x00", "backspace": "\x08"}
# The zoom keys have no control code; xterm sends them unchanged.
_WITH_CTRL |= {symbol: symbol for symbol in "+="}

_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"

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


def encode_key(name: str, modes: InputModes) -> bytes:
    modifiers, key = _parse(name)
    if key in _SHIFTED_FUNCTION_KEYS:
        modifiers, key = modifiers | _SHIFT, _SHIFTED_FUNCTION_KEYS[key]
    parameter = f";{modifiers + 1}" if modifiers else ""
    if key in _NUMBERED_KEYS:
        return f"\x1b[{_NUMBERED_KEYS[key]}{parameter}~".encode()
    if key in _LETTERED_KEYS:
        if modifiers:
            return f"\x1b[1{parameter}{_LETTERED_KEYS[key]}".encode()
        introducer = "[" if key in _CURSOR_KEYS and not modes.application_cursor else "O"
        return f"\x1b{introducer}{_LETTERED_KEYS[key]}".encode()
    prefix = "\x1b" if modifiers & _ALT else ""
    return (prefix + _character(name, key, modifiers)).encode()


def encode_paste(text: str, modes: InputModes) -> bytes:
    typed = text.replace("\r\n", "\r").replace("\n", "\r")
    if not modes.bracketed_paste:
        return typed.encode()
    if _PASTE_END in typed:
        raise ValueError(
            'The text holds "\\e[201~", which would end the paste early. Send it with "write" instead.'
        )
    return (_PASTE_START + typed + _PASTE_END).encode()


def decode_keys(data: bytes) -> list[tuple[str, str]]:
    """What a person typed, as ("text", "hello"), ("key", "ctrl+c") and ("hex", "1b 5b 49") items."""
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


def _parse(name: str) -> tuple[int, str]:
    """The sum of the modifiers, and one of KEY_NAMES or a single character."""
    key = name.strip() or name
    modifiers = 0
    while (held := re.fullmatch(r"([A-Za-z]+)\s*[+-]\s*(.+)", key)) and held[
        1
    ].lower() in _MODIFIERS:
        modifiers |= _MODIFIERS[held[1].lower()]
        key = held[2]
    if len(key) == 1:
        # "Alt+X" is how menus write alt+x; the capital is alt+shift+x.
        return modifiers, key.lower() if modifiers else key
    key = re.sub(r"(?<=[a-z])[ _-](?=[a-z])", "", key.lower())
    if key == "backtab":
        return modifiers | _SHIFT, "tab"
    if key not in KEY_NAMES and key not in _ALIASES:
        raise ValueError(_unknown_key_message(name))
    return modifiers, _ALIASES.get(key, key)


def _character(name: str, key: str, modifiers: int) -> str:
    if modifiers & _CTRL:
        if modifiers & _SHIFT:
            raise ValueError(
                f'A terminal cannot send "{name}": with ctrl, it has no way to say that shift is held.'
            )
        if key not in _WITH_CTRL:
            raise ValueError(
                f'A terminal cannot send "{name}": it has no code for ctrl with "{key}".'
            )
        return _WITH_CTRL[key]
    if not modifiers & _SHIFT:
        return _CHARACTER_KEYS.get(key, key)
    if key == "tab":
        return "\x1b[Z"
    if key in _CHARACTER_KEYS:
        raise ValueError(
            f'A terminal cannot send "{name}": it sends the same for "{key}" with and without shift.'
        )
    if key.upper() == key:
        raise ValueError(
            f'What "{name}" types depends on the keyboard. Name the character itself, such as "!".'
        )
    return key.upper()


def _unknown_key_message(name: str) -> str:
    from difflib import get_close_matches

    *held, key = re.split(r"\s*[+\s-]\s*(?=.)", name.strip().lower().replace("^", "ctrl+"))
    if {"cmd", "command", "super", "win"}.intersection(held):
        return f'A terminal cannot send "{name}": its only modifiers are ctrl, alt and shift.'
    short_forms = {"c": "ctrl", "m": "alt", "a": "alt", "s": "shift"}
    guesses = [get_close_matches(short_forms.get(word, word), _MODIFIERS, n=1) for word in held]
    guesses.append(
        [key] if len(key) == 1 else get_close_matches(key, [*KEY_NAMES, *_ALIASES], n=1, cutoff=0.7)
    )
    if all(guesses):
        return f'"{name}" is not a key. Did you mean "{"+".join(guess[0] for guess in guesses)}"?'
    return (
        f'"{name}" is not a key. Use one character or a name such as enter, tab, escape, up or f5, '
        'with ctrl+, alt+ or shift+ in front if needed. To type text, use "write".'
    )


@cache
def _names_by_sequence() -> dict[str, str]:
    """Where several names send the same bytes, the first one below wins."""
    characters = [chr(code) for code in range(ord("!"), ord("~") + 1) if not chr(code).isupper()]
    letters = [character for character in characters if character.isalpha()]
    plain = [
        *_CHARACTER_KEYS,
        "shift+tab",
        *(f"ctrl+{key}" for key in ("space", *letters, *"\\]^_")),
    ]
    names = plain + [
        f"alt+{key}" for key in (*plain, *characters, *(f"shift+{letter}" for letter in letters))
    ]
    for prefix in (
        "",
        "shift+",
        "alt+",
        "ctrl+",
        "alt+shift+",
        "ctrl+shift+",
        "ctrl+alt+",
        "ctrl+alt+shift+",
    ):
        names += [prefix + key for key in (*_LETTERED_KEYS, *_NUMBERED_KEYS)]
    return _OTHER_TERMINALS | {
        encode_key(name, InputModes(application_cursor=application)).decode(): name
        for name in reversed(names)
        for application in (False, True)
    }
