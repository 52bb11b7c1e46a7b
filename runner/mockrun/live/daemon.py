"""The process that keeps a session of `mockrun session` between two commands."""

import contextlib
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator

from mockrun import waits
from mockrun.live import Data, sockets
from mockrun.live.exploration import Exploration
from mockrun.live.starting import Opening, error_data
from mockrun.live.workspace import Workspace
from mockrun.model.problem import BadValue
from mockrun.pool.pool import Stop
from mockrun.processes import forking, reaper
from mockrun.processes.channel import Channel

assert sys.platform != "win32"


def main(opener: Channel) -> None:
    # Whoever reads the opener's output would wait for as long as this process held it.
    os.dup2(1, 2)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    opening = opener.receive()
    if not isinstance(opening, Opening):
        return
    session = sockets.new_id()
    janitor, to_janitor = forking.fork(lambda ours: _remove_at_end(ours, session), "mr-janitor")
    reaper.adopt_orphans()
    threading.Thread(target=_exit_unless_left, args=[opener], daemon=True).start()
    try:
        workspace = Workspace(opening.settings)
        exploration = Exploration(workspace, opening.source, opening.until, opening.variables)
        answer = exploration.open()
        listener = None if answer["ended"] else sockets.listen(session)
    except Exception as error:
        answer = error_data(error)
        listener = None
    if listener:
        opener.send({"session": session, **answer})
        _Switchboard(exploration, session, opening.idle, janitor.pid).serve(listener)
    else:
        opener.send(answer)
    to_janitor.close()
    janitor.wait()
    os._exit(0)  # Threads may still wait for calls.


def _remove_at_end(daemon: Channel, session: str) -> None:
    """In a process of its own, so that even a daemon that is killed leaves no socket."""
    daemon.receive()
    sockets.remove(session)


def _exit_unless_left(opener: Channel) -> None:
    """Nobody knows the id of a session whose opener was interrupted. Its workers tear down."""
    if opener.receive() is None:
        os._exit(1)


class _Switchboard:
    def __init__(self, exploration: Exploration, session: str, idle: float, janitor: int) -> None:
        self._exploration = exploration
        self._session = session
        self._idle = idle
        self._janitor = janitor
        self._changed = threading.Condition()
        self._calls = 0  # in progress
        self._stops: set[Stop] = set()  # of the exports in progress
        self._last_call = time.monotonic()
        self._has_told_the_end = False

    def serve(self, listener: socket.socket) -> None:
        threading.Thread(target=self._accept, args=[listener], daemon=True).start()
        with self._changed:
            while not self._is_over():
                self._changed.wait(waits.SESSION_POLL)
        sockets.remove(self._session)
        self._exploration.close()
        reaper.kill_adopted(spare=[self._janitor])

    def _is_over(self) -> bool:
        if self._calls:
            return False
        # Any other verdict that came between two calls is kept for the next one.
        result = self._exploration.result
        is_broken = result is not None and result.status == "error"
        is_idle = time.monotonic() - self._last_call > self._idle
        return self._has_told_the_end or is_broken or is_idle

    def _accept(self, listener: socket.socket) -> None:
        while True:
            with contextlib.suppress(ConnectionError):
                connection, _ = listener.accept()
                threading.Thread(target=self._take_call, args=[connection], daemon=True).start()

    def _take_call(self, connection: socket.socket) -> None:
        with connection:
            if not sockets.is_from_the_owner(connection):
                return
            request = sockets.receive(connection)
            if request is None:
                return
            with self._counted():
                answer = self._answer(request)
                if answer.get("ended"):
                    self._wind_up()
                sockets.send(connection, answer)

    @contextlib.contextmanager
    def _counted(self) -> Iterator[None]:
        with self._changed:
            self._calls += 1
        try:
            yield
        finally:
            with self._changed:
                self._calls -= 1
                self._last_call = time.monotonic()
                self._changed.notify()

    def _wind_up(self) -> None:
        sockets.remove(self._session)
        with self._changed:
            self._has_told_the_end = True
            for stop in self._stops:
                stop.request(signal.SIGINT)

    def _answer(self, request: Data) -> Data:
        exploration = self._exploration
        try:
            action = request.pop("action")
            if action == "export":
                return self._export(**request)
            if action == "close":
                return exploration.close(interrupts=True)
            if action == "step":
                answer = exploration.step(**request)
            elif action == "undo":
                answer = exploration.undo(**request)
            else:
                answer = exploration.screen(**request)
        except Exception as error:
            return error_data(error)
        if answer["ended"]:  # No later call can export it.
            with contextlib.suppress(BadValue):
                answer["scenario"] = self._export(replay=False, checks=False)["scenario"]
        return answer

    def _export(self, replay: bool, checks: bool, path: str | None = None) -> Data:
        with contextlib.closing(Stop()) as stop:
            with self._changed:
                self._stops.add(stop)
            try:
                return self._exploration.export(replay, checks, stop, path)
            finally:
                with self._changed:
                    self._stops.remove(stop)
