"""The HTTP server of the `serve` step. It reads each request whole, and asks how to answer it.

RFC 9112 describes the messages: section 6 says where a body ends, and 7.1 how it is chunked.
"""

import contextlib
import errno
import json
import os
import re
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from http.server import BaseHTTPRequestHandler
from typing import Any

from .link import ask

LINK_VARIABLE = "MOCKRUN_LINK"
LARGEST_BODY = 16 << 20
ABSOLUTE_FORM = re.compile(r"(?i)https?://(?P<authority>[^/?]*)(?P<rest>.*)")
_LONGEST_LINE = 65536
_TLS_HANDSHAKE = b"\x16"
_WITHOUT_BODY = (204, 304)

Headers = list[tuple[str, str]]
Handle = Callable[[socket.socket, str], object]  # gets a connection, and the link to the worker


class Dropped(ConnectionError):
    """The answer says to close the connection here."""


class BadRequest(Exception):
    def __init__(self, status: int, reason: str) -> None:
        self.status = status
        self.reason = reason


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, connection: socket.socket, link: str, host: str = "") -> None:
        self._link = link
        self._server: str | int = host or connection.getsockname()[1]
        super().__init__(connection, ("", 0), None)  # type: ignore[arg-type]

    def __getattr__(self, name: str) -> Any:
        """The base class looks for a method such as `do_GET`, and any HTTP method will do."""
        if name.startswith("do_"):
            return self._handle_request
        raise AttributeError(name)

    def handle(self) -> None:
        if self._begins_with_tls():
            self._report("it began with https, and this server speaks only http")
        else:
            super().handle()

    def parse_request(self) -> bool:
        if self.raw_requestline in (b"\r\n", b"\n"):  # some clients send one after a body
            self.close_connection = False
            return False
        return super().parse_request()

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        """The base class also calls this, for a request line or headers that it cannot read."""
        self._report(message or self.responses[code][0])
        super().send_error(code)

    def log_message(self, format: str, *args: Any) -> None:
        """The worker keeps the record."""

    def _begins_with_tls(self) -> bool:
        return bool(self.connection.recv(1, socket.MSG_PEEK) == _TLS_HANDSHAKE)

    def _ask(self, kind: bytes, *facts: object) -> dict[str, Any]:
        return ask(self._link, kind, json.dumps(facts).encode())

    def _report(self, fault: str) -> None:
        self._ask(b"bad request", self._server, fault)

    def _handle_request(self) -> None:
        try:
            self._dispatch(self.requestline.split()[1])  # `path` has lost a doubled slash
        except BadRequest as bad:
            self.send_error(bad.status, f"{self.requestline}: {bad.reason}")

    def _dispatch(self, target: str) -> None:
        if absolute := ABSOLUTE_FORM.fullmatch(target):
            target = origin_form(absolute)
        if not target.startswith("/") and target != "*":
            raise BadRequest(400, "its target is no path")
        self._answer(target)

    def _answer(self, target: str) -> None:
        body = self._read_body()
        head = json.dumps([self._server, self.command, target, self.headers.items()])
        answer = ask(self._link, b"request", head.encode() + b"\n", body)
        time.sleep(answer["delay"])
        if answer["drops"] and answer["stream"] is None:
            raise Dropped
        if answer["stream"] is not None:
            self._send(answer, _timed(answer["stream"], answer["drops"]), None)
        elif answer["file"] is None:
            self._send(answer, [answer["body"]], len(answer["body"]))
        else:
            with open(answer["file"], "rb") as file:
                blocks = iter(lambda: file.read(1 << 16), b"")
                self._send(answer, blocks, os.fstat(file.fileno()).st_size)

    def _send(self, answer: dict[str, Any], pieces: Iterable[bytes], length: int | None) -> None:
        headers = list(answer["headers"])
        has_body = answer["status"] not in _WITHOUT_BODY
        if self.request_version < "HTTP/1.1":  # it knows no chunks
            headers = [each for each in headers if each[0].lower() != "transfer-encoding"]
            self.close_connection = True
        if has_body and not _values(headers, "content-length", "transfer-encoding"):
            if length is not None:
                headers.append(("Content-Length", str(length)))
            elif self.request_version >= "HTTP/1.1":
                headers.append(("Transfer-Encoding", "chunked"))
        is_chunked = _values(headers, "transfer-encoding")[-1:] == ["chunked"]
        framing = _values(headers, "content-length", "transfer-encoding")
        # A scenario may mean its own framing to be wrong. Then only closing ends the body.
        if has_body and framing not in (["chunked"], [str(length)]):
            self.close_connection = True
        self._send_head(answer["status"], headers)
        if not has_body or self.command == "HEAD":
            return
        for piece in filter(None, pieces):  # an empty chunk would end the body
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece) if is_chunked else piece)
        if is_chunked:
            self.wfile.write(b"0\r\n\r\n")

    def _send_head(self, status: int, headers: Headers) -> None:
        if self.close_connection or "close" in _values(headers, "connection"):
            others = [each for each in headers if each[0].lower() != "connection"]
            headers = [("Connection", "close"), *others]
        self.send_response_only(status)
        for name, value in headers:
            # The base class writes Latin-1, so this sends the text as UTF-8.
            self.send_header(name, value.encode().decode("latin-1"))
        self.end_headers()

    def _read_body(self) -> bytes:
        codings = _values(self.headers.items(), "transfer-encoding")
        lengths = set(_values(self.headers.items(), "content-length"))
        if (codings and lengths) or "close" in _values(self.headers.items(), "connection"):
            self.close_connection = True
        if codings:
            if codings[-1] != "chunked":
                raise BadRequest(400, "its Transfer-Encoding does not end in chunked")
            return self._read_chunks()
        length = lengths.pop() if lengths else "0"
        if lengths or not re.fullmatch(r"[0-9]{1,18}", length):
            raise BadRequest(400, "its Content-Length is not one number")
        return self._read_exactly(int(length), LARGEST_BODY)

    def _read_chunks(self) -> bytes:
        body = bytearray()
        while size := self._read_chunk_size():
            body += self._read_exactly(size, LARGEST_BODY - len(body))
            if self._read_line():
                raise BadRequest(400, "a chunk is longer than its size says")
        while self._read_line():
            pass  # trailers
        return bytes(body)

    def _read_chunk_size(self) -> int:
        digits = self._read_line().partition(b";")[0].strip()
        if not re.fullmatch(rb"[0-9a-fA-F]{1,16}", digits):
            raise BadRequest(400, "the size of a chunk is not a number")
        return int(digits, 16)

    def _read_line(self) -> bytes:
        line = self.rfile.readline(_LONGEST_LINE)
        if not line:
            raise ConnectionAbortedError
        return line.rstrip(b"\r\n")

    def _read_exactly(self, size: int, room: int) -> bytes:
        if size > room:
            raise BadRequest(413, f"its body is over the limit of {LARGEST_BODY >> 20} MiB")
        data = self.rfile.read(size)
        if len(data) < size:
            raise ConnectionAbortedError
        return data


def origin_form(absolute: re.Match[str]) -> str:
    rest = absolute["rest"]
    return rest if rest.startswith("/") else f"/{rest}"


def _values(headers: Headers, *names: str) -> list[str]:
    """The items of these headers' lists, in lower case."""
    texts = [text for name, text in headers if name.lower() in names]
    return [item.strip().lower() for text in texts for item in text.split(",")]


def _timed(stream: Iterable[bytes | float], drops: bool) -> Iterator[bytes]:
    for piece in stream:
        if isinstance(piece, bytes):
            yield piece
        else:
            time.sleep(piece)
    if drops:
        raise Dropped


def serve(port: int) -> None:
    listener = listen(port)
    # Some clients take "localhost" for ::1 alone.
    try:
        twin = socket.create_server(("::1", port), family=socket.AF_INET6, backlog=socket.SOMAXCONN)
        threading.Thread(target=_accept, args=(twin, Handler), daemon=True).start()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:  # any other error means that IPv6 is turned off
            raise
    serve_on(listener, Handler)


def listen(port: int) -> socket.socket:
    if not os.environ.get(LINK_VARIABLE):
        raise OSError('this is started by the steps "serve" and "request"')
    return socket.create_server(("127.0.0.1", port), backlog=socket.SOMAXCONN)


def serve_on(listener: socket.socket, handle: Handle) -> None:
    """Print the port, and serve until it is killed."""
    sys.stdout.write(f"{listener.getsockname()[1]}\n")
    sys.stdout.flush()
    _accept(listener, handle)


def _accept(listener: socket.socket, handle: Handle) -> None:
    """`socketserver` would poll, and a program that waits with a timeout settles slowly."""
    while True:
        try:
            connection, _ = listener.accept()
        except ConnectionError:
            continue  # the client gave up while it stood in the queue
        threading.Thread(target=_converse, args=(connection, handle), daemon=True).start()


def _converse(connection: socket.socket, handle: Handle) -> None:
    # A client may hang up at any time, for example at its own timeout.
    with connection, contextlib.suppress(OSError):
        handle(connection, os.environ[LINK_VARIABLE])
