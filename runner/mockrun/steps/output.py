"""Steps that look at a terminal's stream of output."""

import time

from mockrun.problem import StepFailed, Trouble
from mockrun.steps import explaining
from mockrun.steps.matchers import Wanted
from mockrun.steps.run import ScenarioRun
from mockrun.steps.table import step
from mockrun.steps.values import Duration
from mockrun.terminal.output import Lookout, Output
from mockrun.terminal.terminal import Terminal
from mockrun.vt.matcher import Matcher
from mockrun.vt.text_view import as_text

_EXIT_NEWS = 0.5


@step("expect", needs_terminal=True, asserts=True)
def expect(run: ScenarioRun, matcher: Wanted) -> None:
    terminal = run.terminal
    lookout = Lookout(terminal.output, matcher, run.loop, run.deadline, consumes=True)
    if not _look(run, lookout, run.deadline):
        raise _not_printed(run, terminal, matcher)
    assert lookout.found
    terminal.output.consume(lookout.found.end)
    run.capture(lookout.found.captures)


@step("expect_not", needs_terminal=True, asserts=True)
def expect_not(run: ScenarioRun, matcher: Wanted, for_: Duration = 0.2) -> None:
    until = time.monotonic() + for_
    if _look(run, Lookout(run.terminal.output, matcher, run.loop, max(until, run.deadline)), until):
        raise StepFailed(
            f"The program printed {matcher}, which it must not.",
            'If it is allowed at this point, take it up with an "expect" step before this one.',
        )


def find_in_whole(run: ScenarioRun, output: Output, matcher: Matcher) -> bool:
    """For an output that has ended. Nothing is consumed."""
    lookout = Lookout(output, matcher, run.loop, run.deadline)
    if _look(run, lookout, run.deadline) and lookout.found:
        run.capture(lookout.found.captures)
    return lookout.found is not None


def _look(run: ScenarioRun, lookout: Lookout, deadline: float) -> bool:
    if not run.loop.wait_until(lookout.is_decided, deadline):
        lookout.is_decided(last_look=True)
    if lookout.found is None and lookout.search.may_have_missed:
        raise out_of_reach()
    return lookout.found is not None


def out_of_reach() -> Trouble:
    return Trouble(
        "This regex could span more than the 2 million characters that are held at once, so it cannot be judged.",
        'Look for its beginning and its end in two steps, or use "text".',
    )


def await_exit_news(run: ScenarioRun, terminal: Terminal) -> None:
    """The end of output can come just before the exit status that explains it."""
    if terminal.output.ended and not terminal.was_hung_up:
        run.loop.wait_until(lambda: terminal.exit, time.monotonic() + _EXIT_NEWS)


def _not_printed(run: ScenarioRun, terminal: Terminal, matcher: Matcher) -> StepFailed:
    await_exit_news(run, terminal)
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
    if modes.canonical and terminal.keyboard.echoed and not terminal.keyboard.echoed.endswith((b"\n", b"^C")):
        return 'The program gets a line only after Enter. Use "write_line" in place of "write".'
    return explaining.WAIT_LONGER
