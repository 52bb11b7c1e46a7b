"""Snapshots that nothing uses.

That is read from the files, and not from a run: a scenario that is skipped, not selected or fails
early keeps its snapshots. A part of a name that only a run knows may be anything.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence

from mockrun.loading.discovery import is_scenario_folder, is_yaml, shown_path
from mockrun.loading.loader import Loaded
from mockrun.model.problem import Location
from mockrun.model.scenario import Scenario
from mockrun.model.variables import REFERENCE, texts_in, values_under
from mockrun.review.changes import Change, Kind

_FOLDER = "__snapshots__"
# Of scenarios that are no file, and of the project's setup.
_NO_FILES_STEMS = ("stdin", "scenario", "session", "mockrun")


def unused_snapshots(
    paths: Sequence[str], chosen: Sequence[Scenario], load: Callable[[list[str]], Loaded]
) -> Iterator[Change]:
    """Of the chosen files, and of files that are gone from a folder among `paths`."""
    folders = {os.path.join(each.here, _FOLDER, _stem(each.file)) for each in chosen}
    for path in filter(os.path.isdir, paths):
        folders.update(_orphans(os.path.abspath(path)))
    for folder in sorted(filter(os.path.isdir, folders)):
        stem = os.path.basename(folder)
        here = os.path.dirname(os.path.dirname(folder))
        is_linked = os.path.realpath(folder) != os.path.join(os.path.realpath(here), _FOLDER, stem)
        owners = _namesakes(here, stem)
        if is_linked or stem in _NO_FILES_STEMS:
            continue
        loaded = load([each for each in owners if is_yaml(each)])
        if loaded.problems or not all(map(is_yaml, owners)):
            continue  # another tool may keep its snapshots there
        used = {pattern for each in loaded.scenarios for pattern in _patterns(each)}
        for name in sorted(os.listdir(folder)):
            path = os.path.join(folder, name)
            is_used = any(re.fullmatch(rf"(?is){each}\.txt", name) for each in used)
            if name.endswith(".txt") and os.path.isfile(path) and not is_used:
                yield Change(Kind.UNUSED_SNAPSHOT, Location(shown_path(path)), "", "")


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def _namesakes(folder: str, stem: str) -> list[str]:
    names = (name for name in os.listdir(folder) if _stem(name).casefold() == stem.casefold())
    paths = (os.path.join(folder, name) for name in names)
    return [path for path in paths if not os.path.isdir(path)]


def _orphans(top: str) -> Iterator[str]:
    for folder, inner, files in os.walk(top):
        if _FOLDER in inner and any(map(is_yaml, files)):
            for stem in os.listdir(os.path.join(folder, _FOLDER)):
                if not _namesakes(folder, stem):
                    yield os.path.join(folder, _FOLDER, stem)
        inner[:] = [name for name in inner if is_scenario_folder(os.path.join(folder, name))]


def _patterns(scenario: Scenario) -> Iterator[str]:
    steps = scenario.all_steps
    unknown = {*scenario.constants, *scenario.secrets}
    unknown.update(name for step in steps for name in step.captures)
    unknown.update(name for step in steps for scope in step.scopes for name, _ in scope.values)
    known = {name: value for name, value in scenario.vars.items() if "${" not in value}

    def pattern(name: str) -> str:
        pieces = REFERENCE.split(name)  # texts, with the names between them
        for index, piece in enumerate(pieces):
            if index % 2 == 0:
                pieces[index] = re.escape(piece)
            elif piece in known and piece not in unknown:
                pieces[index] = re.escape(known[piece])
            else:
                pieces[index] = ".*"
        return "".join(pieces)

    written = [scenario.written(), [{step.kind: step.fields} for step in steps]]
    # A step or a field. One name too many does no harm.
    for name in texts_in(list(values_under("snapshot", written))):
        yield ".*" if scenario.secrets else pattern(name)  # a secret in a name is masked
