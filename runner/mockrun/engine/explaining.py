"""Words for what a program is doing, and for what it printed."""

import os
import sys

from mockrun.checks.misses import plural
from mockrun.engine.run import Run
from mockrun.model.problem import StepFailed
from mockrun.model.quoting import quoted
from mockrun.processes.activity import Activity
from mockrun.terminal.output import Output
from mockrun.terminal.piped import PipedProgram
from mockrun.terminal.program import Program
from mockrun.terminal.terminal import Terminal
from mockrun.text.matcher import Matcher
from mockrun.text.text_view import as_text

_FIRST_LINES = 5
_LAST_LINES = 15
_LONGEST_LINE = 300
_CTRL_Z = b"\x1a"
NO_SHELL_ABOVE = (
    "Ctrl-Z cannot suspend a program that is spawned directly: it needs a shell above it. "
    'Spawn "bash --norc", and type the command there.'
)
WAIT_LONGER = 'If the program only needs more time, give this step a longer "timeout".'
COMPARE = "Compare it with what is shown, and correct the step or the program."


class FailedInTerminal(StepFailed):
    """The screen to show with it is this terminal's, whichever the step was about."""

    terminal: Terminal


def about(run: Run, program: Program, failure: StepFailed) -> StepFailed:
    """The failure, with what that program has printed."""
    if isinstance(program, PipedProgram):
        failure.detail = printed(run, program)
    elif isinstance(program, Terminal):
        failure = FailedInTerminal(failure.message, failure.hint, location=failure.location)
        failure.terminal = program
    failure.program = program.number
    return failure


def waiting_hint(run: Run, program: Program | None) -> str:
    """Why something has not come from a program, or from any of the scenario's."""
    if program is None:
        return _hint_by_state([each for each in run.programs if not each.is_helper])
    if not isinstance(program, Terminal):
        return _hint_by_state([program])
    if program.output.ended:
        return "Compare it with the screen, and correct the step or the program."
    if is_idle_suspend(program, program.typing.last_byte):
        if program.raises_signal(program.typing.last_byte):
            return NO_SHELL_ABOVE
        return f"{_hint_by_state([program])}\n{NO_SHELL_ABOVE}"  # the key may also mean "undo"
    return _typing_hint(run, program) or _hint_by_state([program])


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


def _hint_by_state(programs: list[Program]) -> str:
    looks = [program.look() for program in programs]
    activities = {look.activity for look in looks} - {Activity.ENDED}
    if not activities:
        return COMPARE
    if activities == {Activity.STOPPED}:
        return 'The program is stopped by a signal. To let it go on, add "signal: CONT".'
    if activities & {Activity.BUSY, Activity.RESTING}:
        return WAIT_LONGER
    if not all(look.is_exact for look in looks):
        return f"The program may be waiting for input. {WAIT_LONGER}"
    return (
        "The program is waiting for input, so more time is unlikely to help. "
        "Type what it asks for first, or correct this step."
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


def ending(terminal: Terminal) -> str:
    """Why no more output can come, as the start of a sentence."""
    if terminal.was_hung_up:
        return "The terminal was hung up"
    return f"The program {terminal.exit}" if terminal.exit else "The program closed its terminal"


def state(terminal: Terminal) -> str:
    return f"It {terminal.exit}." if terminal.exit else "It is still running."


def excerpt(run: Run, text: str) -> str:
    return quoted(_shortened(run.masker.excerpt(text)))


def last_lines(run: Run, text: str) -> str:
    """Of a long text, also the first few: an error's cause often stands there."""
    lines = _lines(run, text)
    left_out = len(lines) - _FIRST_LINES - _LAST_LINES
    if left_out > 1:
        lines[_FIRST_LINES:-_LAST_LINES] = [f"({plural(left_out, 'line')} left out)"]
    return "\n".join(lines)


def start_and_end(run: Run, output: Output) -> str:
    recent = output.recent_bytes(consumed_too=True)
    if len(recent) == output.spool.end:
        return last_lines(run, as_text(recent))
    first = _lines(run, as_text(output.first_bytes))[:_FIRST_LINES]
    last = _lines(run, as_text(recent))[-_LAST_LINES:]
    gap = f"(the middle of {output.spool.end:,} bytes left out)"
    return "\n".join([*first, gap, *last])


def scrolled_start(run: Run, terminal: Terminal) -> str:
    """The first lines of an output that is too long for its screen."""
    output = terminal.output
    is_long = output.recent_bytes(consumed_too=True).count(b"\n") >= terminal.size.rows
    if not is_long or terminal.display.on_alternate_screen:
        return ""
    first = _lines(run, as_text(output.first_bytes))[:_FIRST_LINES]
    return "\n".join(["[the start of the output]", *first, "(left out up to the screen)"])


def _lines(run: Run, text: str) -> list[str]:
    return [_shortened(line) for line in run.masker.excerpt(text).rstrip("\n").split("\n")]


def _shortened(line: str) -> str:
    if len(line) <= _LONGEST_LINE:
        return line
    half = _LONGEST_LINE // 2
    return f"{line[:half]}…{line[-half:]}"


def printed(run: Run, program: PipedProgram) -> str:
    shown = []
    outputs = {
        "stdout": program.stdout,
        "stderr": program.stderr,
        "after its exit, by what it started": program.after_exit,
    }
    for name, output in outputs.items():
        if output and (text := start_and_end(run, output)).strip():
            shown.append(f"[{name}]\n{text}")
    return "\n".join(shown) or "(nothing was printed)"


def last_bytes(run: Run, matcher: Matcher, data: bytes) -> str:
    """What came in place of exact bytes, spelt as the matcher is."""
    data = run.masker.raw(data)[-80:]
    if not data:
        return ""
    if matcher.kind == "hex":
        return f"\nThe last bytes were {data.hex(' ')}."
    return f"\nThe last bytes were {quoted(data.decode('ascii', 'backslashreplace'))}."
