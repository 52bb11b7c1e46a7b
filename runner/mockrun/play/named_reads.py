"""A denied read of a path that the scenario itself names fails it.

Programs look at many files that they can do without, so a denied read is usually only a note. But
`grep -q secret /outside/log || echo clean` has shown nothing if the file could not be read.
"""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping

from mockrun.isolation import advice
from mockrun.isolation.paths import is_within
from mockrun.model.problem import BadValue, StepFailed
from mockrun.model.variables import expand
from mockrun.play.denials import describe
from mockrun.runtime.run import ScenarioRun

_WORD = r"""(?:\\ |[^\s"'`=:,;|&<>()])+"""
_QUOTED = r""""([^"\n]+)"|'([^'\n]+)'"""


def fail_if_denied(run: ScenarioRun) -> None:
    policy = run.sandbox.policy
    denied = [each for each in run.observations if each.finding.outcome == "unreadable"]
    named = set(_named_paths(run)) if denied else set()
    for denial, step in denied:
        if policy.tolerates(denial.path) or not any(_covers(run, n, denial.path) for n in named):
            continue
        tolerate = f"isolation: {{tolerate: [{advice.as_yaml(denial.path)}]}}"
        raise StepFailed(
            f"{describe(denial)}, which this scenario names, and was denied. "
            "So the scenario has not shown what it seems to.",
            f"If it is meant to be denied, add this to the scenario:  {tolerate}",
            location=step.location if step else run.scenario.location,
        )


def _covers(run: ScenarioRun, named: str, denied: str) -> bool:
    """A folder stands for what is in it, unless it is as wide as /tmp or the home."""
    above = os.path.dirname(named)
    if named == denied:
        return above != named  # a lone slash is seldom a path
    sandbox = run.sandbox
    is_wide = os.path.dirname(above) == above or sandbox.caller.covers_a_home(named)
    is_above_own = is_within(sandbox.project, named) or is_within(sandbox.scratch.path, named)
    return is_within(denied, named) and not is_wide and not is_above_own


def _named_paths(run: ScenarioRun) -> Iterator[str]:
    scenario = run.scenario
    parts = [each.fields for each in (*scenario.steps, *scenario.cleanup)]
    parts += [file.fields for file in scenario.files]
    stubs = [stub.rules for stub in scenario.stubs.values()]
    words = {word for text in _texts([parts, stubs, scenario.env]) for word in _words(run, text)}
    for word in words:
        if "/" in word:
            yield from _places(run, word)


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from _texts(list(value.values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item)


def _words(run: ScenarioRun, text: str) -> Iterator[str]:
    """Whatever in a text may be a path. A value may be one word with spaces, or hold several."""
    yield from (_expanded(run, word) for word in _split(text))
    yield from _split(_expanded(run, text))


def _split(text: str) -> list[str]:
    bare = [word.replace("\\ ", " ") for word in re.findall(_WORD, text)]
    return [text, *bare, *(double or single for double, single in re.findall(_QUOTED, text))]


def _expanded(run: ScenarioRun, text: str) -> str:
    with contextlib.suppress(BadValue):  # a step that would have captured it has not run
        return expand(text, run.values)
    return text


def _places(run: ScenarioRun, word: str) -> Iterator[str]:
    """Where the word may lead. A glob names the folder that is listed for it."""
    spellings = {word, re.sub(r"[^/]*[*?\[].*", "", word)}
    for start in (run.sandbox.scratch.work, run.sandbox.project):
        for spelling in filter(None, spellings):
            with contextlib.suppress(OSError, ValueError):
                yield os.path.realpath(os.path.join(start, spelling))
