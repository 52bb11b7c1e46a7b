"""From whatever went wrong to the event that the verdict reads."""

import contextlib
import time

from mockrun.checks.misses import Miss
from mockrun.engine import denials, exits, explaining
from mockrun.engine.run import Run
from mockrun.engine.set_up import MissingRequirement
from mockrun.isolation.foreign import PortOfAnother
from mockrun.isolation.sandbox import Breach
from mockrun.language.values import spoken
from mockrun.model import events
from mockrun.model.frame import Frame
from mockrun.model.problem import (
    Explained,
    Interrupted,
    ProgramNotFound,
    Trouble,
    Unsafe,
    explained,
)
from mockrun.model.result import Failure, Status
from mockrun.terminal.piped import PipedProgram
from mockrun.terminal.program import Program
from mockrun.terminal.terminal import Terminal
from mockrun.vt.on_screen import has_joined_emoji

_MOST_BAD_ENDS = 3
_JOINED_EMOJI = (
    "The screen shows a joined emoji, which xterm draws as wide as its parts. If the program "
    'counts it as one character, add "emulate: modern" to the scenario.'
)


class Violated(Exception):
    """The watcher has seen a violation."""


def failed(run: Run, error: Exception) -> events.Failed:
    status, cause, words = _classify(run, error)
    if status == "failed" and run.stillness:
        words.message += (
            f"\nmockrun did not wait {spoken(run.timeout)}, because {run.stillness.value}."
        )
    run.stillness = None
    causes = []
    try:
        for hooks in reversed(run.hooks) if status == "failed" else ():
            causes += hooks.explain()
    except Exception as better:
        status, cause, words = _classify(run, better)
    terminal = run.shown_terminal
    if isinstance(words, explaining.FailedInTerminal):
        terminal = words.terminal
    if isinstance(words, PortOfAnother):
        terminal = None  # its screen would only show the server complaining of the same
    frame = _frame(terminal)
    hints = [words.hint]
    details = [words.detail]
    if status == "failed":
        if isinstance(run.programs.last_used, Terminal) and exits.was_not_found(
            run.programs.last_used
        ):
            cause = "not_found"
        details += _other_output(run, terminal, words) + causes
        output = words.detail or (frame.text if frame else "")
        hints += [hooks.advise(output) for hooks in reversed(run.hooks)]
        hints.append(denials.denied_read_hint(run, output))
        if frame and run.scenario.emulate != "modern" and has_joined_emoji(frame):
            hints.append(_JOINED_EMOJI)
    elif cause == "violation":
        hints = [*(hooks.advise("") for hooks in reversed(run.hooks)), *hints]
    hints.append(run.scenario.case)
    if run.masker.is_withholding:
        hints.append(
            "The output is withheld, because it may hold a secret that is not captured yet."
        )
    failure = Failure(
        location=words.location or run.place,
        message=words.message,
        hint="\n".join(filter(None, hints)),
        detail="\n\n".join(filter(None, details)),
        diff=words.diff,
        frame=frame,
        step_name=run.step.name if run.step and not words.location else "",
        compared=words.compared,
        wants_update=words.wants_update,
        rewording=words.rewording,
    )
    return events.Failed(time.monotonic(), status, failure, run.phase, cause, words.program)


def _classify(run: Run, error: Exception) -> tuple[Status, events.Cause, Explained]:
    if isinstance(error, Violated):
        return "unsafe", "violation", denials.explain_violations(run)
    if isinstance(error, Interrupted):
        words = Explained("The run was interrupted here, so this scenario has no verdict.")
        return "error", "interrupt", words
    if isinstance(error, Breach):
        return "unsafe", "breach", error
    if isinstance(error, Unsafe):
        return "unsafe", "", error
    if isinstance(error, MissingRequirement):
        return "skipped" if run.settings.skip_missing else "failed", "not_found", error
    if isinstance(error, ProgramNotFound):
        return "failed", "not_found", error
    if isinstance(error, Miss):
        return "failed", "", error.explain()
    if isinstance(error, Explained) and not isinstance(error, Trouble):
        return "failed", "", error
    return "error", "", explained(error)


def _other_output(run: Run, shown: Terminal | None, words: Explained) -> list[str]:
    """What may explain a failure, besides the screen that is `shown` and the step's own `words`."""
    parts = []
    last = run.programs.last_used
    if (
        isinstance(last, PipedProgram)
        and last.exit
        and any(each.spool.end for each in last.outputs)
    ):
        printed = explaining.printed(run, last)
        if printed not in words.detail:
            parts.append(f"{_title(last)} {last.exit}. It printed:\n{printed}")
    dialogue = run.chosen_terminal
    if dialogue and dialogue.is_piped and not words.detail and last is dialogue:
        parts.append(explaining.printed(run, dialogue))
    if shown and shown.exit and shown.exit.code != 0:
        parts.append(explaining.scrolled_start(run, shown))
    ended_badly = filter(exits.has_ended_badly, run.programs.every())
    for program in list(ended_badly)[-_MOST_BAD_ENDS:]:
        is_shown = program is shown or (program is dialogue and program is last)
        if is_shown and str(program.exit) in words.message:
            continue
        parts.append(f"{_title(program)} {program.exit}.")
        if not is_shown and program.is_piped:
            parts[-1] += f" It printed:\n{explaining.printed(run, program)}"
        elif not is_shown and program.outputs[0].spool.end:
            parts[-1] += f" It printed:\n{explaining.start_and_end(run, program.outputs[0])}"
    return parts


def _title(program: Program) -> str:
    if program.location is None:
        return program.name
    return f"{program.name}, started in line {program.location.line},"


def _frame(terminal: Terminal | None) -> Frame | None:
    with contextlib.suppress(OSError):  # out of descriptors, the emulator cannot even be imported
        return terminal.frame() if terminal else None
    return None
