"""Noting what a program showed each time that the person did something."""

import os
import re
import time
from collections.abc import Callable
from typing import NamedTuple

from mockrun import waits
from mockrun.by_hand.keyboard import any_spelling
from mockrun.by_hand.listener import InputListener
from mockrun.engine.run import Run
from mockrun.model.frame import Frame
from mockrun.model.observed import Answer, WrittenFile
from mockrun.model.scenario import Size
from mockrun.processes.activity import Activity
from mockrun.processes.tree import Process
from mockrun.terminal.terminal import Terminal
from mockrun.trials.answers import AnswerReader
from mockrun.trials.written_files import WrittenFiles
from mockrun.vt.echo import InputMode
from mockrun.vt.modes import InputModes


class RecordedMoment(NamedTuple):
    """What the person saw, and then did."""

    answer: Answer  # since the moment before
    frame: Frame  # without scrollback
    seconds: float  # from the last input to the last output
    is_settled: bool  # the person has let the program finish
    mode: InputMode
    keyboard: InputModes
    foreground: str  # the process that Ctrl-C would reach, if it is not the program itself
    action: bytes | Size | None  # None at the end


class Recorder(InputListener):
    paces_input = True

    def __init__(self, check_key: str, on_mark: Callable[[], None]) -> None:
        self.moments: list[RecordedMoment] = []
        self.marks: set[int] = set()  # the moments at which the person asked for a check
        self.size: Size | None = None  # once the program has started
        self.root = ""
        self.secrets: set[str] = set()  # the project's
        self.files: tuple[WrittenFile, ...] = ()
        self._check_key = re.compile(any_spelling(check_key))
        self._on_mark = on_mark

    def starting(self, run: Run) -> None:
        self._run = run
        self._written = WrittenFiles(run)
        self.root = run.sandbox.scratch.path
        self.secrets = run.masker.secrets

    def started(self, terminal: Terminal) -> None:
        self.size = terminal.size
        self._reader = AnswerReader(terminal)
        self._run.loop.sources.append(self._reader)

    def typing(self, terminal: Terminal, data: bytes) -> bytes:
        for index, keys in enumerate(self._check_key.split(data)):
            if index:
                self.marks.add(len(self.moments))
                self._on_mark()
            if keys:
                self._note(terminal, keys)
        return self._check_key.sub(b"", data)

    def resizing(self, terminal: Terminal, size: Size) -> None:
        self._note(terminal, size)

    def take_back(self, data: bytes) -> None:
        for index in reversed(range(len(self.moments))):
            if self.moments[index].action == data:
                self.moments[index] = self.moments[index]._replace(action=b"")
                return

    def ended(self, terminal: Terminal) -> None:
        self._note(terminal, None)
        self.files = self._written.take()

    def _note(self, terminal: Terminal, action: bytes | Size | None) -> None:
        is_quiet = time.monotonic() > terminal.last_activity + waits.QUIET
        is_listening = is_quiet and terminal.activity() is Activity.LISTENING
        moment = RecordedMoment(
            answer=self._reader.take(step=0, program=0).answer,
            frame=terminal.frame(),
            seconds=max(0.0, terminal.last_activity - terminal.disturbed_at),
            is_settled=is_listening or terminal.exit is not None,
            mode=terminal.device.line_modes().input_mode,
            keyboard=terminal.display.modes,
            foreground=_foreground(terminal),
            action=action,
        )
        self.moments.append(moment)


def _foreground(terminal: Terminal) -> str:
    if not terminal.is_open:
        return ""
    others = [pid for pid in terminal.device.foreground(terminal.members()) if pid != terminal.pid]
    names = Process(others[-1]).names() if others else []
    return os.path.basename(names[0]) if names else ""
