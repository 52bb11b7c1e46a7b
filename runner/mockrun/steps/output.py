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
from mockrun.runtime import explaining
from mockrun.runtime.run import ScenarioRun
from mockrun.steps import windows_limits
from mockrun.terminal.output import StreamSearch
from mockrun.terminal.terminal import Terminal
from mockrun.vt.matcher import Matcher
from mockrun.vt.text_view import as_text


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
    seconds: float = field(
        values.DURATION, "How long to watch. The default is 200ms.", "1s", key="for", default=0.2
    ),
) -> None:
    """Check that this is not in the unconsumed output, and does not come for a while."""
    if first := _first_to_come(run, choices, time.monotonic() + seconds):
        raise StepFailed(
            f"The program printed {first.search.matcher}, which it must not.",
            'If it is allowed at this point, take it up with an "expect" step before this one.',
        )


def _first_to_come(
    run: ScenarioRun, choices: Choices, until: float, consumes: bool = False
) -> StreamSearch | None:
    output = run.terminal.output
    deadline = max(until, run.deadline)
    searches = [StreamSearch(output, each, run.loop, deadline, consumes) for each in choices]

    def earliest() -> StreamSearch | None:
        found = [search for search in searches if search.found]
        return min(found, key=_end_of_match, default=None)

    def is_decided() -> bool:
        decided = [search for search in searches if search.is_decided()]
        return len(decided) == len(searches) or earliest() in decided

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
    output = terminal.output
    text = output.recent_text()
    if output.ended:
        message = f"{explaining.ending(terminal)} before it printed {spoken(choices)}."
    else:
        message = f"The program did not print {spoken(choices)} {run.within}. "
        message += explaining.state(terminal)
    hint = ""
    for matcher in choices:
        if matcher.data:
            message += explaining.last_bytes(run, matcher, output.recent_bytes())
        message += closest_sentence(run.masker, matcher, text)
        hint = hint or spelling_hint(matcher, text) or _where_it_is(terminal, matcher)
    hint = hint or _typing_hint(terminal) or explaining.waiting_hint(run, terminal)
    if choices[0].kind == "equals" and (differing := text_difference(choices[0].text, text)):
        return differing.failure(run.masker, message, hint)
    return StepFailed(message, hint)


def _where_it_is(terminal: Terminal, matcher: Matcher) -> str:
    if matcher.kind != "text":
        return ""
    if matcher.text in terminal.output.recent_text(consumed_too=True):
        return "It was printed earlier, and a step before this one has already gone past it."
    if matcher.text in as_text(terminal.keyboard.echoed):
        return (
            "It is on the screen only because the scenario typed it. "
            "The program itself did not print it."
        )
    if matcher.text in terminal.frame().text:
        return 'It is on the screen, but was drawn in pieces. Use "expect_screen".'
    return ""


def _typing_hint(terminal: Terminal) -> str:
    echoed = terminal.keyboard.echoed
    if terminal.output.ended or not echoed:
        return ""
    modes = terminal.device.line_modes()
    if modes.canonical and not modes.echo:
        return (
            "A password prompt drops what is typed too early. "
            'Before typing, add "wait_for: {input: hidden}".'
        )
    if modes.canonical and not echoed.endswith((b"\n", b"^C")):
        return 'The program gets a line only after Enter. Use "write_line" in place of "write".'
    return ""
