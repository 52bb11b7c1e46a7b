"""The `stale` and `redraw` doubts: an `expect` was satisfied before the program had answered.

Such a match is looked for again, as `strict` would look. If that finds nothing by the next input,
or by the end, the match was the only one.
"""

from typing import NamedTuple

from mockrun.checks.streams import Choices, spoken
from mockrun.model.problem import Location
from mockrun.runtime.run import ScenarioRun
from mockrun.terminal.output import StreamSearch
from mockrun.terminal.terminal import Terminal
from mockrun.vt.search import StreamMatch

_WORDS = {
    "stale": (
        "{} was found only in output from before the last input, which a screen check had seen.",
        'Expect something that the program prints in answer to that input, or use "expect_screen".',
    ),
    "redraw": (
        "{} was found only where the program drew the line as it was typed.",
        'Expect something that only the answer holds. For the typed line, use "expect_screen".',
    ),
}


class _Suspect(NamedTuple):
    kind: str
    choices: Choices
    location: Location
    searches: list[StreamSearch]


class _Suspects(dict[Terminal, list[_Suspect]]):
    pass


def examine(run: ScenarioRun, terminal: Terminal, choices: Choices, match: StreamMatch) -> None:
    """Call it before the match is consumed."""
    output = terminal.output
    if output.position.offset < output.stale.offset and match.end.offset <= output.stale.offset:
        kind = "stale"
    elif output.ends_in_drawing(match.end.offset):
        kind = "redraw"
    else:
        return
    start = max(output.position, output.stale, key=lambda position: position.offset)
    searches = [StreamSearch(output, each, run.loop, start, skips_drawing=True) for each in choices]
    assert run.step
    suspect = _Suspect(kind, choices, run.step.location, searches)
    for search in searches:
        search.hold_output()
    run.scope.get(_Suspects).setdefault(terminal, []).append(suspect)


def conclude(run: ScenarioRun, terminal: Terminal) -> None:
    """No more output can answer the last input."""
    suspects = run.scope.get(_Suspects).pop(terminal, [])
    if not all(map(_is_cleared, suspects)) and not terminal.output.ended:
        run.settle([terminal])
    for suspect in suspects:
        if not _is_cleared(suspect):
            message, hint = _WORDS[suspect.kind]
            message = message.format(spoken(suspect.choices))
            run.doubt(suspect.kind, message[:1].upper() + message[1:], hint, suspect.location)
        for search in suspect.searches:
            search.release_output()


def _is_cleared(suspect: _Suspect) -> bool:
    return any(search.found or search.look(thorough=True) for search in suspect.searches)
