"""The name that a DNS query asks for. See RFC 1035, section 4.1."""

import struct

PORT = 53
PORTS = (PORT, 5353, 5355)  # multicast DNS and LLMNR ask in the same form
LONGEST_QUESTION = 12 + 255  # the header and the name

_HEADER = struct.Struct("!2xHH6x")  # the flags, and the number of questions
_IS_ANSWER = 0x8000
_LONGEST_LABEL = 63


def asked_name(packet: bytes) -> str:
    """Empty if the packet is no query."""
    if len(packet) <= _HEADER.size:
        return ""
    flags, questions = _HEADER.unpack_from(packet)
    if flags & _IS_ANSWER or not questions:
        return ""
    labels = []
    rest = packet[_HEADER.size :]
    while rest and 0 < rest[0] <= _LONGEST_LABEL:
        end = 1 + rest[0]
        labels.append(rest[1:end].decode(errors="replace"))
        rest = rest[end:]
    return ".".join(labels) if rest.startswith(b"\0") else ""
