"""Spelling a text so that a person can read it in a message, or paste it into a scenario."""

import re
from typing import Any

FORBIDDEN_IN_XML = "[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"
# A Windows path in double quotes, as in "C:\new".
# A: and Q: are more often labels than drives, and \n, \r and \t more often meant than the rest.
DRIVE_AND_ESCAPE = re.compile(
    r"(?<![\w\\])(?:[C-PR-Zcd]:(\\[nrte])[a-z]{2}|[A-Za-z]:(\\[abfvLNP_0])\w)"
)
# Without quotes, the loader could take these for a slip: curly quotes, or a key such as <Enter>.
_SAFER_IN_QUOTES = re.compile(r"^[“”„‘‚]|(?<!\$)[<{\[][\w+-]+[>}\]]$")
_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t", "\x1b": "\\e", "\x07": "\\a"}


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
    written = quoted(text.replace("\\", "\\\\").replace('"', '\\"'))
    return DRIVE_AND_ESCAPE.sub(lambda found: found.group().replace(":", r"\x3a"), written)


def as_yaml(value: Any, in_flow: bool = False) -> str:
    """On one line, as a person would type it. `in_flow`: it stands inside { } or [ ]."""
    if isinstance(value, dict):
        pairs = (f"{as_yaml(key, True)}: {as_yaml(item, True)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(as_yaml(item, True) for item in value) + "]"
    if isinstance(value, str) and not value.isprintable():
        return in_quotes(value)
    if isinstance(value, str) and in_flow and re.search(r"[,\[\]{}?:]", value):
        return in_quotes(value, prefer="'")
    if isinstance(value, str) and _SAFER_IN_QUOTES.search(value):
        return in_quotes(value, prefer="'")
    import yaml  # a worker needs it only for a trace or a hint

    return yaml.safe_dump(value, width=1 << 30, allow_unicode=True).removesuffix("...\n").strip()


def step_as_yaml(name: str, value: Any) -> str:
    return f"- {name}" if value is None else f"- {name}: {as_yaml(value)}"
