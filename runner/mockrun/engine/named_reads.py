"""A denied read of a path that the scenario itself names fails it.

Programs look at many files that they can do without, so a denied read is usually only a note. But
`grep -q secret /outside/log || echo clean` has shown nothing if the file could not be read.
"""

import contextlib
import os
import re
from collections.abc import Iterator

from mockrun.engine.denials import describe
from mockrun.engine.hooks import Hooks
from mockrun.engine.run import Run
from mockrun.isolation import advice
from mockrun.isolation.paths import is_within
from mockrun.model.problem import BadValue, StepFailed
from mockrun.model.scenario import Step
from mockrun.model.variables import expand, texts_in

_WORD = r"""(?:\\ |[^\s"'`=:,;|&<>()])+"""
_QUOTED = r""""([^"\n]+)"|'([^'\n]+)'"""


class NamedReads(Hooks):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._written = run.scenario.written()

    def before_step(self, step: Step) -> None:
        if not self.run.scenario.steps:  # it gets them as it goes
            self._written.append(step.fields)

    def after_teardown(self, has_passed: bool) -> None:
        if has_passed:
            _fail_if_denied(self.run, self._written)


def _fail_if_denied(run: Run, written: object) -> None:
    policy = run.sandbox.policy
    denied = [each for each in run.observations if each.finding.outcome == "unreadable"]
    named = set(_named_paths(run, written)) if denied else set()
    for denial, step in denied:
        if policy.tolerates(denial.path) or not any(_covers(run, n, denial.path) for n in named):
            continue
        tolerate = f"isolation: {{tolerate: [{advice.as_literal(denial.path)}]}}"
        raise StepFailed(
            f"{describe(denial)}, which this scenario names, and was denied. "
            "So the scenario has not shown what it seems to.",
            f"If it is meant to be denied, add this to the scenario:  {tolerate}",
            location=step.location if step else run.scenario.location,
        )


def _covers(run: Run, named: str, denied: str) -> bool:
    """A folder stands for what is in it, unless it is as wide as /tmp or the home."""
    above = os.path.dirname(named)
    if named == denied:
        return above != named  # a lone slash is seldom a path
    sandbox = run.sandbox
    is_wide = os.path.dirname(above) == above or sandbox.caller.covers_a_home(named)
    is_above_own = is_within(sandbox.project, named) or is_within(sandbox.scratch.path, named)
    return is_within(denied, named) and not is_wide and not is_above_own


def _named_paths(run: Run, written: object) -> Iterator[str]:
    words = {word for text in texts_in(written) for word in _words(run, text)}
    for word in words:
        if "/" in word:
            yield from _places(run, word)


def _words(run: Run, text: str) -> Iterator[str]:
    """Whatever in a text may be a path. A value may be one word with spaces, or hold several."""
    yield from (_expanded(run, word) for word in _split(text))
    yield from _split(_expanded(run, text))


def _split(text: str) -> list[str]:
    bare = [word.replace("\\ ", " ") for word in re.findall(_WORD, text)]
    return [text, *bare, *(double or single for double, single in re.findall(_QUOTED, text))]


def _expanded(run: Run, text: str) -> str:
    with contextlib.suppress(BadValue):  # a step that would have captured it has not run
        return expand(text, run.values)
    return text


def _places(run: Run, word: str) -> Iterator[str]:
    """Where the word may lead. A glob names the folder that is listed for it."""
    spellings = {word, re.sub(r"[^/]*[*?\[].*", "", word)}
    for start in (run.sandbox.scratch.work, run.sandbox.project):
        for spelling in filter(None, spellings):
            with contextlib.suppress(OSError, ValueError):
                yield os.path.realpath(os.path.join(start, spelling))
