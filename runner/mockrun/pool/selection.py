"""Choosing which of the loaded scenarios run."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mockrun.model.problem import Location, Problem, did_you_mean
from mockrun.model.scenario import Scenario

COMMAND_LINE = Location("the command line")


class Selection(NamedTuple):
    keywords: Sequence[str] = ()
    tags: Sequence[str] = ()  # Each is one tag, or several with commas between them.
    skip_tags: Sequence[str] = ()
    shard: tuple[int, int] | None = None  # Which, from 1, and of how many.

    def of(self, scenarios: Sequence[Scenario]) -> list[Scenario]:
        chosen = [scenario for scenario in scenarios if self._wants(scenario)]
        if self.shard is None:
            return chosen
        which, count = self.shard
        # Dealt out by path, so that neither the order of the arguments nor the machine matters.
        in_order = sorted(range(len(chosen)), key=lambda index: _portable_path(chosen[index]))
        return [chosen[index] for index in sorted(in_order[which - 1 :: count])]

    def unmatched(self, scenarios: Sequence[Scenario]) -> Iterator[Problem]:
        """A warning for each word that no scenario has. It is probably misspelt."""
        for keyword in self.keywords:
            if not any(_is_named(scenario, keyword) for scenario in scenarios):
                message = f'-k "{keyword}" matches no scenario\'s name.'
                yield Problem(COMMAND_LINE, message, "See the names with --list.")
        known = {tag.casefold() for scenario in scenarios for tag in scenario.tags}
        for tag in _unknown_tags(self.tags, known):
            hint = did_you_mean(tag, known, "See the tags with --list.")
            yield Problem(COMMAND_LINE, f'--tag "{tag}" matches no scenario\'s tag.', hint)
        for tag in _unknown_tags(self.skip_tags, known):
            # A script may skip a tag in every folder, so only a likely slip is worth a word.
            if hint := did_you_mean(tag, known, ""):
                yield Problem(COMMAND_LINE, f'--skip-tag "{tag}" matches no scenario\'s tag.', hint)

    def _wants(self, scenario: Scenario) -> bool:
        if self.keywords and not any(_is_named(scenario, word) for word in self.keywords):
            return False
        if self.tags and not _is_tagged(scenario, self.tags):
            return False
        return not _is_tagged(scenario, self.skip_tags)


def _is_named(scenario: Scenario, keyword: str) -> bool:
    return keyword.casefold() in scenario.name.casefold()


def _is_tagged(scenario: Scenario, values: Sequence[str]) -> bool:
    own = {tag.casefold() for tag in scenario.tags}
    return any(tag.casefold() in own for value in values for tag in (value, *_parts(value)))


def _unknown_tags(values: Sequence[str], known: set[str]) -> Iterator[str]:
    for value in values:
        if value.casefold() not in known:
            yield from (tag for tag in _parts(value) if tag.casefold() not in known)


def _parts(value: str) -> list[str]:
    return [part.strip() for part in value.split(",") if part.strip()]


def _portable_path(scenario: Scenario) -> list[str]:
    return [*scenario.here.split(os.sep), os.path.basename(scenario.file)]
