"""Finding the text in a step that a failure is about, and what to write in its place."""

import copy
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from mockrun.engine.run import Run
from mockrun.language.registry import STEPS
from mockrun.loading.shaping import texts_in
from mockrun.loading.source import Node, Source
from mockrun.model.problem import BadValue, Rewording
from mockrun.model.scenario import Step
from mockrun.model.variables import expand, references
from mockrun.model.variables import texts_in as written_texts
from mockrun.review.templates import respelt
from mockrun.text.masking import MASK, WITHHELD
from mockrun.text.text_view import normalize

Path = tuple[str | int, ...]

_OWN_VARIABLES = ("root", "home", "work", "here", "project", "shared", "pid")  # the last one wins


class Place(NamedTuple):
    number: int  # of the step, counting on through the cleanup
    path: Path  # inside its fields


class Amendment(NamedTuple):
    """Both texts are spelt as in a scenario."""

    place: Place
    old: str
    new: str
    rewording: Rewording

    @property
    def lost_variables(self) -> list[str]:
        """With any, the change belongs where they get their value."""
        return sorted(set(references(self.old)) - set(references(self.new)))


def amended(steps: Iterable[Step], amendments: Iterable[Amendment]) -> list[Step]:
    changed = list(steps)
    for (number, path), _, new, _ in amendments:
        fields: Any = copy.deepcopy(changed[number].fields)
        holder = fields
        for part in path[:-1]:
            holder = holder[part]
        holder[path[-1]] = new
        changed[number] = changed[number]._replace(fields=fields)
    return changed


def places_of(run: Run, number: int, wanted: str) -> Iterator[tuple[Place, str]]:
    """The texts of that step that ask for `wanted`. A negative check's are never among them."""
    step = run.scenario.all_steps[number]
    known = run.variables.for_step(step)
    paths: dict[Node, Path] = {}
    fields = _as_node(step.fields, (), paths)
    for role, node, is_negative, _ in texts_in(fields, STEPS[step.kind].schema):
        if role not in ("matched", "bytes") or is_negative:
            continue
        try:
            text = run.masker.text(expand(node.value, known))
        except BadValue:
            continue
        if normalize(text).strip() == normalize(wanted).strip():
            yield Place(number, paths[node]), node.value


def amendment_for(
    run: Run, number: int, rewording: Rewording, ruled_out: Collection[Place]
) -> Amendment | None:
    for place, old in places_of(run, number, rewording.wanted):
        if place in ruled_out or holds_a_secret(run, old) or WITHHELD in rewording.found:
            continue
        new = respelt(old, rewording.found, _values(run, number, old), place.path[-1] == "like")
        if new and new != old and not (run.masker and new.count(MASK) > old.count(MASK)):
            return Amendment(place, old, new, rewording)
    return None


def holds_a_secret(run: Run, text: str) -> bool:
    return run.masker.of_wholes().text(text) != text


def _values(run: Run, number: int, written: str) -> dict[str, str]:
    """Masked: mockrun's own, those that were captured, and those that steps have used so far."""
    steps = run.scenario.all_steps[: number + 1]
    known = run.variables.for_step(steps[-1])
    texts = written_texts([step.fields for step in steps])
    names = [name for text in texts for name in references(text)]
    names += [*run.scenario.secrets, *sorted(run.variables.captured), *run.scenario.ports]
    names += [*_OWN_VARIABLES, *references(written)]
    return {name: run.masker.text(known[name]) for name in names if name in known}


def _as_node(value: Any, path: Path, paths: dict[Node, Path]) -> Node:
    if isinstance(value, dict):
        value = {key: _as_node(item, (*path, key), paths) for key, item in value.items()}
    elif isinstance(value, list):
        value = [_as_node(item, (*path, index), paths) for index, item in enumerate(value)]
    node = Node(value, Source("", "", ""), 0, 0)
    paths[node] = path
    return node
