"""The small protocol behind which each platform blocks and watches."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from mockrun.isolation.policy import Denial


class Enforcement(NamedTuple):
    """What works on this machine. The default is nothing, which is the level `checked`."""

    landlock: int = 0  # its version
    watched: bool = False
    sandbox_exec: bool = False
    gaps: tuple[str, ...] = ()  # why something does not work

    @property
    def blocks(self) -> bool:
        return bool(self.landlock or self.watched or self.sandbox_exec)


class Watcher(Protocol):
    def fileno(self) -> int: ...

    def answer(self) -> None: ...

    def close(self) -> None: ...


class Confinement:
    """One program's confinement, made in its keeper. This base confines nothing."""

    descriptors: Sequence[int] = ()  # must stay open in the child until `enter`

    def enter(self, hand_over: Callable[[int, int], None]) -> None:
        """In the child: confine, prove it, or raise Unsafe. `hand_over` sends a listener with these socket flags."""

    def command(self, executable: str, argv: Sequence[str]) -> tuple[str, Sequence[str]]:
        """What the child executes, on a platform that confines by wrapping the program."""
        return executable, argv

    def watch(self, listener: int, tell: Callable[[Denial], None]) -> Watcher:
        raise NotImplementedError("only a confinement that hands a listener over can watch")

    def close(self) -> None:
        """In the keeper, once the child has its copy."""
