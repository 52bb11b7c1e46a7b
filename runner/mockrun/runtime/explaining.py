"""Words for what a program is doing, and for what it printed."""

import os

from mockrun.model.quoting import quoted
from mockrun.runtime.run import ScenarioRun
from mockrun.terminal.piped import PipedProgram
from mockrun.terminal.program import Program
from mockrun.terminal.terminal import Terminal
from mockrun.vt.matcher import Matcher

_LINES_SHOWN = 15
WAIT_LONGER = 'If the program only needs more time, give this step a longer "timeout".'
COMPARE = "Compare it with what is shown, and correct the step or the program."


def waiting_hint(run: ScenarioRun, program: Program | None) -> str:
    """Why something has not come from a program, or from any of the scenario's."""
    if isinstance(program, Terminal) and program.output.ended:
        return "Compare it with the screen, and correct the step or the program."
    programs = [program] if program else run.programs
    return COMPARE if all(each.is_gone for each in programs) else WAIT_LONGER


def argument_hint(run: ScenarioRun, output: str) -> str:
    """The program that was started last may have complained of a path that it was given."""
    if run.last_program is None:
        return ""
    launch = run.last_program.launch
    for word in launch.argv[1:]:
        if word not in output or os.path.lexists(os.path.join(launch.cwd, word)):
            continue
        if word.startswith("~/"):
            return f"Only a shell replaces ~ in a command. Write ${{home}}{word[1:]}."
        for name, folder in (("here", run.scenario.here), ("project", run.scenario.project)):
            if os.path.isfile(os.path.join(folder, word)):
                return f'Programs start in an empty folder. Write ${{{name}}}/{word}, or copy it in under "files".'
    return ""


def ending(terminal: Terminal) -> str:
    """Why no more output can come, as the start of a sentence."""
    if terminal.was_hung_up:
        return "The terminal was hung up"
    return f"The program {terminal.exit}" if terminal.exit else "The program closed its terminal"


def state(terminal: Terminal) -> str:
    return f"It {terminal.exit}." if terminal.exit else "It is still running."


def last_lines(run: ScenarioRun, text: str) -> str:
    lines = run.masker.excerpt(text).rstrip("\n").split("\n")
    return "\n".join(
        line if len(line) <= 300 else f"{line[:150]}…{line[-150:]}"
        for line in lines[-_LINES_SHOWN:]
    )


def printed(run: ScenarioRun, program: PipedProgram) -> str:
    streams = {"stdout": program.stdout.recent_text(), "stderr": program.stderr.recent_text()}
    shown = [f"[{name}]\n{last_lines(run, text)}" for name, text in streams.items() if text.strip()]
    return "\n".join(shown) or "(nothing was printed)"


def last_bytes(run: ScenarioRun, matcher: Matcher, data: bytes) -> str:
    """What came in place of exact bytes, spelt as the matcher is."""
    data = run.masker.raw(data)[-80:]
    shown = (
        data.hex(" ") if matcher.kind == "hex" else quoted(data.decode("ascii", "backslashreplace"))
    )
    return f"\nThe last bytes were {shown}." if data else ""
