"""Steps that look at a terminal's stream of output."""

from __future__ import annotations

import re
import time
from functools import partial
from typing import TYPE_CHECKING

from mockrun import waits
from mockrun.checks.streams import STREAM_CHECK, STREAM_CHECK_OR_REST, Choices
from mockrun.language import values
from mockrun.language.fields import REQUIRED, beside, field
from mockrun.language.spec import Arguments, step
from mockrun.language.values import is_text
from mockrun.model.problem import BadValue, StepFailed
from mockrun.steps.output import not_printed, searching, unwatched
from mockrun.terminal import piped

if TYPE_CHECKING:
    from mockrun.engine.run import Run


_CONTROL_SEQUENCE = rb"\x1b\[[0-?]*[ -/]*[@-~]?"


def expected_on_windows(arguments: Arguments, is_absent: bool = False) -> None:
    for matcher in arguments["choices"] or ():
        if b"\0" in matcher.data or not is_text(matcher.data):
            raise BadValue(
                "A Windows console gives text, so these bytes can never come from it.",
                "Look for text.",
            )
        rest, count = re.subn(_CONTROL_SEQUENCE, b"", matcher.data)
        if count and (is_absent or not rest):
            raise BadValue(
                "A Windows console adds and rewrites control sequences, "
                "so this would not test the program's own.",
                'Use "expect_screen".',
            )


@step(
    "expect",
    "Welcome",
    {"regex": r"PID:(?P<child>\d+)", "timeout": "30s"},
    {"any": ["Saved", {"like": "Kept * files"}]},
    terminal=True,
    on_pipes=True,
    asserts=True,
    reads_stream=True,
    on_windows=expected_on_windows,
)
def expect(run: Run, choices: Choices = beside(STREAM_CHECK_OR_REST, REQUIRED)) -> None:
    """Wait for this in the output, and consume the output up to its end.

    It fails at once when no more output can come.
    """
    searches = searching.searches_for(run, choices, run.deadline, consumes=len(choices) == 1)
    first = searching.first_of(run, searches)
    if first is None:
        raise not_printed.failure(run, run.terminal, choices)
    searching.consume(run, first)


@step(
    "expect_not",
    "Error",
    {"text": "Error", "for": "1s"},
    terminal=True,
    on_pipes=True,
    asserts=True,
    reads_stream=True,
    on_windows=partial(expected_on_windows, is_absent=True),
    hooks=lambda: [unwatched.Turns],
    negates=True,
)
def expect_not(
    run: Run,
    choices: Choices = beside(STREAM_CHECK, REQUIRED),
    seconds: float | None = field(
        values.DURATION,
        'How long to watch. The default is 200ms, or this step\'s own "timeout".',
        "1s",
        key="for",
    ),
) -> None:
    """Check that this is not in the unconsumed output, and does not come for a while."""
    assert run.step
    last_used = run.programs.last_used
    terminal = run.terminal
    watch = seconds
    if watch is None:
        watch = run.timeout if "timeout" in run.step.fields else waits.ABSENCE
    until = time.monotonic() + watch
    searches = searching.searches_for(run, choices, until)
    for errors in terminal.outputs[1:]:  # on pipes, an error is what a person means most of all
        searches += searching.searches_for(run, choices, until, output=errors)
    if first := searching.first_of(run, searches, until):
        if first in searches[len(choices) :]:
            raise StepFailed(
                f"The program printed {first.search.matcher} to its error output, "
                "which it must not.",
                "Correct the program, or make this text more exact.",
            )
        raise StepFailed(
            f"The program printed {first.search.matcher}, which it must not.",
            'If it is allowed at this point, take it up with an "expect" step before this one.',
        )
    if seconds is None:
        run.pass_over_step()
        for matcher in choices:
            run.part(unwatched.Turns).ban(terminal, matcher)
    if isinstance(last_used, piped.PipedProgram) and last_used.exit and not run.terminal_name:
        run.programs.last_used = last_used  # the next expect_not makes the same mistake
        run.doubt(
            "terminal",
            '"expect_not" looks at the terminal of an earlier "spawn", not at the "run" before it.',
            'For the "run", add "stdout: {not: ...}" to that step. '
            'For the terminal, name it with "terminal" here and in its "spawn".',
        )
