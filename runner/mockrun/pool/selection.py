"""Choosing which of the loaded scenarios run."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from mockrun.model.scenario import Scenario


class Selection(NamedTuple):
    keywords: Sequence[str] = ()
    tags: Sequence[str] = ()
    skip_tags: Sequence[str] = ()
    shard: tuple[int, int] | None = None  # which, from 1, and of how many

    def of(self, scenarios: Sequence[Scenario]) -> list[Scenario]:
        chosen = [scenario for scenario in scenarios if self._wants(scenario)]
        if self.shard is None:
            return chosen
        which, count = self.shard
        # Dealt out by path, so that neither the order of the arguments nor the machine matters.
        in_order = sorted(
            range(len(chosen)), key=lambda index: (_portable_path(chosen[index]), index)
        )
        return [chosen[index] for index in sorted(in_order[which - 1 :: count])]

    def _wants(self, scenario: Scenario) -> bool:
        tags = {tag.casefold() for tag in scenario.tags}
        return (
            (
                not self.keywords
                or any(word.casefold() in scenario.name.casefold() for word in self.keywords)
            )
            and (not self.tags or any(tag.casefold() in tags for tag in self.tags))
            and not any(tag.casefold() in tags for tag in self.skip_tags)
        )


def _portable_path(scenario: Scenario) -> list[str]:
    return [*scenario.here.split(os.sep), os.path.basename(scenario.file)]
