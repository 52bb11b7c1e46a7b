"""The text of a file that a person saved: a scenario, a snapshot or a table."""

import json
import re


def decode(data: bytes, errors: str = "strict") -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""
    return data.decode(json.detect_encoding(data), errors)


def lines_as_saved(text: str) -> list[str]:
    """Each with its own ending. `str.splitlines` would also split at a form feed."""
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)
