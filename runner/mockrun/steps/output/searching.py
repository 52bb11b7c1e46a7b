"""Waiting for the first of several texts in a terminal's stream of output."""

import time

from mockrun.checks import content
from mockrun.checks.streams import Choices
from mockrun.engine.run import Run
from mockrun.model import events
from mockrun.terminal.output import Output, StreamSearch
from mockrun.terminal.settling import Settling
from mockrun.text.search import Search

_LONGEST_TRACED = 1 << 14  # of a match: a recording's block of lines fits


def searches_for(
    run: Run,
    choices: Choices,
    until: float,
    consumes: bool = False,
    kind: type[Search] = Search,
    output: Output | None = None,
) -> list[StreamSearch]:
    output = output or run.terminal.output
    deadline = max(until, run.deadline)
    return [
        StreamSearch(output, each, run.loop, consumes=consumes, deadline=deadline, kind=kind)
        for each in choices
    ]


def consume(run: Run, search: StreamSearch) -> None:
    """A step has passed on what this search found."""
    found = search.found
    assert found
    terminal = run.terminal
    for hooks in run.hooks:
        hooks.output_checked(terminal, search.search.matcher, found)
    terminal.output.consume(found.end)
    run.capture(found.captures)
    if run.log.is_traced:
        run.log.emit(events.Matched(time.monotonic(), found.text[:_LONGEST_TRACED]))


def first_of(
    run: Run, searches: list[StreamSearch], until: float | None = None
) -> StreamSearch | None:
    """Without `until`, it waits for as long as the step may, and a match can still come."""
    terminal = run.terminal
    settling = Settling(run.loop, lambda: [terminal])

    def earliest() -> StreamSearch | None:
        found = [search for search in searches if search.found]
        return min(found, key=_end_of_match, default=None)

    def is_decided() -> bool:
        undecided = [search for search in searches if not search.is_decided()]
        if not undecided:
            return True
        first = earliest()
        if first is None:
            return False
        # More output could lengthen an undecided match, such as the digits of a number.
        return first not in undecided or settling.is_reached(first.found_at)

    if not (run.wait_for(is_decided) if until is None else run.loop.wait_until(is_decided, until)):
        for search in searches:
            search.is_decided(last_look=True)
    first = earliest()
    if first is None and any(each.search.may_have_missed for each in searches):
        raise content.out_of_reach()
    return first


def _end_of_match(search: StreamSearch) -> int:
    assert search.found
    return search.found.end.offset
