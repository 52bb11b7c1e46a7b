"""The small protocol behind which each platform blocks and watches."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from mockrun.isolation.policy import Denial, Rules

_LANDLOCK_JUDGES_TRUNCATION = 3


class Enforcement(NamedTuple):
    """What works on this machine. The default is nothing, which is the level `checked`."""

    landlock: int = 0  # its version
    watched: bool = False
    sandbox_exec: bool = False
    gaps: tuple[str, ...] = ()  # why something does not work
    sees_listeners: bool = False  # the watcher can tell who holds a port
    loses_calls: bool = False  # a signal can make a watched call fail with EINTR
    if_light: "Enforcement | None" = None  # what works for `watch: light`, where that differs

    def under(self, watch: str) -> "Enforcement":
        if watch == "light" and self.if_light:
            return self.if_light
        return self

    @property
    def blocks(self) -> bool:
        return bool(self.landlock or self.watched or self.sandbox_exec)

    def unprotected(self, rules: Rules) -> tuple[str, ...]:
        """What these rules ask for, and this machine cannot guard."""
        found = []
        if not self.sees_listeners:
            found.append("local servers")
        if not self.watched:
            found.append("shared memory and queues")
        elif rules.watch == "light":
            found.append("/dev/shm")
        if not self.watched and rules.network == "none":
            found.append("other machines")
        return tuple(found)

    @property
    def can_watch_lightly(self) -> bool:
        return self.watched and self.landlock >= _LANDLOCK_JUDGES_TRUNCATION


class Watcher(Protocol):
    def fileno(self) -> int: ...

    def answer(self) -> object: ...

    def answer_until(self, thread: int, patience: float) -> None:
        """Answer calls until this thread has made one, for so many seconds at the most."""

    def close(self) -> None: ...


class Confinement:
    """One program's confinement, made in its keeper. This base confines nothing."""

    is_of_a_thread = False  # it binds only the thread that enters it, and what that thread starts

    def enter(self, hand_over: Callable[[int], None]) -> None:
        """Just before the program starts: confine and prove it, or raise Unsafe.

        `hand_over` gives the watcher's listener to the keeper, which then owns it.
        """

    def make_last_call(self) -> None:
        """From the thread that entered, when the program is over, if the watcher can lose calls.

        Calls are numbered, so the next one shows that one is missing. But a program that exits on
        the error makes no next call.
        """

    def command(
        self, executable: str, argv: Sequence[str], env: Mapping[str, str]
    ) -> tuple[str, Sequence[str], Mapping[str, str]]:
        """What the child executes, on a platform that confines by wrapping the program."""
        return executable, argv, env

    def watch(self, listener: int, tell: Callable[[Denial], None]) -> Watcher:
        raise NotImplementedError("only a confinement that hands a listener over can watch")

    def close(self) -> None:
        """Once the program has started."""
