"""From what was named on the command line to scenario files."""

import glob
import os
import re
from collections.abc import Collection, Iterable, Iterator

from mockrun.model.problem import BadValue, Location, Problem, did_you_mean

PROJECT_FILES = ("mockrun.yaml", "mockrun.yml")
STANDARD_INPUT = "-"
# An ending that an editor added, or a slip of the keyboard. Backups (.bak, ~) are left out on
# purpose, so they are not here.
_MISNAMED = (
    r"(?i)(?P<stem>[^._].*?)"
    r"(\.ya?ml(\.(txt|text|rtf|docx?)|[ .]+)|\.(yam|yalm|ymal|yaml+l)|,ya?ml)"
)


def is_yaml(path: str) -> bool:
    return path.lower().endswith((".yaml", ".yml"))


def is_page(path: str) -> bool:
    """A Markdown page, whose examples are tried. A search of a folder never takes one."""
    return path.lower().endswith((".md", ".markdown"))


def shown_path(path: str) -> str:
    """An absolute path, as short as it can be without leaving the current folder."""
    return path.removeprefix(os.path.join(os.getcwd(), ""))


def is_scenario_file(path: str) -> bool:
    is_hidden = os.path.basename(path).startswith(".")
    return is_yaml(path) and not is_hidden and not _is_support_file(path)


def is_scenario_folder(path: str) -> bool:
    """Whether a search goes into it."""
    name = os.path.basename(path)
    if name.startswith((".", "_")) or name == "node_modules":
        return False
    return not os.path.exists(os.path.join(path, "pyvenv.cfg"))


def _is_support_file(path: str) -> bool:
    name = os.path.basename(path).lower()
    return (name.startswith("_") and not is_page(name)) or name in PROJECT_FILES


def discover(arguments: Iterable[str], problems: list[Problem]) -> list[str]:
    """Each file once, in the order given, without files for including and project defaults."""
    found: dict[str, str] = {}
    for argument in arguments:
        if _names_a_file(argument):
            paths = [argument]
        else:
            is_wanted = is_page if is_page(argument) else is_scenario_file
            paths = [path for path in _search(argument, problems) if is_wanted(path)]
        if not paths:
            problems.append(_nothing_at(argument))
        for path in paths:
            if not _is_support_file(path):
                found.setdefault(os.path.realpath(path), path)
    return list(found.values())


def left_out(arguments: Iterable[str], included: Collection[str]) -> list[Problem]:
    """A warning for each file that `discover` drops, though it looks meant to run.

    `included` holds the real paths of the files that the scenarios include.
    """
    warnings: dict[str, Problem] = {}
    used = set(included)
    for argument in arguments:
        named = _matches(argument)
        for path in named:
            if os.path.basename(path).startswith("_") and is_yaml(path):
                warnings[os.path.realpath(path)] = _only_for_including(path)
        if _names_a_file(argument):
            if not _is_support_file(argument):
                used.add(os.path.realpath(argument))
            continue
        for path in _search(argument, []):
            if is_yaml(path):
                continue
            if misnamed := re.fullmatch(_MISNAMED, os.path.basename(path)):
                warnings[os.path.realpath(path)] = _wrong_ending(path, misnamed["stem"])
    return [warning for path, warning in warnings.items() if path not in used]


def _names_a_file(argument: str) -> bool:
    if argument == STANDARD_INPUT:
        return True
    return os.path.exists(argument) and not os.path.isdir(argument)


def _matches(argument: str) -> list[str]:
    if os.path.exists(argument):
        return [argument]
    return sorted(glob.glob(argument, recursive=True))


def _search(argument: str, problems: list[Problem]) -> Iterator[str]:
    """Every file that a folder holds or a glob matches."""
    for match in _matches(argument):
        if os.path.isdir(match):
            yield from _files_below(match, problems)
        else:
            yield match


def _files_below(top: str, problems: list[Problem]) -> Iterator[str]:
    def unreadable(error: OSError) -> None:
        message = f"This folder cannot be read: {error.strerror}."
        problems.append(Problem(Location(error.filename), message, "Check its permissions."))

    seen = set()
    for folder, subfolders, names in os.walk(top, onerror=unreadable, followlinks=True):
        seen.add(os.path.realpath(folder))
        wanted = []
        for name in sorted(subfolders):
            path = os.path.join(folder, name)
            if is_scenario_folder(path) and os.path.realpath(path) not in seen:
                wanted.append(name)
        subfolders[:] = wanted
        for name in sorted(names):
            yield os.path.join(folder, name)


def _nothing_at(argument: str) -> Problem:
    if os.path.isdir(argument) or glob.has_magic(argument):
        message = "There is no scenario file here, so there is nothing to run."
        hint = 'Scenario files end in .yaml or .yml. "mockrun init" writes a first one.'
        return Problem(Location(argument), message, hint)
    folder, name = os.path.split(argument)
    neighbours = glob.glob("*", root_dir=folder or ".")
    hint = did_you_mean(name, neighbours, "Check its path.")
    return Problem(Location(argument), "This file does not exist.", hint)


def _only_for_including(path: str) -> Problem:
    message = "This file was left out: its name starts with _, and no scenario here includes it."
    name = os.path.basename(path).lstrip("_")
    return Problem(Location(path), message, f"To run it, rename it to {name}.")


def _wrong_ending(path: str, stem: str) -> Problem:
    message = "This file was left out: its name does not end in .yaml or .yml."
    hint = f"To run it, rename it to {stem}.yaml. If it is no scenario, start its name with _."
    return Problem(Location(path), message, hint)


def require_a_name_to_save(path: str, force: bool) -> None:
    """One that a run would find, and that no file has unless `force` is given."""
    if not is_scenario_file(path) or os.path.isdir(path):
        raise BadValue(
            f"{path} is not a name for a scenario file.", "Choose one such as scenarios/login.yaml."
        )
    if os.path.lexists(path) and not force:
        raise BadValue(
            f"{path} exists already.", "Choose another name, or pass --force to overwrite it."
        )


def namesake(path: str) -> str | None:
    """The name of a file beside it that differs only in its ending, as h.yml does from h.yaml."""
    if not os.path.isfile(path):
        return None
    stem = os.path.splitext(path)[0]
    for other in (stem + ending for ending in (".yaml", ".yml", ".YAML", ".YML")):
        if other != path and os.path.isfile(other) and not os.path.samefile(path, other):
            return os.path.basename(other)
    return None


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
