"""Ending a program in a way that lets it save its state."""

from __future__ import annotations

import signal
import sys
import time
from typing import TYPE_CHECKING

from mockrun.language import values
from mockrun.language.fields import field
from mockrun.language.spec import Arguments, step
from mockrun.model.problem import BadValue
from mockrun.processes import messages, tree
from mockrun.processes.activity import Activity
from mockrun.terminal import dialogue, windows

if TYPE_CHECKING:
    from mockrun.engine.run import Run
    from mockrun.terminal.terminal import Terminal

_CTRL_D = b"\x04"


def _only_interrupt_on_windows(arguments: Arguments) -> None:
    if arguments["chosen"] not in (None, signal.SIGINT):
        raise BadValue('Windows has no signals: there, "stop" sends Ctrl-C.', 'Remove "signal".')


@step(
    "stop",
    None,
    {"signal": "TERM", "grace": "10s"},
    terminal=lambda _: False,
    waits=False,
    on_windows=_only_interrupt_on_windows,
)
def stop(
    run: Run,
    chosen: int | None = field(
        values.SIGNAL,
        "The default is INT, and then the end of its input for a program that only prompts again.",
        "TERM",
        key="signal",
    ),
    grace: float = field(
        values.DURATION, "How long they may take to end. The default is 2s.", "10s", default=2.0
    ),
) -> None:
    """Signal all that this terminal started, wait for it to end, then kill what is left.

    A program can then save its state or its coverage. With nothing running, it passes.
    """
    number = chosen or signal.SIGINT
    terminal = run.chosen_terminal
    if terminal is None:
        return
    run.settle([terminal])  # a program that is still starting has no handler yet
    if terminal.is_gone:
        return
    run.note_acting([terminal])
    if terminal.exit is None:  # otherwise only its daemons are left, and its status stands
        terminal.note_signal(number)
    began = time.monotonic()
    _signal(terminal, number)
    if not chosen and not run.loop.wait_until(lambda: terminal.is_gone, began + grace / 2):
        _end_the_input(run, terminal, signalled_at=began)
    if not run.loop.wait_until(lambda: terminal.is_gone, began + grace):
        run.note(
            f"stop: the program was still running {values.spoken(grace)} after "
            f"{messages.signal_name(number)}, so it was killed. "
            'Try another "signal", or a longer "grace".'
        )
        run.kill([terminal])


def _end_the_input(run: Run, terminal: Terminal, signalled_at: float) -> None:
    """A REPL answers an interrupt with a new prompt, and a person would now press Ctrl-D."""
    has_answered = terminal.last_activity > signalled_at
    if terminal.exit or not has_answered or terminal.activity() is not Activity.LISTENING:
        return
    if isinstance(terminal, dialogue.Dialogue):
        terminal.close_input()
    else:
        terminal.type(_CTRL_D)
        terminal.note_signal(signal.SIGINT)  # it is still being told to end
    run.note("stop: the program went on reading after SIGINT, so its input was ended.")


def _signal(terminal: Terminal, number: int) -> None:
    if sys.platform != "win32":
        # The program that saves may be the child of a shell or of npm, which pass no signal on.
        for process in [tree.Process(pid) for pid in terminal.members()]:
            process.send_signal(number)
    elif isinstance(terminal, dialogue.Dialogue):
        terminal.close_input()  # it has no console to interrupt
    elif terminal.is_open:
        assert isinstance(terminal.device, windows.RelayedConsole)
        terminal.device.interrupt()
