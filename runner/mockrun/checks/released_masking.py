"""Secrets as they stand in the snapshots that version 0.1 stored, which must still pass.

It knew fewer forms of a secret, and also hid a piece of one at the start or the end of a text.
"""

import re
from collections.abc import Iterator

from mockrun.model.quoting import visible
from mockrun.text.escapes import JSON, Escapes, Reading, Span
from mockrun.text.masking import Masker
from mockrun.text.secret_search import SHORTEST_AT_AN_EDGE, SHORTEST_PART, at_the_edges, occurrences

_NEWLINES = Escapes("\n", lambda _: "")


class ReleasedMasker(Masker):
    def _in_an_excerpt(self, text: str) -> Iterator[Span]:
        """A longer piece is not taken for the secret, or a secret that is cut short would pass."""
        spellings = {spelling for line in self._lines() for spelling in _spellings(line)}
        joined = Reading(text, _NEWLINES)
        return map(joined.origin, _spans(joined.text, spellings, SHORTEST_PART))

    def _on_a_screen(self, shown: str) -> Iterator[Span]:
        secrets = {line.replace(" ", "").replace("\t", "") for line in self._lines()}
        return _spans(shown, secrets, len(shown) + 1)


def _spellings(secret: str) -> list[str]:
    return [
        secret,
        visible(secret),
        re.escape(secret),
        repr(secret)[1:-1],
        secret.replace("'", "''"),
        secret.encode(errors="replace").hex(" ") if len(secret) > 1 else secret,
    ]


def _spans(text: str, secrets: set[str], piece_limit: int, levels: int = 2) -> Iterator[Span]:
    for secret in secrets:
        yield from occurrences(text, secret)
        sizes = range(SHORTEST_AT_AN_EDGE, min(len(secret), piece_limit))
        yield from at_the_edges(text, secret, (True, True), sizes)
    if levels and "\\" in text:
        plain = Reading(text, JSON)
        yield from map(plain.origin, _spans(plain.text, secrets, piece_limit, levels - 1))
