"""Steps that look at a terminal's stream of output."""

import time

from mockrun.language.matchers import Wanted
from mockrun.language.table import step
from mockrun.language.values import Duration
from mockrun.model.problem import StepFailed, Trouble
from mockrun.runtime import explaining
from mockrun.runtime.run import ScenarioRun
from mockrun.terminal.output import Output, StreamSearch
from mockrun.terminal.terminal import Terminal
from mockrun.vt.matcher import Matcher
from mockrun.vt.text_view import as_text


@step("expect", needs_terminal=True, asserts=True)
def expect(run: ScenarioRun, matcher: Wanted) -> None:
    terminal = run.terminal
    search = StreamSearch(terminal.output, matcher, run.loop, run.deadline, consumes=True)
    if not _look(run, search, run.deadline):
        raise _not_printed(run, terminal, matcher)
    assert search.found
    terminal.output.consume(search.found.end)
    run.capture(search.found.captures)


@step("expect_not", needs_terminal=True, asserts=True)
def expect_not(run: ScenarioRun, matcher: Wanted, for_: Duration = 0.2) -> None:
    until = time.monotonic() + for_
    if _look(
        run, StreamSearch(run.terminal.output, matcher, run.loop, max(until, run.deadline)), until
    ):
        raise StepFailed(
            f"The program printed {matcher}, which it must not.",
            'If it is allowed at this point, take it up with an "expect" step before this one.',
        )


def find_in_whole(run: ScenarioRun, output: Output, matcher: Matcher) -> bool:
    """For an output that has ended. Nothing is consumed."""
    search = StreamSearch(output, matcher, run.loop, run.deadline)
    if _look(run, search, run.deadline) and search.found:
        run.capture(search.found.captures)
    return search.found is not None


def _look(run: ScenarioRun, search: StreamSearch, deadline: float) -> bool:
    if not run.loop.wait_until(search.is_decided, deadline):
        search.is_decided(last_look=True)
    if search.found is None and search.search.may_have_missed:
        raise out_of_reach()
    return search.found is not None


def out_of_reach() -> Trouble:
    return Trouble(
        "This regex could span more than the 2 million characters that are held at once, so it cannot be judged.",
        'Look for its beginning and its end in two steps, or use "text".',
    )


def _not_printed(run: ScenarioRun, terminal: Terminal, matcher: Matcher) -> StepFailed:
    run.await_exit_status(terminal)
    output = terminal.output
    text = output.recent_text()
    if output.ended:
        message = f"{explaining.ending(terminal)} before it printed {matcher}."
    else:
        message = f"The program did not print {matcher} {run.within}. {explaining.state(terminal)}"
    if matcher.data:
        message += explaining.last_bytes(run, matcher, output.recent_bytes())
    hint = explaining.spelling_hint(matcher, text) or _stream_hint(terminal, matcher)
    return StepFailed(message + explaining.closest_sentence(run, matcher, text), hint)


def _stream_hint(terminal: Terminal, matcher: Matcher) -> str:
    if matcher.kind == "text":
        if matcher.text in terminal.output.recent_text(consumed_too=True):
            return "It was printed earlier, and a step before this one has already gone past it."
        if matcher.text in as_text(terminal.keyboard.echoed):
            return "It is on the screen only because the scenario typed it. The program itself did not print it."
        if matcher.text in terminal.frame().text:
            return 'It is on the screen, but was drawn in pieces. Use "expect_screen".'
    if terminal.output.ended:
        return "Compare it with the screen, and correct the step or the program."
    modes = terminal.device.line_modes()
    if modes.canonical and not modes.echo and terminal.keyboard.echoed:
        return 'A password prompt drops what is typed too early. Before typing, add "wait_for: {input: hidden}".'
    if (
        modes.canonical
        and terminal.keyboard.echoed
        and not terminal.keyboard.echoed.endswith((b"\n", b"^C"))
    ):
        return 'The program gets a line only after Enter. Use "write_line" in place of "write".'
    return explaining.WAIT_LONGER
