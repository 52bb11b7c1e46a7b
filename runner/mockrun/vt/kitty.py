"""Keys in kitty's keyboard protocol: https://sw.kovidgoyal.net/kitty/keyboard-protocol/"""

from mockrun.vt.key_names import LETTERED_KEYS, NUMBERED_KEYS, SHIFT, KeyChord

# The flags that a program can ask for.
DISAMBIGUATE = 1
EVENT_TYPES = 2
ALTERNATE_KEYS = 4
ALL_KEYS = 8
ASSOCIATED_TEXT = 16

# These stay as they are and have no release, so that a person can still type "reset" after a crash.
_LEGACY_KEYS = ("enter", "tab", "backspace")
# F3 cannot be "CSI R", which is a cursor report.
_NUMBERED_KEYS = NUMBERED_KEYS | {"f3": 13}


def encode_kitty(key: KeyChord, flags: int) -> str:
    """The press, and the release if the program asked for it."""
    if len(key.name) == 1 and key.name != key.name.lower():
        key = KeyChord(key.name.lower(), SHIFT)
    if key.name in _LEGACY_KEYS and not flags & ALL_KEYS:
        return _sequence(key, flags) if key.modifiers else key.character
    text = _typed_text(key)
    if text and not flags & ALL_KEYS and key != KeyChord("space", SHIFT):
        press = text
    elif text and flags & ASSOCIATED_TEXT:
        press = _sequence(key, flags, text=text)
    else:
        press = _sequence(key, flags)
    if flags & EVENT_TYPES:
        return press + _sequence(key, flags, released=True)
    return press


def _typed_text(key: KeyChord) -> str:
    if key.modifiers & ~SHIFT or not (len(key.name) == 1 or key.name == "space"):
        return ""
    return key.character.upper() if key.modifiers else key.character


def _sequence(key: KeyChord, flags: int, text: str = "", released: bool = False) -> str:
    modifiers = ""
    if released:
        modifiers = f"{key.modifiers + 1}:3"
    elif key.modifiers:
        modifiers = str(key.modifiers + 1)

    if key.name in _NUMBERED_KEYS:
        return _csi([str(_NUMBERED_KEYS[key.name]), modifiers], "~")
    if key.name in LETTERED_KEYS:
        return _csi(["1" if modifiers else "", modifiers], LETTERED_KEYS[key.name])
    code = str(ord(key.character[0]))
    capital = key.character.upper()
    if flags & ALTERNATE_KEYS and key.modifiers & SHIFT and capital != key.character:
        code += f":{ord(capital[0])}"
    return _csi([code, modifiers, ":".join(str(ord(each)) for each in text)], "u")


def _csi(fields: list[str], final: str) -> str:
    return "\x1b[" + ";".join(fields).rstrip(";") + final
