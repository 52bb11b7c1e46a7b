"""Finding the file that an `include` names, and refusing one that must not be read."""

import functools
import os
from typing import NamedTuple

from mockrun.isolation.paths import is_within, is_within_any
from mockrun.isolation.real_home import current_caller
from mockrun.loading.discovery import is_yaml
from mockrun.model.problem import BadValue

DEEPEST_INCLUDE = 16


class IncludedFile(NamedTuple):
    path: str  # as it is named
    real: str  # with links resolved


class Includes:
    def __init__(self, project: str, scenario_path: str) -> None:
        self.open = [os.path.realpath(scenario_path)]  # the files that are being read, by real path
        self._project = os.path.realpath(project)
        self._look_up = functools.cache(self._look_up_now)

    def find(self, folder: str, name: str) -> IncludedFile:
        found = self._look_up(folder, name)
        if found.real in self.open:
            raise BadValue(
                f"{name} includes itself, directly or through other files.", "Remove one include."
            )
        if len(self.open) > DEEPEST_INCLUDE:
            raise BadValue(
                f"Includes are nested deeper than the limit of {DEEPEST_INCLUDE}.",
                "Use fewer levels.",
            )
        return found

    def _look_up_now(self, folder: str, name: str) -> IncludedFile:
        path = os.path.normpath(os.path.join(folder, name))
        if "\0" in path or not os.path.isfile(path):
            raise BadValue(
                f"The file {name} does not exist.", "Its path starts at the folder of this file."
            )
        real = os.path.realpath(path)
        caller = current_caller()
        in_project = is_within(real, self._project) and not caller.covers_a_home(self._project)
        is_nearby = os.path.basename(real).startswith("_") or is_within(
            real, os.path.realpath(folder)
        )
        is_for_including = is_nearby and is_yaml(real)
        # A problem in an included file shows its lines, so no other file in the home is even read.
        if is_within_any(real, caller.real_home) and not (in_project or is_for_including):
            raise BadValue(
                f"{name} lies in your real home, outside the project.", "Move it into the project."
            )
        return IncludedFile(path, real)
