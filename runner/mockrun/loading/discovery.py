"""From what was named on the command line to scenario files."""

import glob
import os
from collections.abc import Iterable, Iterator

from mockrun.model.problem import Location, Problem, did_you_mean

PROJECT_FILES = ("mockrun.yaml", "mockrun.yml")
STANDARD_INPUT = "-"


def is_yaml(path: str) -> bool:
    return path.lower().endswith((".yaml", ".yml"))


def shown_path(path: str) -> str:
    """An absolute path, as short as it can be without leaving the current folder."""
    return path.removeprefix(os.path.join(os.getcwd(), ""))


def is_scenario_file(path: str) -> bool:
    return (
        is_yaml(path) and not os.path.basename(path).startswith(".") and not _is_support_file(path)
    )


def is_scenario_folder(path: str) -> bool:
    """Whether a search goes into it."""
    name = os.path.basename(path)
    return (
        not name.startswith((".", "_"))
        and name != "node_modules"
        and not os.path.exists(f"{path}/pyvenv.cfg")
    )


def _is_support_file(path: str) -> bool:
    name = os.path.basename(path).lower()
    return name.startswith("_") or name in PROJECT_FILES


def discover(arguments: Iterable[str], problems: list[Problem]) -> list[str]:
    """Each file once, in the order given. Files for including and the project's defaults are left out."""
    found: dict[str, str] = {}
    for argument in arguments:
        if argument == STANDARD_INPUT or os.path.exists(argument):
            paths = list(_inside(argument, problems)) if os.path.isdir(argument) else [argument]
        else:
            matches = sorted(glob.glob(argument, recursive=True))
            paths = [path for match in matches for path in _inside(match, problems)]
        if not paths:
            problems.append(_nothing_at(argument))
        for path in paths:
            if not _is_support_file(path):
                found.setdefault(os.path.realpath(path), path)
    return list(found.values())


def _inside(path: str, problems: list[Problem]) -> Iterator[str]:
    def unreadable(error: OSError) -> None:
        problems.append(
            Problem(
                Location(error.filename),
                f"This folder cannot be read: {error.strerror}.",
                "Check its permissions.",
            )
        )

    if not os.path.isdir(path):
        yield from [path] if is_scenario_file(path) else []
        return
    seen = set()
    for folder, subfolders, names in os.walk(path, onerror=unreadable, followlinks=True):
        seen.add(os.path.realpath(folder))
        below = ((name, os.path.join(folder, name)) for name in sorted(subfolders))
        subfolders[:] = [
            name
            for name, each in below
            if is_scenario_folder(each) and os.path.realpath(each) not in seen
        ]
        yield from (os.path.join(folder, name) for name in sorted(names) if is_scenario_file(name))


def _nothing_at(argument: str) -> Problem:
    if os.path.isdir(argument) or glob.has_magic(argument):
        hint = 'Scenario files end in .yaml or .yml. "mockrun init" writes a first one.'
        return Problem(
            Location(argument), "There is no scenario file here, so there is nothing to run.", hint
        )
    folder, name = os.path.split(argument)
    neighbours = glob.glob("*", root_dir=folder or ".")
    return Problem(
        Location(argument),
        "This file does not exist.",
        did_you_mean(name, neighbours, "Check its path."),
    )


def find_project(here: str) -> tuple[str, str | None]:
    """The nearest folder above with mockrun.yaml or .git, else `here`; and its file of defaults."""
    folder = here
    while True:
        for name in PROJECT_FILES:
            if os.path.isfile(path := os.path.join(folder, name)):
                return folder, path
        if os.path.exists(os.path.join(folder, ".git")):
            return folder, None
        if os.path.dirname(folder) == folder:
            return here, None
        folder = os.path.dirname(folder)
