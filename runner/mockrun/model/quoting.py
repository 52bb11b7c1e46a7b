"""Spelling a text for a message, and a value or a step for a scenario: the one writer of YAML."""

import re
from collections.abc import Iterable
from typing import Any

FORBIDDEN_IN_XML = "[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"
# A Windows path in double quotes, as in "C:\new".
# A: and Q: are more often labels than drives, and \n, \r and \t more often meant than the rest.
DRIVE_AND_ESCAPE = r"(?<![\w\\])(?:[C-PR-Zcd]:(\\[nrte])[a-z]{2}|[A-Za-z]:(\\[abfvLNP_0])\w)"
# Without quotes, the loader could take these for a slip: curly quotes, or a key such as <Enter>.
_SAFER_IN_QUOTES = r"^[“”„‘‚]|(?<!\$)[<{\[][\w+-]+[>}\]]$"
_WIDEST_LINE = 96
_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t", "\x1b": "\\e", "\x07": "\\a"}


class Quoted(str):
    """A text that a scenario has in quotes, also where YAML would need none."""


def visible(text: str) -> str:
    """Control and invisible characters, spelt as YAML's escapes."""
    if text.isprintable():
        return text
    return "".join(map(_visible_character, text))


def _visible_character(character: str) -> str:
    if character.isprintable():
        return character
    return _ESCAPES.get(character) or ascii(character)[1:-1]


def quoted(text: str) -> str:
    """For a message."""
    return f'"{visible(text)}"'


def in_quotes(text: str, prefer: str = '"') -> str:
    """For a scenario: YAML reads it back as this very text."""
    needs_escapes = bool(re.search(r'["\\]', text))
    if text.isprintable() and (needs_escapes or prefer == "'"):
        return "'" + text.replace("'", "''") + "'"
    written = with_escapes(text)
    return re.sub(DRIVE_AND_ESCAPE, lambda found: found.group().replace(":", r"\x3a"), written)


def with_escapes(text: str, characters: Iterable[str] = "") -> str:
    """In double quotes. These characters become escapes, which shows that they are meant."""
    escapes = {ord(each): f"\\u{ord(each):04x}" for each in characters}
    return quoted(text.translate({ord("\\"): r"\\", ord('"'): r"\""} | escapes))


def as_yaml(value: Any, in_flow: bool = False) -> str:
    """On one line, as a person would type it. `in_flow`: it stands inside { } or [ ]."""
    if isinstance(value, dict):
        pairs = (f"{as_yaml(key, True)}: {as_yaml(item, True)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(as_yaml(item, True) for item in value) + "]"
    if isinstance(value, Quoted) or (isinstance(value, str) and not value.isprintable()):
        return in_quotes(value)
    if isinstance(value, str) and in_flow and re.search(r"[,\[\]{}?:]", value):
        return in_quotes(value, prefer="'")
    if isinstance(value, str) and re.search(_SAFER_IN_QUOTES, value):
        return in_quotes(value, prefer="'")
    if isinstance(value, float):
        value = float(value)  # the dumper knows no subclass
    import yaml  # a worker needs it only for a trace or a hint

    return yaml.safe_dump(value, width=1 << 30, allow_unicode=True).removesuffix("...\n").strip()


def step_as_yaml(name: str, value: Any) -> str:
    return f"- {name}" if value is None else f"- {name}: {as_yaml(value)}"


def step_lines(name: str, value: Any) -> list[str]:
    """A text of several lines stands as a block, so that it looks as the program printed it."""
    if _is_block(value):
        return _field_lines(f"- {name}", value, indent="    ")
    line = step_as_yaml(name, value)
    if isinstance(value, dict) and (len(line) > _WIDEST_LINE or _holds_a_block(value)):
        return _mapping_lines(f"- {name}", value, indent="    ")
    if isinstance(value, list) and len(line) > _WIDEST_LINE:
        return [f"- {name}:", *(f"    - {as_yaml(item)}" for item in value)]
    return [line]


def _mapping_lines(key: str, value: dict[str, Any], indent: str) -> list[str]:
    lines = [f"{key}:"]
    for name, item in value.items():
        lines += _field_lines(indent + name, item, indent + "  ")
    return lines


def _holds_a_block(value: Any) -> bool:
    return any(map(_holds_a_block, value.values())) if isinstance(value, dict) else _is_block(value)


def _field_lines(key: str, value: Any, indent: str) -> list[str]:
    if isinstance(value, dict) and _holds_a_block(value):
        return _mapping_lines(key, value, indent)
    if _is_block(value):
        # YAML takes the first line's indentation for the block's own, unless it is told.
        header = "|2" if value.lstrip("\n")[0].isspace() else "|"
        lines = [(indent + line).rstrip(" ") for line in value.removesuffix("\n").split("\n")]
        return [f"{key}: {header}", *lines]
    if isinstance(value, list) and len(as_yaml(value)) + len(key) > _WIDEST_LINE:
        return [f"{key}:", *(f"{indent}- {as_yaml(item)}" for item in value)]
    return [f"{key}: {as_yaml(value)}"]


def _is_block(value: Any) -> bool:
    """An editor would remove blanks at the ends of a block's lines, so such a text is quoted."""
    if not isinstance(value, str) or value.count("\n") < 2:
        return False
    has_one_last_newline = value.endswith("\n") and not value.endswith("\n\n")
    is_printable = re.sub(r"[\n\t]", "", value).isprintable()
    return has_one_last_newline and is_printable and not re.search(r"[ \t]\n", value)
