"""--debug: at a failure, the person takes over the live terminal, or gets a shell in the root.

This runs in a worker. A worker has no terminal of its own, so it opens the person's by name.
"""

import contextlib
import os
import shutil
import sys
from collections.abc import Iterator

from rich.style import Style as RichStyle

from mockrun.by_hand.listener import InputListener
from mockrun.engine.launching import start_terminal
from mockrun.engine.run import Run
from mockrun.engine.session import Session
from mockrun.language.commands import read_command
from mockrun.model.frame import Frame, Row
from mockrun.model.result import Failure, ScenarioResult
from mockrun.model.scenario import Size
from mockrun.processes.channel import Channel
from mockrun.report.console import Printer
from mockrun.report.lines import Line, failure_lines, heading, safe
from mockrun.terminal.terminal import Terminal
from mockrun.vt import modes
from mockrun.vt.painting import inked_width, rich_style, runs

assert sys.platform != "win32"

from mockrun.by_hand.person import Person  # noqa: E402 (it exists only on POSIX)

_HOW_TO_GO_ON = "To go on, end it, or press Ctrl+] three times."


def play_and_pause(device: str, session: Session, _: Channel) -> ScenarioResult:
    """A driver. `device` is the path of the person's terminal."""
    scenario = session.job.scenario
    if session.open():
        session.do_all(scenario.steps)
        session.conclude()
        if session.status == "failed" and scenario.known_failure is None:
            failure = session.run.masker.everywhere(session.failure)
            with session.handed_over():
                _hand_over(device, session, failure)
    return session.close()


def _hand_over(device: str, session: Session, failure: Failure | None) -> None:
    run = session.run
    terminal = run.chosen_terminal
    if terminal and (terminal.exit or terminal.is_piped or not terminal.is_open):
        terminal = None
    with _as_standard_streams(device), Person(InputListener()) as person:
        with open(1, "w", errors="backslashreplace", closefd=False) as screen:
            Printer(screen).lines(_introduction(session, failure, terminal))
        with _attended(run, person), person.at_the_terminal(run) as window:
            if terminal:
                _resume(run, person, terminal, window)
            else:
                _open_a_shell(run, person, window)


def _introduction(
    session: Session, failure: Failure | None, terminal: Terminal | None
) -> Iterator[Line]:
    run = session.run
    assert failure
    what = "This is a shell in its work folder."
    if terminal:
        what = "This is its live terminal."
        failure = failure._replace(frame=None)
    yield [("DEBUG", "bold cyan"), *heading(session.job.result("failed", failure))[1:]]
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
def _attended(run: Run, person: Person) -> Iterator[None]:
    # The person is shown every terminal that has no mirror, so each gets a blind one.
    terminals = [program for program in run.programs if isinstance(program, Terminal)]
    for terminal in terminals:
        terminal.mirror = lambda data: None
    run.loop.sources.append(person)
    try:
        yield
    finally:
        run.loop.sources.remove(person)
        for terminal in terminals:
            terminal.mirror = None


def _resume(run: Run, person: Person, terminal: Terminal, window: Size | None) -> None:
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


def _open_a_shell(run: Run, person: Person, window: Size | None) -> None:
    # Cleanup steps must still find the scenario's own terminals.
    last = run.programs.last_terminal
    run.terminal_name = None
    command = read_command(["bash" if shutil.which("bash") else "sh"], run.values)
    try:
        person.use(start_terminal(run, command, size=window))
    finally:
        run.programs.last_terminal = last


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
