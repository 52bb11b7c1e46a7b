"""Steps that let no output pass unchecked."""

from __future__ import annotations

import math
import re
import time
from typing import TYPE_CHECKING

from mockrun.checks import diffs, rewording
from mockrun.checks.diffs import Difference
from mockrun.checks.misses import spelling_hint
from mockrun.checks.streams import STREAM_CHECK_OR_REST, Choices, spoken
from mockrun.engine import explaining
from mockrun.language.fields import REQUIRED, beside
from mockrun.language.spec import step
from mockrun.model.problem import StepFailed
from mockrun.steps.output import not_printed, searching
from mockrun.steps.output.expect import expected_on_windows
from mockrun.terminal.output import StreamSearch
from mockrun.terminal.settling import Settling
from mockrun.text.anchored import AnchoredSearch
from mockrun.text.matcher import Matcher

if TYPE_CHECKING:
    from mockrun.engine.run import Run

_MOST_SHOWN = 1 << 14  # bytes
_ANY_TEXT = Matcher("regex", r"\S", pattern=re.compile(r"\S"))


@step(
    "expect_next",
    "Saved\n",
    {"like": "Order * placed\n", "filled": True},
    terminal=True,
    on_pipes=True,
    asserts=True,
    reads_stream=True,
    on_windows=expected_on_windows,
)
def expect_next(run: Run, choices: Choices = beside(STREAM_CHECK_OR_REST, REQUIRED)) -> None:
    """As "expect", but only blank space may come before it. Other output fails it at once.

    A * at the end of "like" takes the rest of the line.
    """
    searches = searching.searches_for(run, choices, run.deadline, kind=AnchoredSearch)
    first = searching.first_of(run, searches)
    if first:
        searching.consume(run, first)
    elif all(each.search.is_refuted for each in searches):
        raise _other_output(run, choices)
    else:
        raise not_printed.failure(run, run.terminal, choices)


@step("expect_no_more", None, terminal=True, on_pipes=True, asserts=True, reads_stream=True)
def expect_no_more(run: Run) -> None:
    """Wait until the program has settled, and check that only blank space is unconsumed.

    After "expect_exit", it sees all that the program ever printed.
    """
    terminal = run.terminal
    search = StreamSearch(terminal.output, _ANY_TEXT, run.loop)
    settling = Settling(run.loop, lambda: [terminal])

    def is_decided() -> bool:
        is_settled = settling.is_reached(terminal.last_activity)
        return bool(search.look(thorough=True)) or is_settled

    run.loop.wait_until(is_decided, math.inf)
    if search.found:
        text = diffs.trimmed(_whole_of_it(run))
        first_line = explaining.excerpt(run, text.strip().partition("\n")[0])
        raise Difference("", text + "\n", 1, is_cut=False).failure(
            run.masker,
            f"The program printed more than the steps expect: {first_line}.",
            'If that is right, add it in an "expect_next" step before this one.',
            shows_line_ends=False,
        )


def _whole_of_it(run: Run) -> str:
    """The unconsumed output. Its first letter may decide, but a person needs to see more."""
    terminal = run.terminal
    output = terminal.output
    offset = output.position.offset
    began = time.monotonic()
    settling = Settling(run.loop, lambda: [terminal])
    run.loop.wait_until(
        lambda: settling.is_reached(began) or output.spool.end - offset > _MOST_SHOWN, run.deadline
    )
    data = output.spool.read(offset, _MOST_SHOWN) if offset < output.spool.end else b""
    text, view = output.position.view.read(output.drawing.blanked(data, offset))
    return (text + view.rest) if text.strip() else output.recent_text()


def _other_output(run: Run, choices: Choices) -> StepFailed:
    terminal = run.terminal
    text = diffs.trimmed(_whole_of_it(run)) + "\n"
    matcher = choices[0]
    if not matcher.text.lstrip("\n").startswith(" "):
        text = text.lstrip()  # such as the blank after a prompt
    hint = spelling_hint(matcher, text)
    with run.bounded():
        later = None if matcher.data else next(matcher.spans(text), None)
        if later and matcher.kind != "equals":
            count = text[: later.end].rstrip().count("\n") + 1
            hint = (
                "The expected text came, but after other output. If that output is right, add it "
                'to the scenario. To pass over it, write "expect" in place of "expect_next".'
            )
        else:
            count = _lines_in_its_place(matcher, text)
        came = "\n".join(text.split("\n")[:count])
        message = "The program printed something other than the text that was expected next."
        if "\n" not in matcher.text.strip() or len(choices) > 1:
            first_line = explaining.excerpt(run, came.strip().partition("\n")[0])
            message = f"The program printed {first_line} where {spoken(choices)} was expected next."
        if matcher.data:
            message += explaining.last_bytes(run, matcher, terminal.output.recent_bytes())
        failure = diffs.not_exactly(run.masker, matcher, came, message, hint or explaining.COMPARE)
    if matcher.kind in ("text", "like"):
        wanted = run.masker.text(matcher.text)
        failure.rewording = rewording.at_the_start(wanted, run.masker.excerpt(text))
    return failure


def _lines_in_its_place(matcher: Matcher, text: str) -> int:
    """Down to its own last line if that came, so that a line put in shows as that."""
    lines = text.split("\n")
    wanted = [line for line in matcher.lines() if any(map(str.strip, line.pieces))]
    if matcher.kind == "equals" or not wanted:
        return len(lines)
    own = matcher.text.strip().count("\n") + 1
    last = wanted[-1].with_its_ends(is_whole=True)
    ends = [number for number, line in enumerate(lines, 1) if last.match(line)]
    return next((end for end in ends if end >= own), ends[-1] if ends else own)
