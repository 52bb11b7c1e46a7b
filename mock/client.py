"""The HTTP client of the `request` step. It is a program, so that it is isolated like one.

It stays for the whole scenario. A connection to its port tells it to ask the worker for a request.
It reports the answer's head as soon as that has come, and then the body or an error.
"""

import contextlib
import http.client
import json
import os
import socket
import ssl
from collections.abc import Callable
from typing import Any

from .link import ask
from .server import LARGEST_BODY, listen, serve_on


class TooLarge(Exception):
    pass


# The first that fits names an error. The worker has the words.
_ERRORS: dict[type[Exception], str] = {
    TooLarge: "too large",
    ssl.SSLCertVerificationError: "certificate",
    ssl.SSLEOFError: "closed",
    ssl.SSLError: "tls",
    ConnectionRefusedError: "unreachable",
    ConnectionError: "closed",
    http.client.IncompleteRead: "closed",
    OSError: "unreachable",
    http.client.HTTPException: "not http",
    ValueError: "not http",
}


def _fetch(_: socket.socket, link: str) -> None:
    order = ask(link, b"order")
    if not order:
        return

    def report(news: str, *facts: object, body: bytes = b"") -> None:
        ask(link, b"news", json.dumps([order["number"], news, facts]).encode() + b"\n", body)

    try:
        with contextlib.closing(_connection(order)) as connection:
            body = _exchange(connection, order, report)
    except tuple(_ERRORS) as error:
        kind = next(name for each, name in _ERRORS.items() if isinstance(error, each))
        report("error", kind, getattr(error, "verify_message", None) or str(error))
    else:
        report("body", body=body)


def _connection(order: dict[str, Any]) -> http.client.HTTPConnection:
    address = ("127.0.0.1", order["proxy"]) if order["proxy"] else (order["host"], order["port"])
    connection = http.client.HTTPConnection(*address)
    if order["is_secure"]:
        context = ssl.create_default_context(cafile=order["authorities"])
        connection = http.client.HTTPSConnection(*address, context=context)
    if order["proxy"]:
        connection.set_tunnel(order["host"], order["port"])
    return connection


def _exchange(
    connection: http.client.HTTPConnection, order: dict[str, Any], report: Callable[..., None]
) -> bytes:
    connection.connect()
    # A server may answer, and close, before it has read all of the body.
    with contextlib.suppress(BrokenPipeError, ConnectionResetError):
        _send(connection, order)
    response = connection.getresponse()
    report("head", response.status, response.getheaders())
    if (response.length or 0) > LARGEST_BODY:
        raise TooLarge
    body = response.read(LARGEST_BODY + 1)
    if len(body) > LARGEST_BODY:
        raise TooLarge
    if response.length:
        raise http.client.IncompleteRead(body, response.length)
    return body


def _send(connection: http.client.HTTPConnection, order: dict[str, Any]) -> None:
    headers = {name: text.encode(errors="surrogateescape") for name, text in order["headers"]}
    names = {name.lower() for name in headers}
    with contextlib.ExitStack() as files:
        body = order["body"]
        if order["file"]:
            body = files.enter_context(open(order["file"], "rb"))
            if names.isdisjoint(("content-length", "transfer-encoding")):
                headers["Content-Length"] = b"%d" % os.fstat(body.fileno()).st_size
        is_chunked = "transfer-encoding" in names
        connection.request(
            order["method"], order["target"], body, headers, encode_chunked=is_chunked
        )


def main() -> None:
    serve_on(listen(0), _fetch)
