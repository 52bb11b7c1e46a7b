"""A keeper on Linux or macOS, as its worker sees it."""

import errno
import itertools
import os
import sys

from mockrun.isolation.policy import KEEPER_NAME
from mockrun.processes import forking, posix_keeper, tree
from mockrun.processes.messages import KILL, MemberList
from mockrun.processes.reaper import adopt_orphans

assert sys.platform != "win32"

_made = itertools.count()


class ForkedKeeper:
    is_reusable = True

    def __init__(self) -> None:
        if next(_made):  # The first loads them beside its worker. The others find them loaded.
            posix_keeper.load_modules()
        self._process, self.channel = forking.fork(posix_keeper.main, KEEPER_NAME)
        self.pid = self._process.pid
        self._strays: list[tree.Process] = []

    def members(self) -> list[int]:
        return self.orphans(None)

    def orphans(self, program: int | None) -> list[int]:
        strays = [each.pid for each in self._strays if not each.has_exited()]
        adopted = [pid for pid in tree.children(self.pid) if pid != program]
        return tree.with_descendants(adopted + strays)

    def note(self, news: MemberList) -> None:
        self._strays = [tree.Process(pid) for pid in news.strays]

    def take_streams(self, count: int) -> list[int]:
        descriptors = self.channel.take_descriptors()
        if len(descriptors) != count:  # the kernel drops those that we have no room for
            for descriptor in descriptors:
                os.close(descriptor)
            raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))
        return descriptors

    def dismiss(self) -> None:
        # Without a subreaper, nothing comes to the worker by itself.
        if self._strays or not adopt_orphans():
            for process in [tree.Process(pid) for pid in self.members()]:
                process.send_signal(KILL)
        self._process.kill()
        self._process.wait()
        self.channel.close()
