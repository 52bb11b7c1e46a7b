"""Ending a program in a way that lets it save its state."""

import signal
import sys
import time

from mockrun.language import values
from mockrun.language.fields import field
from mockrun.language.spec import step
from mockrun.processes.messages import signal_name
from mockrun.processes.tree import Process
from mockrun.runtime.run import ScenarioRun
from mockrun.steps import windows_limits
from mockrun.terminal.terminal import Terminal

if sys.platform == "win32":
    from mockrun.terminal.windows import RelayedConsole


@step(
    "stop",
    None,
    {"signal": "TERM", "grace": "10s"},
    terminal=lambda _: False,
    waits=False,
    on_windows=windows_limits.only_interrupt,
)
def stop(
    run: ScenarioRun,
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
            f'{signal_name(number)}, so it was killed. Try another "signal", or a longer "grace".'
        )
        run.kill([terminal])


def _signal(terminal: Terminal, number: int) -> None:
    if sys.platform != "win32":
        # The program that saves may be the child of a shell or of npm, which pass no signal on.
        for process in [Process(pid) for pid in terminal.members()]:
            process.send_signal(number)
    elif terminal.is_open:
        assert isinstance(terminal.device, RelayedConsole)
        terminal.device.interrupt()
