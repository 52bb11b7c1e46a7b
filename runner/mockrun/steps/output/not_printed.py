"""Saying why an `expect` did not find its text."""

from mockrun.checks.diffs import text_difference, with_closest
from mockrun.checks.misses import spelling_hint
from mockrun.checks.streams import Choices, spoken
from mockrun.engine import explaining
from mockrun.engine.run import Run
from mockrun.model.problem import StepFailed
from mockrun.steps.shared import hints, typed_text
from mockrun.terminal.terminal import Terminal
from mockrun.text.matcher import Matcher

_IN_THE_ERRORS = (
    'It is in the error output. On pipes, "expect" reads only the standard output. '
    'To read both, start the program with "shell", and add 2>&1.'
)


def failure(run: Run, terminal: Terminal, choices: Choices) -> StepFailed:
    run.await_exit_status(terminal)
    output = terminal.output
    text = output.recent_text()
    if output.ended:
        message = f"{explaining.ending(terminal)} before it printed {spoken(choices)}."
    else:
        message = f"The program did not print {spoken(choices)}{run.within}. "
        message += explaining.state(terminal)
    for matcher in choices:
        if matcher.data:
            message += explaining.last_bytes(run, matcher, output.recent_bytes())
    failed = StepFailed(message)
    hint = ""
    for matcher in choices:
        place = _where_it_is(run, terminal, matcher)
        if not place:
            with_closest(failed, run.masker, matcher, text)
        hint = hint or place or spelling_hint(matcher, text)
    if_idle = ""
    if failed.message != message:  # it now shows the closest text
        if_idle = "The program printed something close. Correct the step or the program."
    failed.hint = hint or hints.waiting_hint(run, terminal, if_idle)
    if choices[0].kind == "equals" and (differing := text_difference(choices[0].text, text)):
        return differing.failure(run.masker, failed.message, failed.hint)
    return failed


def _where_it_is(run: Run, terminal: Terminal, matcher: Matcher) -> str:
    if matcher.data or matcher.kind == "equals":
        return ""
    output = terminal.output
    with run.bounded():
        is_typed = typed_text.is_in_echo(terminal, matcher, since=0)
        is_printed = typed_text.count_in(matcher, output.recent_printed_text())
    if is_printed and output.position.offset == output.stale.offset > 0:
        return (
            "It was printed before the last input, and a screen check has gone past it. "
            'If it is still to be seen, use "expect_screen".'
        )
    if is_printed:
        return "It was printed earlier, and a step before this one has already gone past it."
    if terminal.is_piped:
        with run.bounded():
            is_an_error = typed_text.count_in(matcher, terminal.outputs[1].recent_text(True))
        return _IN_THE_ERRORS if is_an_error else ""
    if is_typed:
        return (
            "It is on the screen only because the scenario typed it. "
            "The program itself did not print it."
        )
    if _without_padding(matcher.text) in _without_padding(output.recent_text()):
        return ""  # only blanks at the end of a line differ, which a screen does not show
    if typed_text.find_on_screen(run, terminal.frame(), matcher):
        return 'It is on the screen, but was drawn in pieces. Use "expect_screen".'
    return ""


def _without_padding(text: str) -> str:
    return "\n".join(line.rstrip(" ") for line in text.split("\n"))
