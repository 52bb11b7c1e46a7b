"""A started program, as its keeper reports on it."""

from collections.abc import Callable

from mockrun.isolation.policy import Denial
from mockrun.model.problem import Trouble
from mockrun.processes.keepers import Keeper, Keepers
from mockrun.processes.messages import (
    Emptied,
    Exited,
    Kill,
    Launch,
    MemberList,
    NotStarted,
    Started,
)
from mockrun.processes.reaper import living
from mockrun.processes.tree import Process
from mockrun.terminal.loop import Handlers


class Program:
    """Its exit, the end of its output and the end of all that it started are three separate events."""

    def __init__(
        self, launch: Launch, keepers: Keepers, on_denial: Callable[[Denial], None]
    ) -> None:
        self.launch = launch
        self.pid: int | None = None
        self.not_started: NotStarted | None = None
        self.exit: Exited | None = None
        self._keepers, self._on_denial = keepers, on_denial
        self._keeper: Keeper | None = keepers.take()
        self._keeper.channel.send(launch)

    @property
    def is_gone(self) -> bool:
        """Nothing that it started is left."""
        return self._keeper is None

    def members(self) -> list[int]:
        return self._keeper.members() if self._keeper else []

    def orphans(self) -> list[Process]:
        return living(self._keeper.orphans(None if self.exit else self.pid)) if self._keeper else []

    def kill(self) -> None:
        if self._keeper:
            self._keeper.channel.send(Kill())

    def close(self) -> None:
        if self._keeper:
            self._keepers.discard(self._keeper)
            self._keeper = None

    def attend(self, readers: Handlers, writers: Handlers) -> None:
        if self._keeper:
            readers[self._keeper.channel.fileno()] = self._hear_keeper

    def _started(self, keeper: Keeper) -> None:
        """Take the streams that came with the news."""

    def _exited(self) -> None:
        """The program itself has been reaped."""

    def _hear_keeper(self) -> None:
        keeper = self._keeper
        if keeper is None:
            return
        keeper.channel.read()
        while keeper.channel.messages:
            message = keeper.channel.messages.popleft()
            if isinstance(message, Denial):
                self._on_denial(message)
            elif isinstance(message, Started):
                self._started(keeper)
                self.pid = message.pid
            elif isinstance(message, MemberList):
                keeper.note(message)
            elif isinstance(message, Exited):
                self.exit = message
                self._exited()
            elif isinstance(message, Emptied | NotStarted):
                self.not_started = message if isinstance(message, NotStarted) else None
                self._keeper = None
                self._keepers.give_back(keeper)
        if keeper.channel.ended and self._keeper:
            Program.close(self)
            raise Trouble(
                "The process that keeps this scenario's program was killed. All that it kept has been ended.",
                "See whether the machine ran out of memory, or whether a step kills processes that are not its own.",
            )
