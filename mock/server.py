"""The HTTP server of the `serve` step. It reads each request whole, and asks how to answer it.

RFC 9112 describes the messages: section 6 says where a body ends, and 7.1 how it is chunked.
"""

import errno
import json
import os
import re
import shutil
import socket
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler
from typing import Any

from .link import ask

LINK_VARIABLE = "MOCKRUN_LINK"
LARGEST_BODY = 16 << 20
_LONGEST_LINE = 65536
_TLS_HANDSHAKE = b"\x16"
_WITHOUT_BODY = (204, 304)


class BadRequest(Exception):
    def __init__(self, status: int, reason: str) -> None:
        self.status = status
        self.reason = reason


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, connection: socket.socket, link: str) -> None:
        self._link = link
        self._port = connection.getsockname()[1]
        super().__init__(connection, connection.getpeername(), None)  # type: ignore[arg-type]

    def __getattr__(self, name: str) -> Any:
        """The base class looks for a method such as `do_GET`, and any HTTP method will do."""
        if name.startswith("do_"):
            return self._answer
        raise AttributeError(name)

    def handle(self) -> None:
        if self.connection.recv(1, socket.MSG_PEEK) == _TLS_HANDSHAKE:
            self._report("it began with https, and this server speaks only http")
        else:
            super().handle()

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        """The base class also calls this, for a request line or headers that it cannot read."""
        self._report(message or self.responses[code][0])
        super().send_error(code)

    def log_message(self, format: str, *args: Any) -> None:
        """The worker keeps the record."""

    def _report(self, fault: str) -> None:
        ask(self._link, b"bad request", json.dumps([self._port, fault]).encode())

    def _answer(self) -> None:
        try:
            body = self._read_body()
        except BadRequest as bad:
            self.send_error(bad.status, f"{self.requestline}: {bad.reason}")
            return
        target = self.requestline.split()[1]  # `path` has lost a doubled slash at its start
        head = json.dumps([self._port, self.command, target, self.headers.items()])
        answer = ask(self._link, b"request", head.encode() + b"\n", body)
        time.sleep(answer["delay"])
        if answer["file"] is None:
            if self._send_head(answer, len(answer["body"])):
                self.wfile.write(answer["body"])
            return
        with open(answer["file"], "rb") as file:
            if self._send_head(answer, os.fstat(file.fileno()).st_size):
                shutil.copyfileobj(file, self.wfile)

    def _send_head(self, answer: dict[str, Any], length: int) -> bool:
        """True if the body is to follow."""
        self.send_response_only(answer["status"])
        for name, value in answer["headers"]:
            # The base class writes Latin-1, so this sends the text as UTF-8.
            self.send_header(name, value.encode().decode("latin-1"))
        names = {name.lower() for name, _ in answer["headers"]}
        has_body = answer["status"] not in _WITHOUT_BODY
        if names & {"content-length", "transfer-encoding"}:
            self.close_connection = True  # the scenario may mean them to be wrong
        elif has_body:
            self.send_header("Content-Length", str(length))
        self.end_headers()
        return has_body and self.command != "HEAD"

    def _read_body(self) -> bytes:
        if "chunked" in self.headers.get("Transfer-Encoding", "").lower():
            return self._read_chunks()
        length = self.headers.get("Content-Length", "0").strip()
        if not re.fullmatch(r"[0-9]{1,18}", length):
            raise BadRequest(400, "its Content-Length is not a number")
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


def serve(port: int) -> None:
    """Print a line once it listens, and serve until it is killed."""
    link = os.environ.get(LINK_VARIABLE)
    if not link:
        raise OSError('this server is started by the "serve" step')
    listener = socket.create_server(("127.0.0.1", port), backlog=socket.SOMAXCONN)
    # Some clients take "localhost" for ::1 alone.
    try:
        twin = socket.create_server(("::1", port), family=socket.AF_INET6, backlog=socket.SOMAXCONN)
        threading.Thread(target=_accept, args=(twin, link), daemon=True).start()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:  # any other error means that IPv6 is turned off
            raise
    sys.stdout.write("listening\n")
    sys.stdout.flush()
    _accept(listener, link)


def _accept(listener: socket.socket, link: str) -> None:
    """`socketserver` would poll, and a program that waits with a timeout settles slowly."""
    while True:
        try:
            connection, _ = listener.accept()
        except ConnectionError:
            continue  # the client gave up while it stood in the queue
        threading.Thread(target=_converse, args=(connection, link), daemon=True).start()


def _converse(connection: socket.socket, link: str) -> None:
    try:
        Handler(connection, link)
    except OSError:
        pass  # a client may hang up at any time, for example at its own timeout
    finally:
        connection.close()
