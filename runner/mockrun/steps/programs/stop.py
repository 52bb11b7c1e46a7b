"""Ending a program in a way that lets it save its state."""

from __future__ import annotations

import signal
import sys
import time
from typing import TYPE_CHECKING

from mockrun.language import values
from mockrun.language.fields import field
from mockrun.language.spec import step
from mockrun.processes import messages, tree
from mockrun.steps.programs import on_windows
from mockrun.terminal import windows

if TYPE_CHECKING:
    from mockrun.engine.run import Run
    from mockrun.terminal.terminal import Terminal


@step(
    "stop",
    None,
    {"signal": "TERM", "grace": "10s"},
    terminal=lambda _: False,
    waits=False,
    on_windows=on_windows.only_interrupt,
)
def stop(
    run: Run,
    number: int = field(
        values.SIGNAL, "The default is INT.", "TERM", key="signal", default=signal.SIGINT
    ),
    grace: float = field(
        values.DURATION, "How long they may take to end. The default is 2s.", "10s", default=2.0
    ),
) -> None:
    """Signal all that this terminal started, wait for it to end, then kill what is left.

    A program can then save its state or its coverage. With nothing running, it passes.
    """
    terminal = run.chosen_terminal
    if terminal is None:
        return
    run.settle([terminal])  # a program that is still starting has no handler yet
    if terminal.is_gone:
        return
    run.note_acting([terminal])
    if terminal.exit is None:  # otherwise only its daemons are left, and its status stands
        terminal.note_signal(number)
    _signal(terminal, number)
    if not run.loop.wait_until(lambda: terminal.is_gone, time.monotonic() + grace):
        run.note(
            f"stop: the program was still running {values.spoken(grace)} after "
            f"{messages.signal_name(number)}, so it was killed. "
            'Try another "signal", or a longer "grace".'
        )
        run.kill([terminal])


def _signal(terminal: Terminal, number: int) -> None:
    if sys.platform != "win32":
        # The program that saves may be the child of a shell or of npm, which pass no signal on.
        for process in [tree.Process(pid) for pid in terminal.members()]:
            process.send_signal(number)
    elif terminal.is_open:
        assert isinstance(terminal.device, windows.RelayedConsole)
        terminal.device.interrupt()
