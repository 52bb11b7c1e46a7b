"""A check that does not hold, and the words for it.

Text is masked before it is cut or compared, since a part of a secret would not be recognised.
"""

import re
from collections.abc import Callable

from mockrun.model.problem import StepFailed
from mockrun.model.quoting import in_quotes, visible
from mockrun.text.matcher import Matcher

_CURLY_QUOTES = "“”‘’„«»"
_LOOKS_LIKE_REGEX = r"\.[*+]|\\[dsw]|^\^|\(\?P<"
_LOOK_ALIKES = {
    **dict.fromkeys("‘’ʼ′´", "'"),
    **dict.fromkeys("“”„″", '"'),
    **dict.fromkeys("‐‑‒–—−", "-"),
    **dict.fromkeys("\u200b\u200c\u200d\u2060\ufeff\xad", ""),
    **dict.fromkeys("\xa0\u2007\u2009\u202f", " "),
    "…": "...",
}


class Miss(Exception):
    """A check may miss many times while it waits, so the words are worked out only on demand."""

    def __init__(self, explain: Callable[[], StepFailed]) -> None:
        self.explain = explain

    @classmethod
    def saying(cls, message: str, hint: str = "") -> "Miss":
        return cls(lambda: StepFailed(sentence(message), hint))


class Unreadable(Miss):
    """The subject is not there, or cannot be parsed. `not` does not turn that into a pass."""


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def plural(count: int, thing: str) -> str:
    return f"{count:,} {thing}" + ("" if count == 1 else "s")


def listed(names: list[str], most: int = 8) -> str:
    shown = ", ".join(map(visible, names[:most]))
    return shown + (f", and {len(names) - most:,} more" if names[most:] else "")


def look_alike(text: str) -> str | None:
    """The first character that is easily taken for another, or that cannot be seen."""
    return next((each for each in text if each in _LOOK_ALIKES), None)


def character_name(character: str) -> str:
    import unicodedata

    name = unicodedata.name(character, "character").lower()
    return f"{visible(character)} ({name}, U+{ord(character):04X})"


def _as_typed(text: str) -> str:
    return text.translate(str.maketrans(_LOOK_ALIKES))


def spelling_hint(matcher: Matcher, text: str) -> str:
    """A likely slip in the matcher itself, given the text in which it was not found."""
    wanted = matcher.text
    if matcher.kind == "hex" or not wanted:
        return ""
    if wanted[0] in _CURLY_QUOTES and wanted[0] not in text:
        return (
            "The curly quotes count as part of the text. "
            'Use straight quotes (") around it, or none.'
        )
    if matcher.kind == "regex":
        return _regex_hint(wanted, text)
    if re.search(r"\\[nrte]", wanted) and not re.search(r'"|\\[^nrte]|\\$', wanted):
        return f'A backslash escape only works inside double quotes. Write it as:  "{wanted}"'
    if wanted not in text and _as_typed(wanted) in _as_typed(text):
        return _look_alike_hint(wanted, text)
    if matcher.kind == "equals":
        return _equals_hint(wanted, text)
    if wanted not in text and wanted.lower() in text.lower():
        return 'Capital and small letters must match, unless you add "ignore_case: true".'
    if wanted.strip() and wanted not in text and " ".join(wanted.split()) in " ".join(text.split()):
        return "The spaces and line breaks must match."
    return _pattern_hint(matcher, text)


def _regex_hint(wanted: str, text: str) -> str:
    if re.search(r"\\(r|x1[bB]|033)(?![?*])", wanted):
        return (
            "A regex sees no escape sequence and no CR. "
            'Write \\n for a line ending, or use "bytes".'
        )
    if wanted in text:
        return 'The output holds these very characters. Use "text" in place of "regex".'
    return ""


def _look_alike_hint(wanted: str, text: str) -> str:
    for character in wanted:
        if character in _LOOK_ALIKES and character not in text:
            typed = in_quotes(_as_typed(wanted))
            return f"The scenario has {character_name(character)}. Write it as:  {typed}"
    printed = look_alike(text)
    if printed is None:
        return ""
    return f"The program prints {character_name(printed)}, which only looks like what you typed."


def _equals_hint(wanted: str, text: str) -> str:
    if wanted + "\n" == text:
        return 'The whole must be equal, with its last newline ("\\n").'
    if wanted == text + "\n":
        return "It has no newline at its end. In YAML, |- in place of | leaves that newline out."
    return ""


def _pattern_hint(matcher: Matcher, text: str) -> str:
    written = in_quotes(matcher.text, prefer="'")
    if re.search(_LOOKS_LIKE_REGEX, matcher.text):
        try:
            re.compile(matcher.text)
        except (re.error, OverflowError, RecursionError):
            return ""
        return f"Plain text is taken literally. For a pattern, write:  {{regex: {written}}}"
    pieces = matcher.text.split("*")
    has_a_star = matcher.kind == "text" and len(pieces) > 1 and any(pieces)
    if has_a_star and all(piece in text for piece in pieces):
        return f"In plain text a * is only a *. For any text there, write:  {{like: {written}}}"
    return ""
