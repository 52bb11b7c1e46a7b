"""The worker's end of the link on which stubs and HTTP servers ask how to answer.

`mock/link.py` describes the messages. Nothing here blocks, so parallel calls cannot hold each
other up, and the scenario's programs are read all the while.
"""

import marshal
import os
import socket
from collections.abc import Callable, Mapping
from functools import partial

from mockrun.engine.hooks import Hooks
from mockrun.engine.run import Run
from mockrun.model.problem import Explained
from mockrun.terminal.loop import Handlers

LinkAnswer = Mapping[str, object]

_LARGEST_QUESTION = 32 << 20  # above any body that the server reads, with its headers
_MOST_CONNECTIONS = 64  # the others wait in the listener's queue, and cost no descriptor


class Refused(Exception):
    """The caller gets `answer`, and the scenario fails with `failure`."""

    def __init__(self, answer: LinkAnswer, failure: Explained) -> None:
        self.answer = answer
        self.failure = failure


class Link(Hooks):
    """A source for the wait loop. Each kind of question has its function in `answerers`."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.answerers: dict[bytes, Callable[[bytes], LinkAnswer]] = {}
        self._token = os.urandom(16).hex()  # any process on this machine can reach the port
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=socket.SOMAXCONN)
        self._listener.setblocking(False)
        self._questions: dict[socket.socket, bytearray] = {}
        self._answers: dict[socket.socket, memoryview] = {}
        run.loop.sources.append(self)
        run.resources.callback(self.close)

    @property
    def address(self) -> str:
        return f"{self._listener.getsockname()[1]}:{self._token}"

    def attend(self, readers: Handlers, writers: Handlers) -> None:
        if self.run.phase == "teardown":  # what programs ask as they are killed changes nothing
            return
        if len(self._questions) + len(self._answers) < _MOST_CONNECTIONS:
            readers[self._listener.fileno()] = self._accept
        for connection in self._questions:
            readers[connection.fileno()] = partial(self._read, connection)
        for connection in self._answers:
            writers[connection.fileno()] = partial(self._write, connection)

    def close(self) -> None:
        for each in (self._listener, *self._questions, *self._answers):
            each.close()

    def _accept(self) -> None:
        try:
            connection, _ = self._listener.accept()
        except (BlockingIOError, ConnectionError):
            return  # the caller was killed while it stood in the queue
        connection.setblocking(False)
        self._questions[connection] = bytearray()

    def _read(self, connection: socket.socket) -> None:
        question = self._questions[connection]
        try:
            data = connection.recv(1 << 20)
        except ConnectionError:
            data = b""
            question.clear()
        question += data
        if data and len(question) <= _LARGEST_QUESTION:
            return
        del self._questions[connection]
        self._answers[connection] = memoryview(b"")  # without an answer, it is just closed
        parts = bytes(question).split(b"\0", 3)
        if len(parts) < 4:
            return
        token, kind, size, content = parts
        is_whole = size == b"%d" % len(content)  # its sender may have been killed halfway
        if token != self._token.encode() or kind not in self.answerers or not is_whole:
            return
        try:
            self._send(connection, self.answerers[kind](content))
        except Refused as refused:
            self._send(connection, refused.answer)
            raise refused.failure from None

    def _send(self, connection: socket.socket, answer: LinkAnswer) -> None:
        self._answers[connection] = memoryview(marshal.dumps(dict(answer)))
        self._write(connection)

    def _write(self, connection: socket.socket) -> None:
        unsent = self._answers[connection]
        try:
            unsent = unsent[connection.send(unsent) :]
        except BlockingIOError:
            return
        except OSError:  # the caller was killed
            unsent = memoryview(b"")
        if unsent:
            self._answers[connection] = unsent
        else:
            del self._answers[connection]
            connection.close()
