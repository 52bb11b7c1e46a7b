"""Messages between mockrun's own processes, over a private socket pair."""

import contextlib
import pickle
import socket
import sys
from collections import deque
from collections.abc import Sequence

_HEADER = 4
_MOST_DESCRIPTORS = 8


def socket_pair() -> tuple[socket.socket, socket.socket]:
    pair = socket.socketpair()
    if sys.platform == "win32":  # a TCP connection, which would hold small writes back
        for each in pair:
            each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return pair


def framed(message: object) -> bytes:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(body).to_bytes(_HEADER, "big") + body


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self.descriptors: list[int] = []  # received and not yet taken
        self.messages: deque[object] = deque()
        self.ended = False
        self._buffer = bytearray()

    @staticmethod
    def pair() -> tuple["Channel", "Channel"]:
        first, second = socket_pair()
        return Channel(first), Channel(second)

    def fileno(self) -> int:
        return self.connection.fileno()

    def close(self) -> None:
        self.connection.close()

    def stop_sending(self) -> None:
        """The peer reads the end, and can still answer."""
        with contextlib.suppress(OSError):
            self.connection.shutdown(socket.SHUT_WR)

    def send(self, message: object, descriptors: Sequence[int] = ()) -> None:
        """A peer that has gone is noticed by reading, so writing to one is no error."""
        data = framed(message)
        try:
            if sys.platform != "win32" and descriptors:
                numbers = b"".join(each.to_bytes(4, sys.byteorder) for each in descriptors)
                rights = (socket.SOL_SOCKET, socket.SCM_RIGHTS, numbers)
                sent = self.connection.sendmsg([data], [rights])
                data = data[sent:]
            if data:
                self.connection.sendall(data)
        except ConnectionError:
            pass

    def read(self) -> None:
        """Block for one read, and put what it completes into `messages`."""
        try:
            if sys.platform == "win32":
                data = self.connection.recv(1 << 16)
            else:
                data, descriptors, _, _ = socket.recv_fds(
                    self.connection, 1 << 16, _MOST_DESCRIPTORS
                )
                self.descriptors += descriptors
        except ConnectionError:
            data = b""
        self.ended = not data
        self._buffer += data
        while len(self._buffer) >= (end := _HEADER + int.from_bytes(self._buffer[:_HEADER], "big")):
            self.messages.append(pickle.loads(self._buffer[_HEADER:end]))
            del self._buffer[:end]

    def receive(self) -> object | None:
        """The next message, or None once the peer has gone."""
        while not self.messages and not self.ended:
            self.read()
        if self.messages:
            return self.messages.popleft()
        return None

    def take_descriptors(self) -> list[int]:
        taken = self.descriptors
        self.descriptors = []
        return taken
