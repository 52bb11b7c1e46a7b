"""A worker's keepers. One whose program has left nothing behind is used again, which saves a fork."""

import contextlib
import errno
import os
import sys

from mockrun.processes import tree
from mockrun.processes.readiness import wait_ready
from mockrun.processes.reaper import adopt_orphans, kill_adopted

if sys.platform != "win32":
    from mockrun.processes.posix_keeper import fork_keeper

_MOST_IDLE = 4


class Keeper:
    def __init__(self) -> None:
        self.pid, self.channel = fork_keeper()

    def members(self) -> list[int]:
        """Every process that its program has started, and the program."""
        return tree.with_descendants(tree.children(self.pid))

    def orphans(self, program: int | None) -> list[int]:
        """The members whose parent has ended, and their descendants."""
        return tree.with_descendants([pid for pid in tree.children(self.pid) if pid != program])

    def take_streams(self, count: int) -> list[int]:
        descriptors = self.channel.take_descriptors()
        if len(descriptors) != count:  # the kernel drops those that we have no room for
            for descriptor in descriptors:
                os.close(descriptor)
            raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))
        return descriptors

    def dismiss(self) -> None:
        """It has no program, or no longer answers."""
        with contextlib.suppress(OSError):
            os.kill(self.pid, 9)
            os.waitpid(self.pid, 0)
        self.channel.close()


class Keepers:
    def __init__(self) -> None:
        adopt_orphans()  # in case a keeper is killed
        self._all: list[Keeper] = []
        self._idle: list[Keeper] = []

    def take(self) -> Keeper:
        while self._idle:
            keeper = self._idle.pop()
            if not wait_ready([keeper.channel.fileno()], timeout=0)[0]:
                return keeper
            self.discard(keeper)  # an idle keeper says nothing, so it has died
        self._all.append(Keeper())
        return self._all[-1]

    def give_back(self, keeper: Keeper) -> None:
        if len(self._idle) < _MOST_IDLE:
            self._idle.append(keeper)
        else:
            self.discard(keeper)

    def discard(self, keeper: Keeper) -> None:
        """End a keeper, and whatever it still kept."""
        keeper.dismiss()
        self._all.remove(keeper)
        kill_adopted(spare=[each.pid for each in self._all])

    def close(self) -> None:
        self._idle.clear()
        for keeper in list(self._all):
            self.discard(keeper)
