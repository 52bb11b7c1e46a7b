"""Noting what a program showed each time that the person did something."""

import os
import re
from typing import Literal, NamedTuple

from mockrun.authoring.listener import InputListener
from mockrun.model.frame import Frame
from mockrun.model.scenario import Size
from mockrun.processes.tree import Process
from mockrun.terminal.terminal import Terminal
from mockrun.vt.search import Position

InputMode = Literal["line", "hidden", "raw"]

_GOES_UP = re.compile(rb"\x1b(?:\[[0-9;]*[AFHd]|[M8])")


class Moment(NamedTuple):
    """What the person saw, and then did."""

    printed: str  # since the moment before, as `expect` reads it
    frame: Frame
    full_screen: bool
    redrew: bool  # it went back to earlier rows, so its output does not read as lines
    mode: InputMode
    foreground: str  # the process that Ctrl-C would reach, if it is not the program itself
    action: bytes | Size | None  # None at the end


class Recorder(InputListener):
    paces_input = reads_output = True

    def __init__(self) -> None:
        self.moments: list[Moment] = []
        self.pids: set[int] = set()
        self.size: Size | None = None  # once the program has started
        self.root = ""

    def started(self, terminal: Terminal) -> None:
        self.size, self.root = terminal.size, terminal.launch.policy.root
        self.pids.add(terminal.pid or 0)

    def typing(self, terminal: Terminal, full_screen: bool, data: bytes) -> None:
        self._note(terminal, full_screen, data)

    def resizing(self, terminal: Terminal, full_screen: bool, size: Size) -> None:
        self._note(terminal, full_screen, size)

    def take_back(self, data: bytes) -> None:
        for index in reversed(range(len(self.moments))):
            if self.moments[index].action == data:
                self.moments[index] = self.moments[index]._replace(action=b"")
                return

    def ended(self, terminal: Terminal, full_screen: bool) -> None:
        self._note(terminal, full_screen, None)

    def _note(self, terminal: Terminal, full_screen: bool, action: bytes | Size | None) -> None:
        output, modes, members = terminal.output, terminal.device.line_modes(), terminal.members()
        printed, redrew = output.recent_text(), bool(_GOES_UP.search(output.recent_bytes()))
        output.consume(Position(output.spool.end))
        self.pids.update(members)
        others = (
            [pid for pid in terminal.device.foreground(members) if pid != terminal.pid]
            if terminal.is_open
            else []
        )
        names = [name for pid in others[-1:] for name in Process(pid).names()]
        mode: InputMode = "raw" if not modes.canonical else "line" if modes.echo else "hidden"
        foreground = os.path.basename(names[0]) if names else ""
        self.moments.append(
            Moment(printed, terminal.frame(), full_screen, redrew, mode, foreground, action)
        )
