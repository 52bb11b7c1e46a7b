"""The scenario that leads to where the search starts, as it will stand in each finding."""

import os
import re
from collections.abc import Sequence

from mockrun.by_hand.opening import opening
from mockrun.isolation.paths import is_within
from mockrun.isolation.real_home import current_caller
from mockrun.live.draft import Draft, read_draft
from mockrun.live.moving import moved
from mockrun.live.workspace import Workspace
from mockrun.loading.discovery import find_project
from mockrun.loading.source import Source
from mockrun.model.problem import BadValue
from mockrun.model.quoting import step_as_yaml
from mockrun.model.variables import escape_references

_NOT_IN_A_FINDING = ("name", "description", "known_failure", "")
# A program that a step names from the project's folder, as in "spawn: ./app".
_RELATIVE_PROGRAM = re.compile(r"""(\b(?:spawn|run|command): *\[? *)(['"]?)([\w.-]*/[\w./-]+)""")


def starting_draft(
    workspace: Workspace,
    source: Source | None,
    command: Sequence[str],
    folder: str,
    light_watch: bool,
) -> Draft:
    """For a file in `folder`. A `command` is started after the scenario's steps."""
    if source is None and not command:
        raise BadValue("Name a program or a scenario.", "For example:  mockrun fuzz -- ./app")
    origin = source or Source("<fuzz>", "", os.getcwd())
    draft = _without_snapshots(workspace, _only_draft(origin))
    draft = draft.with_blank(*_NOT_IN_A_FINDING).without_blanks()
    if command:
        draft = _with_program(draft, list(command))
    if light_watch:
        draft = _read_again(draft.with_entries("isolation", {"watch": "light"}))
    return _moved(draft, os.path.abspath(folder))


def _only_draft(source: Source) -> Draft:
    try:
        return read_draft(source)[0]
    except BadValue as several:
        hint = "Put the one that leads to the start in a file of its own."
        raise BadValue(several.message, hint) from several


def _without_snapshots(workspace: Workspace, draft: Draft) -> Draft:
    """They are stored under the name of their file, so a finding would have none."""
    if not draft.steps:
        return draft
    scenarios = workspace.load(draft, {}).valid()
    if len(scenarios) > 1:
        raise BadValue(
            f"{draft.name} is run {len(scenarios)} times, with different values.",
            'Give "fuzz" a scenario without "matrix" and "cases".',
        )
    own = [step for step in scenarios[0].steps if not step.included_at]
    left_out = {draft.step_at(step.own_line) for step in own if step.kind == "snapshot"}
    return draft.with_steps(step for index, step in enumerate(draft.steps) if index not in left_out)


def _with_program(draft: Draft, command: list[str]) -> Draft:
    start = opening(command, draft.folder)
    draft = draft.with_entries("files", start.fixtures)
    # What the person names may be read, also outside the project.
    named = [word for word in start.words[1:] if os.path.isabs(word) and os.path.isfile(word)]
    draft = _with_reads(draft, named)
    is_plain = all(re.fullmatch(r"[\w./=+-]+", word) for word in start.words)
    spawn = step_as_yaml("spawn", " ".join(start.words) if is_plain else start.words)
    return draft.with_steps([*draft.steps, spawn + "\n"])


def _with_reads(draft: Draft, paths: list[str]) -> Draft:
    own = draft.entries("isolation").get("read", [])
    read = [*([own] if isinstance(own, str) else own), *paths]
    return _read_again(draft.with_entries("isolation", {"read": read})) if paths else draft


def _read_again(draft: Draft, text: str | None = None) -> Draft:
    again = read_draft(Source(draft.name, text or draft.text(), draft.folder))[0]
    return again if draft.steps else again.with_steps([])


def _moved(draft: Draft, folder: str) -> Draft:
    project, defaults = find_project(draft.folder)
    if find_project(folder)[0] != project:
        if defaults:
            raise BadValue(
                f"A scenario in {folder} would not get the settings of {defaults}.",
                "Give -o a folder inside that project.",
            )
        draft = _apart_from(project, draft)
    return moved(draft, os.path.join(folder, "finding.yaml"))


def _apart_from(project: str, draft: Draft) -> Draft:
    """Where nothing marks a project, the folder of a finding is one, and not its program's."""
    way = escape_references(os.path.relpath(project, draft.folder))
    spelt = "${here}" if way == os.curdir else "${here}/" + way

    def in_full(found: re.Match[str]) -> str:
        before, quote, name = found.groups()
        path = os.path.normpath(os.path.join(project, name))
        if not os.path.isfile(path) or not is_within(path, project) or os.path.isabs(name):
            return found.group()
        word = "${project}/" + os.path.relpath(path, project)
        is_in_flow = not quote and found.string[found.end() :].lstrip(" ")[:1] in (",", "]", "}")
        return before + (f"'{word}'" if is_in_flow else quote + word)

    text = _RELATIVE_PROGRAM.sub(in_full, draft.text())
    named = set(re.findall(r"\$\{project\}(/[^\s'\",\]}]+)", text))
    draft = _read_again(draft, text.replace("${project}", spelt))
    # All of the home is never granted, so there only the files that are named can be read.
    is_home = current_caller().covers_a_home(project)
    wanted = [spelt + name for name in sorted(named)] if is_home else [spelt]
    if not named and "${here}" not in text:
        return draft
    return _with_reads(draft, wanted)
