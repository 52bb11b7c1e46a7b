"""A worker's keepers. One whose program has left nothing is used again, which saves a fork."""

import contextlib
import os
import sys
from typing import Protocol

from mockrun.processes.channel import Channel
from mockrun.processes.messages import MemberList
from mockrun.processes.readiness import wait_ready
from mockrun.processes.reaper import adopt_orphans, kill_adopted
from mockrun.processes.tree import children

_MOST_IDLE = 4


class Keeper(Protocol):
    pid: int
    channel: Channel
    is_reusable: bool

    def members(self) -> list[int]:
        """Every process that its program has started, and the program."""

    def orphans(self, program: int | None) -> list[int]:
        """The members whose parent has ended, and their descendants."""

    def note(self, news: MemberList) -> None: ...

    def take_streams(self, count: int) -> list[int]: ...

    def dismiss(self) -> None:
        """It has no program, or no longer answers."""


class Keepers:
    def __init__(self) -> None:
        if sys.platform == "win32":
            from mockrun.processes.windows.handle import JobKeeper as NewKeeper
        else:
            from mockrun.processes.posix_handle import ForkedKeeper as NewKeeper
        self._new_keeper = NewKeeper
        adopt_orphans()  # in case a keeper is killed
        self._strangers = children(os.getpid())  # from before, such as a worker of this process
        self._all: list[Keeper] = []
        self._idle: list[Keeper] = []

    def warm_up(self) -> None:
        """Have a keeper get ready for the first program."""
        with contextlib.suppress(OSError):  # a step that needs one will say so
            self.give_back(self.take())

    def take(self) -> Keeper:
        while self._idle:
            keeper = self._idle.pop()
            if not wait_ready([keeper.channel.fileno()], timeout=0)[0]:
                return keeper
            self.discard(keeper)  # an idle keeper says nothing, so it has died
        self._all.append(self._new_keeper())
        return self._all[-1]

    def give_back(self, keeper: Keeper) -> None:
        if keeper.is_reusable and len(self._idle) < _MOST_IDLE:
            self._idle.append(keeper)
        else:
            self.discard(keeper)

    def discard(self, keeper: Keeper) -> None:
        """End a keeper, and whatever it still kept."""
        keeper.dismiss()
        self._all.remove(keeper)
        kill_adopted(spare=self._strangers + [each.pid for each in self._all])

    def close(self) -> None:
        self._idle.clear()
        for keeper in list(self._all):
            self.discard(keeper)
