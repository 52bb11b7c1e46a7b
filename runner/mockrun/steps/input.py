"""Steps that type."""

import time
from typing import Annotated, Any

from mockrun.problem import BadValue, StepFailed
from mockrun.steps import explaining, values
from mockrun.steps.files import open_regular
from mockrun.steps.output import await_exit_news
from mockrun.steps.run import ScenarioRun
from mockrun.steps.table import OneOf, Values, step
from mockrun.steps.values import Text, encoded
from mockrun.terminal.pace import PATIENCE
from mockrun.terminal.terminal import Terminal
from mockrun.variables import expand
from mockrun.vt.keys import encode_key, encode_paste
from mockrun.vt.modes import InputModes

ESCAPE_PAUSE = 0.15  # programs wait about this long for the rest of a key that starts with ESC
_FILE_BLOCK = 1 << 20
_INPUT_BUFFER = 4096


def _bytes_or_path(field: str, raw: Any, known: Values) -> bytes | str:
    text = expand(raw, known)
    return values.path(text) if field == "file" else values.hexadecimal(text) if field == "hex" else encoded(text)


def _key(name: str) -> str:
    try:
        encode_key(name, InputModes())
    except ValueError as error:
        raise BadValue(
            str(error), 'Name one key at a time, as in [ctrl+a, enter]. To type text, use "write".'
        ) from error
    return name


@step("write", needs_terminal=True)
def write(run: ScenarioRun, what: Annotated[bytes | str, OneOf(("text", "hex", "file"), _bytes_or_path)]) -> None:
    if isinstance(what, bytes):
        return send(run, what)
    file = open_regular(run, what)
    if file is None:
        raise StepFailed(f"The file {what} does not exist.", 'Add it under "files", or check its path.')
    with file:
        while block := file.read(_FILE_BLOCK):
            send(run, block)
    return None


@step("write_line", needs_terminal=True)
def write_line(run: ScenarioRun, text: Text = "") -> None:
    send(run, encoded(text) + b"\r")


@step("press", needs_terminal=True)
def press(run: ScenarioRun, keys: Annotated[list[str], values.each_of(_key)]) -> None:
    terminal = run.terminal
    for index, key in enumerate(keys):
        data = encode_key(key, current_modes(run, terminal))
        if index and not terminal.is_open:
            return  # typed ahead, as in `send`
        send(run, data)
        terminal.escape_is_pending = data.endswith(b"\x1b")


@step("paste", needs_terminal=True)
def paste(run: ScenarioRun, text: Text) -> None:
    try:
        data = encode_paste(text, current_modes(run, run.terminal))
    except ValueError as error:
        raise StepFailed(str(error), 'To send these very bytes, use "write".') from error
    send(run, data)


def current_modes(run: ScenarioRun, terminal: Terminal) -> InputModes:
    _let_escape_stand_alone(run, terminal)
    terminal.read()
    return terminal.display.modes


def send(run: ScenarioRun, data: bytes) -> None:
    """The step's timeout limits how long the program may take none of it, not how long all of it takes."""
    terminal = run.terminal
    keyboard = terminal.keyboard
    _let_escape_stand_alone(run, terminal)
    done_at = keyboard.taken + len(data)
    # What fits the kernel's buffer is typed ahead, so it must not matter how soon the program exits meanwhile.
    is_typed_ahead = terminal.is_open and len(data) < _INPUT_BUFFER
    if terminal.is_open:
        keyboard.overlong_line = False
        keyboard.type(data)
        terminal.write()
    while not keyboard.is_idle:
        taken = keyboard.taken
        run.restart_clock()
        run.deadline += PATIENCE  # the keyboard's own waiting is not the program's fault
        run.wait_until(
            lambda: keyboard.is_idle or keyboard.taken > taken,  # noqa: B023 (called at once)
            lambda: StepFailed(
                f"The program did not read its input {run.within}. {explaining.state(terminal)}", explaining.WAIT_LONGER
            ),
        )
        if keyboard.taken >= done_at and not keyboard.awaits_echo:
            break  # what is left are replies to the program's own queries
    if keyboard.overlong_line:
        longest = terminal.device.line_modes().longest_line
        raise StepFailed(
            f"The terminal is in line mode, where it would cut this line at {longest} bytes.",
            'Send shorter lines. If the program is about to read keys one by one, first add "wait_for: {input: raw}".',
        )
    if keyboard.taken < done_at and not is_typed_ahead:
        await_exit_news(run, terminal)
        raise StepFailed(
            f"{explaining.ending(terminal)} before this could be typed.", "See on the screen why it ended so early."
        )


def _let_escape_stand_alone(run: ScenarioRun, terminal: Terminal) -> None:
    """The pause counts from when the program has read the Escape, which on a busy machine may be much later."""
    if terminal.escape_is_pending:
        terminal.escape_is_pending = False
        run.loop.wait_until(
            lambda: not terminal.device.unread_input(), min(run.deadline, time.monotonic() + 2), poll=True
        )
        run.pause(ESCAPE_PAUSE)
