"""What a face may know of a person who uses a program by hand."""

from mockrun.engine.run import Run
from mockrun.model.scenario import Size
from mockrun.terminal.terminal import Terminal

LEAVE_KEY = "ctrl+]"
LEAVE_PRESSES = 3
HOW_TO_LEAVE = "If it will not end, press Ctrl+] three times."


class InputListener:
    """Told of what the person does, just before the program is. This base does nothing."""

    paces_input = False  # give piped input a line at a time, as a person would

    def starting(self, run: Run) -> None: ...

    def started(self, terminal: Terminal) -> None: ...

    def typing(self, terminal: Terminal, data: bytes) -> bytes:
        """What of it is meant for the program."""
        return data

    def resizing(self, terminal: Terminal, size: Size) -> None: ...

    def take_back(self, data: bytes) -> None:
        """mockrun typed this last for the end of piped input, and the program never read it."""

    def ended(self, terminal: Terminal) -> None: ...
