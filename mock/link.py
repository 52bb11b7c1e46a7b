"""Asking mockrun's worker how to answer a call or a request.

The rules are checks of the scenario language, so the worker judges them. Because the worker has
recorded a call before it is answered, no later step can miss it.

Each question has a connection of its own, and ends when its sender stops sending. It is the
token, the kind and the content's size, each with a NUL after it, and then the content. The answer
is in `marshal` format.
"""

import _socket  # `socket` would double the start-up time
import marshal

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from typing import Any


def ask(link: str, kind: bytes, *content: bytes) -> "dict[str, Any]":
    """`link` is the worker's port and token, as PORT:TOKEN."""
    port, token = link.split(":")
    head = b"%s\0%s\0%d\0" % (token.encode(), kind, sum(map(len, content)))
    connection = _socket.socket(_socket.AF_INET, _socket.SOCK_STREAM)
    try:
        connection.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
        connection.connect(("127.0.0.1", int(port)))
        for part in (head, *content):
            connection.sendall(part)
        connection.shutdown(_socket.SHUT_WR)
        chunks = []
        while chunk := connection.recv(1 << 16):
            chunks.append(chunk)
    finally:
        connection.close()
    if not chunks:
        raise ConnectionError("mockrun gave no answer")
    answer: dict[str, Any] = marshal.loads(b"".join(chunks))
    return answer
