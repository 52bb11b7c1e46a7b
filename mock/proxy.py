"""The proxy through which programs reach the hosts of `serve`.

The worker says of each host whether it is served, passed on or refused. RFC 9110 describes
CONNECT in section 9.3.6. The proxy is isolated like any program, also in what it passes on.
"""

import contextlib
import socket
import ssl
import threading
from collections.abc import Callable
from urllib.parse import urlsplit

from .server import ABSOLUTE_FORM, BadRequest, Handler, listen, origin_form, serve_on

_FOR_THE_PROXY = ("connection", "proxy-connection", "proxy-authorization")


class Proxy(Handler):
    def _dispatch(self, target: str) -> None:
        absolute = ABSOLUTE_FORM.fullmatch(target)
        is_tunnel = self.command == "CONNECT"
        if not absolute and not is_tunnel:
            raise BadRequest(400, "it names no host")
        host, port = _host_and_port(absolute["authority"] if absolute else target)
        self._server = host
        way = self._ask(b"host", host)["way"]
        if way == "refused":
            self._give_up(f"no step serves {host}")
        elif way == "passed on":
            self._pass_on(host, port, origin_form(absolute) if absolute else None)
        elif is_tunnel:
            self._open_the_tunnel()
            self._serve_in_the_tunnel(host)
        else:
            super()._dispatch(target)

    def _give_up(self, reason: str) -> None:
        self.close_connection = True
        text = f"mockrun: {reason}\n".encode()
        self._send({"status": 502, "headers": []}, [text], len(text))

    def _open_the_tunnel(self) -> None:
        self.close_connection = True
        self.send_response_only(200)
        self.end_headers()

    def _serve_in_the_tunnel(self, host: str) -> None:
        if not self._begins_with_tls():  # Node sends plain HTTP through a tunnel too
            Handler(self.connection, self._link, host)
            return
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self._ask(b"certificate", host)["path"])
        context.set_alpn_protocols(["http/1.1"])
        try:
            # A copy, so that the client does not see the end before the worker has heard of it.
            secured = context.wrap_socket(self.connection.dup(), server_side=True)
        except OSError as error:
            self._ask(b"hung up", host, getattr(error, "reason", None) or "")
            return
        with secured:
            if _Secured(secured, self._link, host).was_asked:
                secured.unwrap()  # without it, a client takes the end for a broken connection
            else:
                self._ask(b"hung up", host, "")  # some check the name only after the handshake

    def _pass_on(self, host: str, port: int, target: str | None) -> None:
        try:
            upstream = socket.create_connection((host, port))
        except (OSError, UnicodeError) as error:
            self._give_up(f"{host} cannot be reached: {error}")
            return
        with upstream:
            if target is None:
                self._open_the_tunnel()
            else:
                self.close_connection = True  # the next request may be for another host
                upstream.sendall(self._head_for(target))
            read = self.rfile.read1
            sending = threading.Thread(target=_copy, args=(read, upstream), daemon=True)
            sending.start()
            _copy(upstream.recv, self.connection)
            sending.join()

    def _head_for(self, target: str) -> bytes:
        lines = [f"{self.command} {target} {self.request_version}", "Connection: close"]
        for name, text in self.headers.items():
            if name.lower() not in _FOR_THE_PROXY:
                lines.append(f"{name}: {text}")
        return "\r\n".join([*lines, "", ""]).encode("latin-1")


class _Secured(Handler):
    was_asked = False

    def handle(self) -> None:
        with contextlib.suppress(OSError):
            self.was_asked = bool(self.rfile.peek(1))  # type: ignore[attr-defined]
        if self.was_asked:
            super().handle()

    def _begins_with_tls(self) -> bool:
        return False


def _host_and_port(authority: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{authority}")
        port = parts.port or 80
    except ValueError:
        raise BadRequest(400, "its host cannot be read") from None
    if not parts.hostname:
        raise BadRequest(400, "it names no host")
    return parts.hostname.removesuffix("."), port


def _copy(read: Callable[[int], bytes], to: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := read(1 << 16):
            to.sendall(data)
    with contextlib.suppress(OSError):
        to.shutdown(socket.SHUT_WR)


def main() -> None:
    serve_on(listen(0), Proxy)
