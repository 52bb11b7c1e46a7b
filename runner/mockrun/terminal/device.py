"""The small protocol behind which each platform's terminal and pipes sit."""

import sys
from typing import Protocol

from mockrun.model.scenario import Size
from mockrun.processes.keepers import Keeper
from mockrun.vt.echo import LineDiscipline, LineModes


class Stream(Protocol):
    """Never blocks."""

    def fileno(self) -> int: ...

    def read(self) -> bytes | None:
        """What has come: nothing for now, or None at the end."""

    def write(self, data: bytes | memoryview) -> int | None:
        """How much was taken, or None when nobody will read it."""

    def close(self) -> None: ...


class Device(Stream, Protocol):
    """Our side of a terminal."""

    def views(self, data: bytes) -> tuple[bytes, list[bytes]]:
        """What was read, twice: for the screen, and as output.

        The output lacks any echo that the device knows of, and is cut at that echo's newlines.
        """

    def line_modes(self) -> LineModes: ...

    def line_discipline(self) -> LineDiscipline:
        """The model that predicts this terminal's echo."""

    def settle_input(self) -> None:
        """Have the kernel take in what was written, rather than a moment later."""

    def unread_input(self) -> int: ...

    def holds_input(self) -> bool:
        """Whether anything is unread, if only a Ctrl-D, or was when the program exited.

        macOS cannot tell the latter.
        """

    def foreground(self, members: list[int]) -> list[int]:
        """Those of `members` that get the keyboard's signals."""

    def resize(self, size: Size) -> None: ...

    def program_exited(self) -> None: ...


if sys.platform == "win32":
    from mockrun.terminal.windows import RelayedConsole
    from mockrun.terminal.windows import RelayedPipe as Pipe

    def open_device(keeper: Keeper) -> Device:
        stream, questions = keeper.take_streams(2)
        return RelayedConsole(stream, questions, keeper.channel)

else:
    from mockrun.terminal.posix import Pipe, PseudoTerminal

    if sys.platform == "darwin":
        from mockrun.terminal.macos import XnuTerminal

    def open_device(keeper: Keeper) -> Device:
        if sys.platform == "darwin":
            return XnuTerminal(*keeper.take_streams(2))
        return PseudoTerminal(*keeper.take_streams(2))


def open_pipes(keeper: Keeper) -> list[Stream]:
    """Input, output and errors."""
    return [Pipe(descriptor) for descriptor in keeper.take_streams(3)]
