"""Where escape sequences begin and end. The screen and the text view share this one grammar.

It follows the DEC parser's states: CAN and SUB abort a sequence, ESC starts the next one, and other
control bytes inside a sequence act without ending it. C1 controls are not recognised, as in any
UTF-8 terminal. Nothing here depends on how the output was split into reads.
"""

import re

LONGEST_STRING = 1 << 20  # a longer OSC is skipped; an OSC 52 of this size holds 768 KiB
LONGEST_CONTROL = 4096  # a longer CSI or escape sequence is skipped

_INLINE = rb"\x00-\x17\x19\x1c-\x1f\x7f"
_STRING_BODY = rb"[^\x18\x1a\x1b]*+"
_OSC_BODY = rb"[^\x07\x18\x1a\x1b]*+"

# Exactly one of `csi`, `osc`, `string` and `escape` takes part. Without its final byte, a sequence
# was aborted.
SEQUENCE = re.compile(
    rb"\x1b(?:"
    rb"\[(?P<csi>[" + _INLINE + rb" -?]*+)(?P<csi_final>[@-~])?"
    rb"|\](?P<osc>" + _OSC_BODY + rb")(?P<osc_end>\x07|\x1b\\)?"
    rb"|(?P<string>[PX^_]" + _STRING_BODY + rb")(?P<string_end>\x1b\\)?"
    rb"|(?P<escape>[" + _INLINE + rb" -/]*+)(?P<escape_final>[0-~])?"
    rb")"
)
# In input: what any key sends that is no character.
KEY = re.compile(rb"(?:\x1bO.|" + SEQUENCE.pattern + rb"|[\x00-\x1f\x7f])")
_ENDINGS = ("csi_final", "osc_end", "string_end", "escape_final")
PARTIAL_CHARACTER = re.compile(
    rb"(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})\Z"
)


def split_complete(data: bytes) -> tuple[bytes, bytes]:
    """Cut off an unfinished sequence or character, to be put in front of the next read."""
    start = data.rfind(b"\x1b")
    if start == len(data) - 1 and start > 0:
        # A last ESC may be the first half of the terminator of a string.
        before = data.rfind(b"\x1b", 0, start)
        opened = SEQUENCE.match(data, before) if before >= 0 else None
        if opened and opened.end() == start and opened.lastgroup in ("osc", "string"):
            return data[:before], _bounded(data[before:start]) + b"\x1b"
    last = SEQUENCE.match(data, start) if start >= 0 else None
    if last and last.end() == len(data) and last.lastgroup not in _ENDINGS:
        return data[:start], _bounded(data[start:])
    if data[-1:] >= b"\x80" and (partial := PARTIAL_CHARACTER.search(data, max(0, len(data) - 3))):
        return data[: partial.start()], partial.group()
    return data, b""


def _bounded(unfinished: bytes) -> bytes:
    """Swap an overlong sequence for a short one that ends the same way and means nothing."""
    kind = unfinished[1:2]
    if kind in (b"]", b"P", b"X", b"^", b"_"):
        if len(unfinished) > LONGEST_STRING + 2:
            return b"\x1b]-" if kind == b"]" else b"\x1bX"
    elif len(unfinished) > LONGEST_CONTROL + 2:
        return b"\x1b[///" if kind == b"[" else b"\x1b///"
    return unfinished
