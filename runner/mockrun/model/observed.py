"""What programs showed, wrote and ended with. Checks are written from it.

Steps are numbered by their place in the scenario, from 0. Secrets are masked in every value here.
"""

from typing import NamedTuple

from mockrun.model.frame import Frame


class Passage(NamedTuple):
    """Output that the scenario's own steps leave for a new `expect` to read."""

    after: int  # the step that such an `expect` must follow
    text: str
    reader: int | None = None  # the scenario's own step whose match follows this text


class Answer(NamedTuple):
    """What a terminal showed from its start, or from an input, until the next input."""

    step: int  # the one that started the program, or typed
    program: int  # the step that started it
    printed: str  # as `expect` reads it: without echo, and without an editor's drawing of the input
    passages: tuple[Passage, ...]
    frame: Frame  # with its scrollback, if a part of this answer may have scrolled off
    is_full_screen: bool
    is_drawn: bool  # the output does not read as the lines that the screen shows
    has_scrolled: bool


class WrittenFile(NamedTuple):
    path: str  # from ${work}, or with ~/ from ${home}, or with ../ from ${root}
    change: str  # created, modified or deleted
    data: bytes | None = None  # None if it was not read: it is large, or no ordinary file


class Outcome(NamedTuple):
    """How a program ended, and which files changed from its start until the next one's."""

    step: int  # the one that started it
    last_step: int  # the last one that acted on it
    code: int | None
    signal: int | None
    was_interrupted: bool  # the scenario told it to end
    stdout: str = ""  # of a program on pipes
    stderr: str = ""
    files: tuple[WrittenFile, ...] = ()
    has_all_changes: bool = True  # no step of the scenario wrote a file meanwhile


class Observed(NamedTuple):
    """One run."""

    root: str
    answers: tuple[Answer, ...]
    outcomes: tuple[Outcome, ...]
