"""The small protocol behind which each platform blocks and watches."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Enforcement(NamedTuple):
    """What works on this machine. The default is nothing, which is the level `checked`."""

    landlock: int = 0  # its version
    watched: bool = False
    sandbox_exec: bool = False
    gaps: tuple[str, ...] = ()  # why something does not work
    sees_listeners: bool = False  # the watcher can tell who holds a port
    if_light: "Enforcement | None" = None  # what works for `watch: light`, where that differs

    def under(self, watch: str) -> "Enforcement":
        if watch == "light" and self.if_light:
            return self.if_light
        return self

    @property
    def blocks(self) -> bool:
        return bool(self.landlock or self.watched or self.sandbox_exec)


class Confinement:
    """A forked program's confinement, made in its keeper. This base confines nothing."""

    def enter(self) -> None:
        """Just before the program starts: confine and prove it, or raise Unsafe."""

    def command(
        self, executable: str, argv: Sequence[str], env: Mapping[str, str]
    ) -> tuple[str, Sequence[str], Mapping[str, str]]:
        """What the child executes, on a platform that confines by wrapping the program."""
        return executable, argv, env
