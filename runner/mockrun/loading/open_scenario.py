"""A scenario that takes further steps. Each is checked against those before it, as in a file."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from mockrun.loading.documents import read_steps
from mockrun.loading.known import Known
from mockrun.loading.loader import Loader
from mockrun.loading.parsing import parse
from mockrun.loading.source import Node, Source
from mockrun.loading.step_list import MOST_STEPS, StepList
from mockrun.model.scenario import Scenario, Step


class Addition(NamedTuple):
    """Further steps, and what they need that the scenario may not have yet."""

    written: tuple[tuple[Step, ...], ...] = ()  # for each as it was written: an include has several
    ports: tuple[str, ...] = ()
    constants: Mapping[str, str] = {}
    secrets: tuple[str, ...] = ()  # values
    has_company: bool = False  # the caller has threads or processes, which may act meanwhile


class OpenScenario:
    """It starts with no step, whatever `scenario` has. `take` some, and `keep` those that pass."""

    def __init__(self, loader: Loader, scenario: Scenario) -> None:
        self._loader = loader
        self._scenario = scenario
        self._context = loader.context_of(scenario.project)
        known = Known(scenario.here, scenario.project, scenario.constants, self._context.from_setup)
        nowhere = Source(scenario.file, "", scenario.here)
        known.define({name: Node(text, nowhere, 1, 1) for name, text in scenario.vars.items()}, [])
        path = os.path.join(scenario.here, os.path.basename(scenario.file))
        names = {key: [entry.name for entry in own] for key, own in scenario.entries.items()}
        # The includes of the cleanup have numbers below MOST_STEPS.
        self._kept = StepList(known, [], self._context.read_included, path, names, MOST_STEPS)
        self._taken: list[StepList] = []  # after each of the steps that were last taken

    def names(self) -> set[str]:
        """Of the variables that have a value by now."""
        return set(self._kept.known.values)

    def parse(self, source: Source) -> Node:
        """Its first document. Raises InvalidScenarios, in which secrets are masked."""
        with self._loader.checking(source) as problems:
            documents = parse(source, problems)
        return documents[0]

    def take(self, steps: Node) -> Addition:
        """A list of steps, after those that were kept. Raises InvalidScenarios."""
        self._taken = []
        written = []
        latest = self._kept
        with self._loader.checking(steps.source) as problems:
            for each in read_steps(steps, problems):
                latest = latest.branch(problems)
                latest.known.every = []
                written.append(tuple(_placed(step, steps.source) for step in latest.of([each])))
                self._taken.append(latest)
            secrets = self._new_secrets()
            self._context.masker.add(secrets)
        return Addition(tuple(written), tuple(latest.known.ports), latest.known.constants, secrets)

    def keep(self, count: int) -> None:
        """So many of the steps that were last taken. What the others defined is forgotten."""
        if count:
            self._kept = self._taken[count - 1]

    def _new_secrets(self) -> tuple[str, ...]:
        """An include can define one, and a step can be the first to name one in the environment."""
        names = {*self._scenario.secrets, *(f"env.{name}" for name in self._scenario.secrets)}
        defined = (pair for each in self._taken for pair in each.known.every)
        return tuple(value for name, value in defined if name in names)


def _placed(step: Step, source: Source) -> Step:
    """The source may be a piece of a longer text."""
    if step.included_at:
        return step._replace(included_at=source.at(step.included_at).line)
    return step
