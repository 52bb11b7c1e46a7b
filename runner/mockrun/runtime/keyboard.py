"""Typing into a terminal, for every step that sends input."""

import time

from mockrun.model.problem import StepFailed
from mockrun.runtime import explaining
from mockrun.runtime.run import ScenarioRun
from mockrun.terminal.pace import PATIENCE
from mockrun.terminal.terminal import Terminal
from mockrun.vt.modes import InputModes

ESCAPE_PAUSE = 0.15  # programs wait about this long for the rest of a key that starts with ESC
_INPUT_BUFFER = 4096


def current_modes(run: ScenarioRun, terminal: Terminal) -> InputModes:
    _let_escape_stand_alone(run, terminal)
    terminal.read()
    return terminal.display.modes


def send(run: ScenarioRun, data: bytes) -> None:
    """The step's timeout limits how long the program may take none of it, not how long all of it takes."""
    terminal = run.terminal
    keyboard = terminal.keyboard
    _let_escape_stand_alone(run, terminal)
    terminal.begin_input()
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
                f"The program did not read its input {run.within}. {explaining.state(terminal)}",
                explaining.WAIT_LONGER,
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
        run.await_exit_status(terminal)
        raise StepFailed(
            f"{explaining.ending(terminal)} before this could be typed.",
            "See on the screen why it ended so early.",
        )


def _let_escape_stand_alone(run: ScenarioRun, terminal: Terminal) -> None:
    """The pause counts from when the program has read the Escape, which on a busy machine may be much later."""
    if terminal.escape_is_pending:
        terminal.escape_is_pending = False
        run.loop.wait_until(
            lambda: not terminal.device.unread_input(),
            min(run.deadline, time.monotonic() + 2),
            poll=True,
        )
        run.pause(ESCAPE_PAUSE)
