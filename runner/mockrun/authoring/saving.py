"""Putting a recording on the disk, so that neither it nor an older file is ever lost."""

import contextlib
import dataclasses
import os

from mockrun.authoring.writing.checks import Checks
from mockrun.checks.matchers import regex
from mockrun.checks.snapshots import Snapshots
from mockrun.loading.discovery import is_scenario_file
from mockrun.model.problem import BadValue
from mockrun.model.scenario import Scenario
from mockrun.vt.masking import Masker


def prepare(path: str, force: bool) -> str:
    """Say beforehand what would keep the file from being written. Gives its folder."""
    folder = os.path.dirname(path) or os.curdir
    if not is_scenario_file(path) or os.path.isdir(path):
        raise BadValue(
            f"{path} is not a name for a scenario file.", "Choose one such as scenarios/login.yaml."
        )
    if os.path.lexists(path) and not force:
        raise BadValue(
            f"{path} exists already.", "Choose another name, or pass --force to overwrite it."
        )
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        raise BadValue(
            f"The folder {folder} cannot be made: {error.strerror}.", "Choose another place."
        ) from error
    if not os.access(folder, os.W_OK):
        raise BadValue(f"The folder {folder} cannot be written.", "Choose another place.")
    return folder


def save(data: bytes, path: str, may_replace: bool) -> str:
    """Gives the name that it got: another, if something else has taken this one."""
    stem, extension = os.path.splitext(path)
    draft = f"{stem}-{os.urandom(3).hex()}{extension}"
    try:
        with open(draft, "xb") as file:
            file.write(data)
    except OSError:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        raise
    if may_replace or not os.path.lexists(path):
        with contextlib.suppress(OSError):
            os.replace(draft, path)
            return path
    return draft


def store(checks: Checks, scenario: Scenario) -> list[str]:
    """Write the snapshots and the copies of files that the checks need. Gives their paths."""
    without_ports = dataclasses.replace(scenario, ports=())  # they change, so masks hide them
    paths = []
    for snapshot in checks.snapshots:
        snapshots = Snapshots(without_ports, {"root": snapshot.root}, Masker(), is_updating=True)
        masks = [regex(mask) for mask in snapshot.masks]
        comparison = snapshots.compare(snapshot.name, masks, snapshot.subject)
        comparison.store()
        paths.append(comparison.path)
    for name, data in checks.copies.items():
        folder = os.path.join(os.path.realpath(scenario.here), "__snapshots__", checks.folder or "")
        if os.path.realpath(folder) != folder:
            raise BadValue(f"{folder} is behind a link.", "Put a real folder in its place.")
        os.makedirs(folder, exist_ok=True)
        paths.append(save(data, os.path.join(folder, name), may_replace=True))
    return paths
