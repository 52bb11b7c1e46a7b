"""Typing into a terminal, for every step that sends input."""

import math
import time
from collections.abc import Callable

from mockrun import waits
from mockrun.engine import explaining
from mockrun.engine.run import Run
from mockrun.model.problem import StepFailed
from mockrun.steps.shared import hints
from mockrun.terminal import dialogue
from mockrun.terminal.listening import Listening
from mockrun.terminal.terminal import Terminal
from mockrun.vt.modes import InputModes

_INPUT_BUFFER = 4096


def current_modes(run: Run, terminal: Terminal) -> InputModes:
    """The modes in which the program will read the next input."""
    _await_listener(run, terminal, b"")
    terminal.read()
    return terminal.display.modes


def send(run: Run, data: bytes) -> None:
    terminal = run.terminal
    if terminal.is_piped:
        _send_on_a_pipe(run, data)
        return
    _await_listener(run, terminal, data)
    _begin_input(run, terminal)
    _type(run, terminal, data)


def send_key(run: Run, encode: Callable[[InputModes], bytes]) -> None:
    """`encode` raises ValueError for a key that needs a keyboard protocol which is not on."""
    terminal = run.terminal

    def encoded() -> bytes:
        try:
            return encode(terminal.display.modes)
        except ValueError:
            return b""

    run.wait_for(lambda: encoded() or not terminal.is_open)
    _await_listener(run, terminal, encoded())
    try:
        data = encode(current_modes(run, terminal))  # the program may have switched them meanwhile
    except ValueError as error:
        raise StepFailed(
            str(error),
            'If the program first asks whether the terminal can, add "emulate: modern" to the '
            "scenario. Otherwise press another key.",
        ) from error
    if terminal.is_open and terminal.raises_signal(data) and hints.is_idle_suspend(terminal, data):
        run.note(hints.NO_SHELL_ABOVE)
    send(run, data)
    terminal.typing.escape_is_pending = data.endswith(b"\x1b")


def wait_only(run: Run, seconds: float) -> None:
    """The next input comes this long after the last, whatever the program is doing then."""
    terminal = run.terminal
    run.pause(terminal.disturbed_at + seconds - time.monotonic())
    terminal.typing.is_ready = True


def send_line(run: Run, text: bytes) -> None:
    """A program that reads key by key may take text and Enter in one read for a paste."""
    terminal = run.terminal
    if terminal.is_piped:
        _send_on_a_pipe(run, text + b"\n")
        return
    _await_listener(run, terminal, text + b"\r")
    _begin_input(run, terminal)
    if text and terminal.is_open and not terminal.device.line_modes().canonical:
        _type(run, terminal, text)
        if terminal.is_open:
            _await_listener(run, terminal, b"\r")
            _type(run, terminal, b"\r")
    else:
        _type(run, terminal, text + b"\r")


def close_input(run: Run) -> None:
    _begin_on_a_pipe(run).close_input()


def _begin_on_a_pipe(run: Run) -> "dialogue.Dialogue":
    """A pipe loses no early input. The wait only keeps one answer apart from the next."""
    program = run.terminal
    assert isinstance(program, dialogue.Dialogue)
    run.loop.wait_until(Listening(run.loop, program, None).is_over, math.inf)
    _begin_input(run, program)
    return program


def _send_on_a_pipe(run: Run, data: bytes) -> None:
    was_running = run.terminal.exit is None
    program = _begin_on_a_pipe(run)
    if program.is_input_closed:
        raise StepFailed("An earlier step has closed the input.", 'Move "close_input" after this.')
    program.type(data)
    while program.pipes.unsent and program.pipes.input:
        _await_reading(run, program, len(program.pipes.unsent))
    # As on a terminal, it does not matter how soon the program exits after a short input.
    if program.pipes.unsent and not (was_running and len(data) < _INPUT_BUFFER):
        run.await_exit_status(program)
        raise StepFailed(
            f"The program {program.exit or 'closed its input'} before this could be written.",
            "See in its output why it ended so early.",
        )


def _await_reading(run: Run, program: "dialogue.Dialogue", left: int) -> None:
    run.restart_clock()
    if not run.wait_for(lambda: len(program.pipes.unsent) < left or not program.pipes.input):
        raise _unread(run, program)


def _begin_input(run: Run, terminal: Terminal) -> None:
    if terminal.typing.step is not run.step:
        terminal.typing.step = run.step
        run.note_acting([terminal])
        terminal.typing.bells_heard = terminal.display.bells
    for hooks in run.hooks:
        hooks.before_typing(terminal)
    terminal.output.skip_what_was_seen()
    terminal.begin_input()


def _await_listener(run: Run, terminal: Terminal, data: bytes) -> None:
    if terminal.typing.is_ready or not terminal.is_open:
        return
    if terminal.typing.escape_is_pending and not terminal.interrupts_work(data):
        _let_escape_stand_alone(run, terminal)
    listening = Listening(run.loop, terminal, data)
    run.loop.wait_until(listening.is_over, math.inf)
    if listening.found_listener:
        terminal.typing.ahead_since = 0
    elif run.step and terminal.is_open and not terminal.raises_signal(data):
        terminal.typing.ahead_since = terminal.typing.ahead_since or run.step.location.line
    terminal.typing.is_ready = True


def _let_escape_stand_alone(run: Run, terminal: Terminal) -> None:
    """A program takes ESC for the Escape key only when its timer for the rest has run out."""
    terminal.typing.escape_is_pending = False
    run.loop.wait_until(Listening(run.loop, terminal, b"").is_over, math.inf)
    timer_at = terminal.look().timer_at
    give_up_at = time.monotonic() + waits.AFTER_ESCAPE_LONGEST
    if timer_at > give_up_at:
        return
    wakeups = terminal.wakeups
    run.pause(waits.AFTER_ESCAPE)

    def has_woken() -> bool:
        terminal.look()
        return terminal.wakeups != wakeups or terminal.is_gone

    if timer_at > time.monotonic():
        run.loop.wait_until(has_woken, give_up_at, poll=True)


def _type(run: Run, terminal: Terminal, data: bytes) -> None:
    keyboard = terminal.keyboard
    done_at = keyboard.taken + len(data)
    # What fits the kernel's buffer counts as typed ahead if the terminal was open when the wait
    # for it began. So it does not matter how soon the program exits meanwhile.
    is_typed_ahead = terminal.typing.is_ready and len(data) < _INPUT_BUFFER
    terminal.type(data)
    while not keyboard.is_idle:
        _await_progress(run, terminal)
        if keyboard.taken >= done_at and not keyboard.awaits_echo:
            break  # what is left are replies to the program's own queries
    if keyboard.overlong_line:
        longest = terminal.device.line_modes().longest_line
        raise StepFailed(
            f"The terminal is in line mode, where it would cut this line at {longest} bytes.",
            "Send shorter lines. If the program is about to read keys one by one, "
            'first add "wait_for: {input: raw}".',
        )
    if keyboard.taken < done_at and not is_typed_ahead:
        run.await_exit_status(terminal)
        raise StepFailed(
            f"{explaining.ending(terminal)} before this could be typed.",
            "See on the screen why it ended so early.",
        )


def _await_progress(run: Run, terminal: Terminal) -> None:
    """The step's timeout limits how long the program may take no input, not how long all takes."""
    keyboard = terminal.keyboard
    taken = keyboard.taken
    run.restart_clock()
    run.deadline += waits.READING  # the keyboard's own waiting is not the program's fault
    if not run.wait_for(lambda: keyboard.is_idle or keyboard.taken > taken):
        raise _unread(run, terminal)


def _unread(run: Run, terminal: Terminal) -> StepFailed:
    return StepFailed(
        f"The program did not read its input{run.within}. {explaining.state(terminal)}",
        hints.waiting_hint(run, terminal),
    )
