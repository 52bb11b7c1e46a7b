"""--debug: at a failure, the person takes over the live terminal, or gets a shell in the root.

This runs in a worker. A worker has no terminal of its own, so it opens the person's by name.
"""

import contextlib
import dataclasses
import os
import shutil
import sys
from collections.abc import Iterator

from rich.style import Style as RichStyle

from mockrun.authoring.listener import InputListener
from mockrun.language.commands import read_command
from mockrun.model.frame import Frame, Row
from mockrun.model.scenario import Size
from mockrun.play.play import Play
from mockrun.report.console import Printer
from mockrun.report.lines import Line, failure_lines, heading, safe
from mockrun.runtime.launching import start_terminal
from mockrun.runtime.run import ScenarioRun
from mockrun.terminal.terminal import Terminal
from mockrun.vt import modes
from mockrun.vt.painting import inked_width, rich_style, runs

assert sys.platform != "win32"

from mockrun.authoring.person import Person  # noqa: E402 (it exists only on POSIX)

_HOW_TO_GO_ON = "To go on, end it, or press Ctrl+] three times."


def hand_over(device: str, playing: Play) -> None:
    """For `Settings.on_failure`. `device` is the path of the person's terminal."""
    run = playing.run
    terminal = run.chosen_terminal
    if terminal and (terminal.exit or not terminal.is_open):
        terminal = None
    with _as_standard_streams(device), Person(InputListener()) as person:
        with open(1, "w", errors="backslashreplace", closefd=False) as screen:
            Printer(screen).lines(_introduction(playing, terminal))
        with _attended(run, person), person.at_the_terminal(run) as window:
            if terminal:
                _resume(run, person, terminal, window)
            else:
                _open_a_shell(run, person, window)


def _introduction(playing: Play, terminal: Terminal | None) -> Iterator[Line]:
    run = playing.run
    failure = run.masker.everywhere(playing.failure)
    assert failure
    what = "This is a shell in its work folder."
    if terminal:
        what = "This is its live terminal."
        failure = dataclasses.replace(failure, frame=None)
    yield [("DEBUG", "bold cyan"), *heading(playing.job.result("failed", failure))[1:]]
    yield from failure_lines(failure)
    yield []
    yield [(f"The scenario is paused. {what} {_HOW_TO_GO_ON}", "bold cyan")]
    yield [(f"Its files are in {safe(run.sandbox.scratch.work)}", "dim")]
    yield []


@contextlib.contextmanager
def _as_standard_streams(device: str) -> Iterator[None]:
    saved = {number: os.dup(number) for number in (0, 1)}
    try:
        with open(os.open(device, os.O_RDWR | os.O_NOCTTY), "rb") as opened:
            for number in saved:
                os.dup2(opened.fileno(), number)
        yield
    finally:
        for number, original in saved.items():
            os.dup2(original, number)
            os.close(original)


@contextlib.contextmanager
def _attended(run: ScenarioRun, person: Person) -> Iterator[None]:
    # The person is shown every terminal that has no mirror, so each gets a blind one.
    terminals = [program for program in run.programs if isinstance(program, Terminal)]
    for terminal in terminals:
        terminal.mirror = lambda data: None
    # A violation is blocked, so it can wait for the verdict and need not throw the person out.
    after_turn = run.loop.after_turn
    run.loop.after_turn = lambda: None
    # Withholding would blank all that the person sees. The secrets that are known stay masked.
    was_withholding = run.masker.is_withholding
    run.masker.is_withholding = False
    run.loop.sources.append(person)
    try:
        yield
    finally:
        run.loop.sources.remove(person)
        run.masker.is_withholding = was_withholding
        run.loop.after_turn = after_turn
        for terminal in terminals:
            terminal.mirror = None


def _resume(run: ScenarioRun, person: Person, terminal: Terminal, window: Size | None) -> None:
    # The program keeps the size at which it failed, unless the window cannot show that.
    size = terminal.size
    if window and (window.columns < size.columns or window.rows < size.rows):
        terminal.resize(window)
    terminal.mirror = None
    person.attend({}, {})
    assert terminal.mirror
    drawing = _drawing(terminal, run.masker.frame(terminal.frame()), window or size)
    terminal.mirror(drawing.encode(errors="replace"))
    person.use(terminal)


def _open_a_shell(run: ScenarioRun, person: Person, window: Size | None) -> None:
    # Cleanup steps must still find the scenario's own terminals.
    last = run.last_terminal
    run.terminal_name = None
    command = read_command(["bash" if shutil.which("bash") else "sh"], run.values)
    try:
        person.use(start_terminal(run, command, size=window))
    finally:
        run.last_terminal = last


def _drawing(terminal: Terminal, frame: Frame, window: Size) -> str:
    """What brings the person's terminal to the state that the program believes it is in."""
    rows = [_painted(row) for row in frame.rows]
    row, column = frame.cursor
    if terminal.display.on_alternate_screen:
        if window.rows > len(rows):
            reminder = f"mockrun --debug: {_HOW_TO_GO_ON}"[: window.columns - 1]
            rows.append(RichStyle(reverse=True).render(reminder))
        text = f"\x1b[?{modes.ALTERNATE_SCREEN_WITH_CURSOR}h\x1b[H" + "\r\n".join(rows)
    else:
        while len(rows) > row + 1 and not rows[-1]:
            rows.pop()
        text = "\r\n".join(rows)
    text += "\x1b[A" * (len(rows) - 1 - row) + f"\x1b[{column + 1}G"
    if not frame.cursor_visible:
        text += f"\x1b[?{modes.CURSOR_VISIBLE}l"
    wanted = terminal.display.modes
    for number in (
        wanted.application_cursor and modes.APPLICATION_CURSOR,
        wanted.bracketed_paste and modes.BRACKETED_PASTE,
        wanted.mouse,
        wanted.mouse_encoding,
    ):
        if number:
            text += f"\x1b[?{number}h"
    return text


def _painted(row: Row) -> str:
    pieces = runs(row, inked_width(row))
    return "".join(RichStyle.parse(rich_style(style)).render(text) for text, style in pieces)
