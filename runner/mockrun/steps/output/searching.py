"""Waiting for the first of several texts in a terminal's stream of output."""

from mockrun.checks import content
from mockrun.checks.streams import Choices
from mockrun.engine.run import Run
from mockrun.terminal.output import StreamSearch
from mockrun.terminal.settling import Settling


def first_to_come(
    run: Run, choices: Choices, until: float, consumes: bool = False
) -> StreamSearch | None:
    terminal = run.terminal
    searches = [
        StreamSearch(
            terminal.output,
            each,
            run.loop,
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
        raise content.out_of_reach()
    return first


def _end_of_match(search: StreamSearch) -> int:
    assert search.found
    return search.found.end.offset
