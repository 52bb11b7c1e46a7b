"""The names of keys as people write them, such as "Ctrl+Page Down"."""

import re
from typing import NamedTuple

# Every encoding sends one more than the sum of these.
SHIFT = 1
ALT = 2
CTRL = 4
_MODIFIERS = {
    "ctrl": CTRL,
    "alt": ALT,
    "shift": SHIFT,
    "control": CTRL,
    "meta": ALT,
    "option": ALT,
}

CHARACTER_KEYS = {"enter": "\r", "tab": "\t", "escape": "\x1b", "space": " ", "backspace": "\x7f"}
CURSOR_KEYS = {"up": "A", "down": "B", "right": "C", "left": "D", "home": "H", "end": "F"}
LETTERED_KEYS = CURSOR_KEYS | {"f1": "P", "f2": "Q", "f3": "R", "f4": "S"}
NUMBERED_KEYS = {"insert": 2, "delete": 3, "pageup": 5, "pagedown": 6}
NUMBERED_KEYS |= {"f5": 15, "f6": 17, "f7": 18, "f8": 19, "f9": 20, "f10": 21, "f11": 23, "f12": 24}
# As terminfo's xterm-256color has them.
_SHIFTED_FUNCTION_KEYS = {f"f{number + 12}": f"f{number}" for number in range(1, 13)}

KEY_NAMES = (*CHARACTER_KEYS, *LETTERED_KEYS, *NUMBERED_KEYS, *_SHIFTED_FUNCTION_KEYS)

_ALIASES = {
    "return": "enter",
    "esc": "escape",
    "spacebar": "space",
    "del": "delete",
    "ins": "insert",
    "pgup": "pageup",
    "pgdn": "pagedown",
    "pgdown": "pagedown",
    "plus": "+",
    "minus": "-",
}
_ALIASES |= {f"arrow{key}": key for key in ("up", "down", "left", "right")}
_ALIASES |= {f"{key}arrow": key for key in ("up", "down", "left", "right")}


class KeyChord(NamedTuple):
    name: str  # one of KEY_NAMES up to f12, or a single character
    modifiers: int = 0

    @property
    def character(self) -> str:
        """What the key types with no modifier. Not for the lettered and numbered keys."""
        return CHARACTER_KEYS.get(self.name, self.name)


def parse_key(written: str) -> KeyChord:
    name = written.strip() or written
    modifiers = 0
    while held := re.fullmatch(r"([A-Za-z]+)\s*[+-]\s*(.+)", name):
        if held[1].lower() not in _MODIFIERS:
            break
        modifiers |= _MODIFIERS[held[1].lower()]
        name = held[2]
    if len(name) == 1:
        # "Alt+X" is how menus write alt+x; the capital is alt+shift+x.
        return KeyChord(name.lower() if modifiers else name, modifiers)
    name = re.sub(r"(?<=[a-z])[ _-](?=[a-z])", "", name.lower())
    if name == "backtab":
        return KeyChord("tab", modifiers | SHIFT)
    if name in _SHIFTED_FUNCTION_KEYS:
        return KeyChord(_SHIFTED_FUNCTION_KEYS[name], modifiers | SHIFT)
    if name not in KEY_NAMES and name not in _ALIASES:
        raise ValueError(_unknown_key_message(written))
    return KeyChord(_ALIASES.get(name, name), modifiers)


def _unknown_key_message(written: str) -> str:
    from difflib import get_close_matches

    *held, name = re.split(r"\s*[+\s-]\s*(?=.)", written.strip().lower().replace("^", "ctrl+"))
    if {"cmd", "command", "super", "win"}.intersection(held):
        return f'A terminal cannot send "{written}": its only modifiers are ctrl, alt and shift.'
    short_forms = {"c": "ctrl", "m": "alt", "a": "alt", "s": "shift"}
    guesses = [get_close_matches(short_forms.get(word, word), _MODIFIERS, n=1) for word in held]
    if len(name) == 1:
        guesses.append([name])
    else:
        guesses.append(get_close_matches(name, [*KEY_NAMES, *_ALIASES], n=1, cutoff=0.7))
    if all(guesses):
        meant = "+".join(guess[0] for guess in guesses)
        return f'"{written}" is not a key. Did you mean "{meant}"?'
    return (
        f'"{written}" is not a key. Use one character or a name such as enter, tab, escape, up or '
        "f5, with ctrl+, alt+ or shift+ in front if needed."
    )
