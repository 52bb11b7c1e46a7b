"""The text of a file that a person saved: a scenario, a snapshot or a table."""

import json


def decode(data: bytes, errors: str = "strict") -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""
    return data.decode(json.detect_encoding(data), errors)
