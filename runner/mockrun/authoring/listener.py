"""What a face may know of a person who uses a program by hand."""

from mockrun.model.scenario import Size
from mockrun.terminal.terminal import Terminal

LEAVE_KEY, LEAVE_PRESSES = b"\x1d", 3
HOW_TO_LEAVE = "If it will not end, press Ctrl+] three times."


class InputListener:
    """Told of what the person does, just before the program is. This base does nothing."""

    paces_input = False  # give piped input a line at a time, as a person would
    reads_output = False  # it consumes the terminal's output itself

    def started(self, terminal: Terminal) -> None: ...

    def typing(self, terminal: Terminal, full_screen: bool, data: bytes) -> None: ...

    def resizing(self, terminal: Terminal, full_screen: bool, size: Size) -> None: ...

    def take_back(self, data: bytes) -> None:
        """mockrun typed this last for the end of piped input, and the program never read it."""

    def ended(self, terminal: Terminal, full_screen: bool) -> None: ...
