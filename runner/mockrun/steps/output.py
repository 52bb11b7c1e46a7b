"""Steps that look at a terminal's stream of output."""

import time

from mockrun.checks.content import out_of_reach
from mockrun.checks.diffs import text_difference
from mockrun.checks.misses import closest_sentence, spelling_hint
from mockrun.checks.streams import STREAM_CHECK, STREAM_CHECK_OR_REST, Choices, spoken
from mockrun.language import values
from mockrun.language.fields import REQUIRED, beside, field
from mockrun.language.spec import step
from mockrun.model import events
from mockrun.model.problem import StepFailed
from mockrun.processes.activity import Activity
from mockrun.runtime import early_matches, explaining, oversight, typed_text, unwatched
from mockrun.runtime.run import ScenarioRun
from mockrun.steps import windows_limits
from mockrun.terminal.output import StreamSearch
from mockrun.terminal.piped import PipedProgram
from mockrun.terminal.settling import Settling
from mockrun.terminal.terminal import Terminal
from mockrun.vt.matcher import Matcher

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
    first = _first_to_come(run, choices, run.deadline, consumes=len(choices) == 1)
    if first is None or first.found is None:
        raise _not_printed(run, terminal, choices)
    if not run.is_strict:
        early_matches.examine(run, terminal, choices, first.found)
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
    if first := _first_to_come(run, choices, time.monotonic() + watch):
        raise StepFailed(
            f"The program printed {first.search.matcher}, which it must not.",
            'If it is allowed at this point, take it up with an "expect" step before this one.',
        )
    if seconds is None:
        for matcher in choices:
            unwatched.ban(run, terminal, matcher)
    if isinstance(last_used, PipedProgram) and last_used.exit and not run.terminal_name:
        run.last_used = last_used  # the next expect_not makes the same mistake
        run.doubt(
            "terminal",
            '"expect_not" looks at the terminal of an earlier "spawn", not at the "run" before it.',
            'For the "run", add "stdout: {not: ...}" to that step. '
            'For the terminal, name it with "terminal" here and in its "spawn".',
        )


def _first_to_come(
    run: ScenarioRun, choices: Choices, until: float, consumes: bool = False
) -> StreamSearch | None:
    terminal = run.terminal
    searches = [
        StreamSearch(
            terminal.output,
            each,
            run.loop,
            skips_drawing=run.is_strict,
            consumes=consumes,
            deadline=max(until, run.deadline),
        )
        for each in choices
    ]
    settling = Settling(run.loop, lambda: [terminal])

    def earliest() -> StreamSearch | None:
        found = [search for search in searches if search.found]
        return min(found, key=_end_of_match, default=None)

    def is_decided() -> bool:
        decided = [search for search in searches if search.is_decided()]
        first = earliest()
        if len(decided) == len(searches) or first in decided:
            return True
        # More output could lengthen this match, such as the digits of a number.
        return first is not None and settling.is_reached(first.found_at)

    if not run.loop.wait_until(is_decided, until):
        for search in searches:
            search.is_decided(last_look=True)
    first = earliest()
    if first is None and any(each.search.may_have_missed for each in searches):
        raise out_of_reach()
    return first


def _end_of_match(search: StreamSearch) -> int:
    assert search.found
    return search.found.end.offset


def _not_printed(run: ScenarioRun, terminal: Terminal, choices: Choices) -> StepFailed:
    run.await_exit_status(terminal)
    oversight.check_streams(run)
    output = terminal.output
    text = output.recent_text()
    if output.ended:
        message = f"{explaining.ending(terminal)} before it printed {spoken(choices)}."
    else:
        message = f"The program did not print {spoken(choices)} {run.within}. "
        message += explaining.state(terminal)
    hint = ""
    closest = ""
    for matcher in choices:
        if matcher.data:
            message += explaining.last_bytes(run, matcher, output.recent_bytes())
        place = _where_it_is(run, terminal, matcher)
        if not place:
            closest += closest_sentence(run.masker, matcher, text)
        hint = hint or place or spelling_hint(matcher, text)
    message += closest
    hint = hint or explaining.waiting_hint(run, terminal)
    if closest and hint == explaining.WAIT_LONGER and terminal.activity() is not Activity.BUSY:
        hint = "The program printed something close. Correct the step or the program."
    if choices[0].kind == "equals" and (differing := text_difference(choices[0].text, text)):
        return differing.failure(run.masker, message, hint)
    return StepFailed(message, hint)


def _where_it_is(run: ScenarioRun, terminal: Terminal, matcher: Matcher) -> str:
    if matcher.data or matcher.kind == "equals":
        return ""
    output = terminal.output
    with run.bounded():
        is_typed = typed_text.is_in_echo(terminal, matcher, since=0)
        is_printed = typed_text.count_in(matcher, output.recent_printed_text())
    if is_printed and run.is_strict and output.position.offset == output.stale.offset > 0:
        return (
            "It was printed before the last input, and a screen check has gone past it. "
            'If it is still to be seen, use "expect_screen".'
        )
    if is_printed:
        return "It was printed earlier, and a step before this one has already gone past it."
    if is_typed:
        return (
            "It is on the screen only because the scenario typed it. "
            "The program itself did not print it."
        )
    if typed_text.find_on_screen(run, terminal.frame(), matcher):
        return 'It is on the screen, but was drawn in pieces. Use "expect_screen".'
    return ""
