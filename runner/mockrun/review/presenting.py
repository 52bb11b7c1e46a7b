"""A review's questions, for people and as data."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from mockrun.model.problem import Compared, Location
from mockrun.report.as_json import scenario_data
from mockrun.report.comparison_lines import comparison_lines
from mockrun.report.lines import Line, counted, safe
from mockrun.review.changes import Change, Hunk, Kind, hunks_of
from mockrun.review.questions import Question
from mockrun.review.search import Proposals

_MOST_PLACES = 5


def place_of(hunk: Hunk) -> Location:
    change = hunk.change
    if change.kind in (Kind.EXAMPLE, Kind.SNAPSHOT) and not change.obstacle:
        return change.location._replace(line=hunk.lines.start + 1)
    return change.location


def question_lines(question: Question, number: int, total: int) -> Iterator[Line]:
    places = list(dict.fromkeys(map(place_of, question.hunks)))
    if question.kinds == {Kind.UNUSED_SNAPSHOT}:
        title = f"Delete {counted(len(places), 'snapshot')} that nothing uses"
    elif question.kinds == {Kind.NEW_SNAPSHOT}:
        title = "A new snapshot"
    else:
        title = f"The text has changed in {counted(len(places), 'place')}"
    yield [(f"CHANGE {number} of {total}", "bold cyan"), (f"  {title}", "bold")]
    if question.kinds == {Kind.UNUSED_SNAPSHOT}:
        yield from ([(f"  {safe(str(place))}", "")] for place in places)
    else:
        yield from _hunk_lines(question.hunks)


def pointed_out_lines(change: Change) -> Iterator[Line]:
    yield [("BY HAND", "bold yellow"), (f"  {safe(change.obstacle)}", "")]
    yield from _hunk_lines(hunks_of(change))
    yield []


def _hunk_lines(hunks: Iterable[Hunk]) -> Iterator[Line]:
    """Each spelling of the change once, above the places that have it."""
    variants: dict[tuple[str, str], list[Location]] = defaultdict(list)
    for hunk in hunks:
        texts = (hunk.old.replace("\r\n", "\n"), hunk.new.replace("\r\n", "\n"))
        if texts[0].strip() != texts[1].strip():
            texts = (texts[0].strip(), texts[1].strip())
        variants[texts].append(place_of(hunk))
    for index, ((old, new), places) in enumerate(variants.items()):
        lines = list(comparison_lines(Compared(old, new, None, labels=("before", "now"))))
        yield from lines[1:] if index else lines
        names = [str(place) for place in dict.fromkeys(places)]
        more = f", and {len(names) - _MOST_PLACES} more" if names[_MOST_PLACES:] else ""
        yield [(f"  in {safe(', '.join(names[:_MOST_PLACES]))}{more}", "dim")]


def proposals_data(proposals: Proposals) -> dict[str, Any]:
    return {
        "exit_code": proposals.exit_code,
        "changes": [
            {"places": [_hunk_data(hunk) for hunk in question.hunks]}
            for question in proposals.questions
        ],
        "by_hand": [
            {"reason": change.obstacle, "places": list(map(_hunk_data, hunks_of(change)))}
            for change in proposals.pointed_out
        ],
        "failures": [scenario_data(each) for each in proposals.run.scenarios if not each.ok],
    }


def _hunk_data(hunk: Hunk) -> dict[str, Any]:
    place = place_of(hunk)
    where = {"kind": hunk.change.kind.value, "file": place.file, "line": place.line}
    return where | {"old": hunk.old, "new": hunk.new}
