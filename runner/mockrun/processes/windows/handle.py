"""A keeper on Windows, as its worker sees it."""

import contextlib
import socket
import sys

from mockrun.processes import tree
from mockrun.processes.channel import socket_pair
from mockrun.processes.interpreter import start_module
from mockrun.processes.messages import Handles, MemberList
from mockrun.processes.windows import job

assert sys.platform == "win32"

_MOST_STREAMS = 3


class JobKeeper:
    is_reusable = False  # pywinpty changes its process's console and standard handles for good

    def __init__(self) -> None:
        with contextlib.ExitStack() as undo:
            self._job = job.JobObject.create()
            undo.callback(self._job.close)
            self._process, self.channel = start_module("mockrun.processes.windows.keeper")
            undo.callback(self.channel.close)
            self.pid = self._process.pid
            self._streams: list[socket.socket] = []
            shared = []
            for _ in range(_MOST_STREAMS):
                ours, theirs = socket_pair()
                self._streams.append(ours)
                with theirs:
                    shared.append(theirs.share(self.pid))
            self.channel.send(Handles(self._job.share(self.pid), tuple(shared)))
            undo.pop_all()

    def members(self) -> list[int]:
        return self._job.programs() if self._job.own else []

    def orphans(self, program: int | None) -> list[int]:
        family = tree.with_descendants([program]) if program else []
        return [pid for pid in self.members() if pid not in family]

    def note(self, news: MemberList) -> None:
        self._job.own = news.own

    def take_streams(self, count: int) -> list[int]:
        return [stream.detach() for stream in self._streams[:count]]

    def dismiss(self) -> None:
        self._job.close()
        self._process.kill()  # it may not have joined yet
        self._process.wait()
        self.channel.close()
        for stream in self._streams:
            stream.close()
