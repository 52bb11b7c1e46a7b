"""What to do about a program that has not answered, or that complains of its arguments."""

import os
import re
import sys

from mockrun.engine.explaining import COMPARE
from mockrun.engine.run import Run
from mockrun.engine.standstill import Stillness
from mockrun.processes.activity import Activity
from mockrun.terminal.program import Program
from mockrun.terminal.terminal import Terminal

_CTRL_Z = b"\x1a"
NO_SHELL_ABOVE = (
    "Ctrl-Z cannot suspend a program that is spawned directly: it needs a shell above it. "
    'Spawn "bash --norc", and type the command there.'
)
WAIT_LONGER = 'If the program only needs more time, give this step a longer "timeout".'


def waiting_hint(run: Run, program: Program | None, if_idle: str = "") -> str:
    """Why something has not come from a program, or from any of the scenario's.

    `if_idle` is better advice, if the caller has any, for a terminal that is not busy.
    """
    if program is None:
        return _hint_by_state(run, [each for each in run.programs if not each.is_helper])
    if not isinstance(program, Terminal):
        return _hint_by_state(run, [program])
    if program.is_piped:
        return _dialogue_hint(run, program)
    if program.output.ended:
        return "Compare it with the screen, and correct the step or the program."
    if program.typing.has_paused_output:
        return 'Ctrl-S has paused the terminal\'s output. To go on, add "press: ctrl+q".'
    if is_idle_suspend(program, program.typing.last_byte):
        if program.raises_signal(program.typing.last_byte):
            return NO_SHELL_ABOVE
        return f"{_hint_by_state(run, [program])}\n{NO_SHELL_ABOVE}"  # the key may also mean "undo"
    return _typing_hint(run, program) or _hint_by_state(run, [program], if_idle)


def _dialogue_hint(run: Run, program: Program) -> str:
    if program.activity() is not Activity.LISTENING:
        return _hint_by_state(run, [program])
    return (
        'The program is waiting for input. It may need a whole line ("write_line"), or the end of '
        'its input ("close_input"). On a pipe, many programs also hold their output back: '
        'for Python, add "env: {PYTHONUNBUFFERED: 1}".'
    )


def _typing_hint(run: Run, terminal: Terminal) -> str:
    """Why a program that waits for input may not have had what was typed."""
    if terminal.activity() is not Activity.LISTENING:
        return ""
    modes = terminal.device.line_modes()
    echoed = terminal.keyboard.echoed
    lacks_enter = terminal.typing.last_byte >= b" "
    if modes.canonical and lacks_enter and (echoed or not modes.echo):
        return 'The program gets a line only after Enter. Use "write_line" in place of "write".'
    if modes.canonical and not modes.echo and echoed:
        return (
            "The program is waiting for a password, and drops what is typed before it asks. "
            'Type it after "wait_for: {input: hidden}".'
        )
    if early_line := terminal.typing.ahead_since:
        return (
            f"The program is waiting for input. It was not reading yet when line {early_line} "
            'typed, and may have dropped that. Before that line, "expect" its prompt.'
        )
    if lacks_enter and terminal.output.drawing.entries(terminal.typing.count, unfinished_too=True):
        return (
            "The program is waiting for input, and no Enter followed the typed text. "
            'If it needs one, use "write_line" in place of "write".'
        )
    return ""


def _hint_by_state(run: Run, programs: list[Program], if_idle: str = "") -> str:
    looks = [program.look() for program in programs]
    activities = {look.activity for look in looks} - {Activity.ENDED}
    if not activities:
        return COMPARE
    if activities == {Activity.STOPPED}:
        return 'The program is stopped by a signal. To let it go on, add "signal: CONT".'
    if Activity.BUSY in activities:
        return WAIT_LONGER
    if run.stillness is Stillness.STUCK:
        return if_idle or COMPARE
    if if_idle or Activity.RESTING in activities:
        return if_idle or WAIT_LONGER
    if not all(look.is_exact for look in looks):
        return f"The program may be waiting for input. {WAIT_LONGER}"
    return (
        "The program is waiting for input, so more time is unlikely to help. "
        "Correct this step, or type what it asks for first."
    )


def is_idle_suspend(terminal: Terminal, key: bytes) -> bool:
    """The kernel does not suspend a process group that has no shell to continue it."""
    if key != _CTRL_Z or not terminal.is_open or sys.platform == "win32":
        return False
    members = terminal.members()
    # A shell with job control keeps its commands in groups of their own.
    return len(terminal.device.foreground(members)) == len(members)


def argument_hint(run: Run, output: str) -> str:
    """The program that was started last may have complained of what it was given."""
    if run.programs.last_started is None:
        return ""
    if run.programs.last_command and run.programs.last_command.unsplit:
        reference = f"${{{run.programs.last_command.unsplit[0]}}}"
        return (
            f"The shell gets {reference} as one word. If it is meant as several words, a pattern "
            f'or a command, use eval, as in:  eval "app {reference}"'
        )
    launch = run.programs.last_started.launch
    for word in launch.argv[1:]:
        if word not in output or os.path.lexists(os.path.join(launch.cwd, word)):
            continue
        if word.startswith("~/"):
            return f"Only a shell replaces ~ in a command. Write ${{home}}{word[1:]}."
        for name, folder in (("here", run.scenario.here), ("project", run.scenario.project)):
            if os.path.isfile(os.path.join(folder, word)):
                return (
                    f"Programs start in an empty folder. Write ${{{name}}}/{word}, "
                    'or copy it in under "files".'
                )
    return ""


def staircase_hint(terminal: Terminal | None) -> str:
    """A terminal that works as usual puts a return before every newline."""
    if terminal is None or terminal.is_piped or terminal.display.on_alternate_screen:
        return ""
    if not re.search(rb"[!-~]\n[!-~]", terminal.output.recent_bytes(consumed_too=True)):
        return ""
    return (
        "Its lines step to the right, because it printed while the terminal was in raw mode. "
        "It must leave raw mode first, or end each line with a return too."
    )
