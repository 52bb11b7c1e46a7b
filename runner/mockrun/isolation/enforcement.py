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

    descriptors: Sequence[int] = ()  # must stay open in the child until `enter`

    def ask_for_witness(self) -> int | None:
        """Call it before the fork. If the watcher needs a witness, `enter` will start one.

        It gives a pipe then. Closing that makes the witness call: see linux/witness.py.
        """
        return None

    def enter(self, hand_over: Callable[[int, int], None]) -> None:
        """In the child: confine and prove it, or raise Unsafe.

        `hand_over` sends the watcher's listener to the keeper, with these socket flags.
        """

    def command(
        self, executable: str, argv: Sequence[str], env: Mapping[str, str]
    ) -> tuple[str, Sequence[str], Mapping[str, str]]:
        """What the child executes, on a platform that confines by wrapping the program."""
        return executable, argv, env

    def watch(self, listener: int, tell: Callable[[Denial], None]) -> Watcher:
        raise NotImplementedError("only a confinement that hands a listener over can watch")

    def close(self) -> None:
        """In the keeper, once the child has its copy."""
