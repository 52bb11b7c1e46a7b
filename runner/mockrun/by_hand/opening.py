"""How a scenario begins that starts a command typed in the person's own folder."""

import os
import re
from typing import NamedTuple

from mockrun.isolation.paths import is_within
from mockrun.loading.building import Overrides
from mockrun.loading.discovery import find_project
from mockrun.loading.loader import STAND_IN_STEPS, Loader
from mockrun.model.quoting import as_yaml
from mockrun.model.scenario import Scenario
from mockrun.model.variables import escape_references

# A script that is run stays where it is, because it may need its neighbours.
_SCRIPTS = (
    ".py",
    ".pyz",
    ".js",
    ".mjs",
    ".cjs",
    ".ts",
    ".sh",
    ".bash",
    ".rb",
    ".pl",
    ".php",
    ".lua",
    ".jar",
)
_RUNNERS = re.compile(
    r"(python|pypy|pytest|coverage|uv|poetry|textual|node|nodejs|deno|bun|npx|tsx|ts-node"
    r"|(ba|da|z|k|fi)?sh|ruby|perl|php|lua|luajit|java)[\d.]*"
)


class FirstCommand(NamedTuple):
    words: list[str]  # as a scenario spells them
    fixtures: dict[str, dict[str, str]]

    def files_section(self) -> list[str]:
        entries = [
            f"  {as_yaml(name)}: {as_yaml(source)}" for name, source in self.fixtures.items()
        ]
        return ["files:", *entries] if entries else []

    def empty_scenario(self, name: str, folder: str, overrides: Overrides) -> Scenario:
        """With the project's defaults."""
        text = "\n".join([*self.files_section(), STAND_IN_STEPS])
        return Loader(overrides).text(text, name, folder).valid()[0]


def opening(command: list[str], folder: str, copies: bool = True) -> FirstCommand:
    """Programs start in the scratch root, so a named file is copied there, or named in full."""
    folder = os.path.abspath(folder)
    project = find_project(folder)[0]
    words, fixtures = [], {}
    for index, word in enumerate(command):
        path, spelt = os.path.abspath(word), escape_references(word)
        if os.path.isfile(path) and (index > 0 or os.path.dirname(word)):
            can_copy = copies and not os.path.isabs(word) and is_within(path, os.getcwd())
            is_run = index == 0 or (word.endswith(_SCRIPTS) and _runs_a_script(command[:index]))
            if is_within(path, project) and (is_run or not can_copy):
                spelt = "${project}/" + escape_references(os.path.relpath(path, project))
            elif can_copy:
                name, source = (
                    escape_references(os.path.relpath(path, start)) for start in (os.curdir, folder)
                )
                fixtures[name] = {"from": source}
        words.append(spelt)
    return FirstCommand(words, fixtures)


def _runs_a_script(words: list[str]) -> bool:
    """A script after the first is that one's data."""
    names = [os.path.basename(word) for word in words]
    return any(map(_RUNNERS.fullmatch, names)) and not any(
        name.endswith(_SCRIPTS) for name in names
    )
