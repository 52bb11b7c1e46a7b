"""Steps that look at a terminal's stream of output."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from mockrun.checks.streams import STREAM_CHECK, STREAM_CHECK_OR_REST, Choices
from mockrun.language import values
from mockrun.language.fields import REQUIRED, beside, field
from mockrun.language.spec import step
from mockrun.model import events
from mockrun.model.problem import StepFailed
from mockrun.runtime import expecting, not_printed, unwatched
from mockrun.steps import windows_limits
from mockrun.terminal import piped

if TYPE_CHECKING:
    from mockrun.runtime.run import ScenarioRun

_USUAL_WATCH = 0.2


@step(
    "expect",
    "Welcome",
    {"regex": r"PID:(?P<child>\d+)", "timeout": "30s"},
    {"any": ["Saved", {"like": "Kept * files"}]},
    terminal=True,
    asserts=True,
    reads_stream=True,
    on_windows=windows_limits.expected_bytes,
)
def expect(
    run: ScenarioRun,
    choices: Choices = beside(STREAM_CHECK_OR_REST, REQUIRED),
) -> None:
    """Wait for this in the output, and consume the output up to its end.

    It fails at once when no more output can come.
    """
    terminal = run.terminal
    first = expecting.first_to_come(run, choices, run.deadline, consumes=len(choices) == 1)
    if first is None or first.found is None:
        raise not_printed.failure(run, terminal, choices)
    unwatched.note_expected(run, terminal, first.search.matcher, first.found)
    terminal.output.consume(first.found.end)
    run.capture(first.found.captures)
    if run.log.is_traced:
        run.log.emit(events.Matched(time.monotonic(), first.found.text[:1000]))


@step(
    "expect_not",
    "Error",
    {"text": "Error", "for": "1s"},
    terminal=True,
    asserts=True,
    reads_stream=True,
    on_windows=windows_limits.absent_bytes,
    negates=True,
)
def expect_not(
    run: ScenarioRun,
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
    last_used = run.last_used
    terminal = run.terminal
    watch = seconds
    if watch is None:
        watch = run.timeout if "timeout" in run.step.fields else _USUAL_WATCH
    if first := expecting.first_to_come(run, choices, time.monotonic() + watch):
        raise StepFailed(
            f"The program printed {first.search.matcher}, which it must not.",
            'If it is allowed at this point, take it up with an "expect" step before this one.',
        )
    if seconds is None:
        for matcher in choices:
            unwatched.ban(run, terminal, matcher)
    if isinstance(last_used, piped.PipedProgram) and last_used.exit and not run.terminal_name:
        run.last_used = last_used  # the next expect_not makes the same mistake
        run.doubt(
            "terminal",
            '"expect_not" looks at the terminal of an earlier "spawn", not at the "run" before it.',
            'For the "run", add "stdout: {not: ...}" to that step. '
            'For the terminal, name it with "terminal" here and in its "spawn".',
        )
