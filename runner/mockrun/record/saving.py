"""Putting a recording on the disk, so that neither it nor an older file is ever lost."""

import contextlib
import os

from mockrun.checks.snapshots import Snapshots, write
from mockrun.loading.discovery import require_a_name_to_save
from mockrun.model.problem import BadValue
from mockrun.model.scenario import Scenario
from mockrun.text.masking import Masker
from mockrun.trials.writing.checks import Checks
from mockrun.whole_file import write_whole


def prepare(path: str, force: bool) -> str:
    """Say beforehand what would keep the file from being written. Gives its folder."""
    folder = os.path.dirname(path) or os.curdir
    require_a_name_to_save(path, force)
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
    with contextlib.suppress(OSError):
        write_whole(path, data, replace=may_replace)
        return path
    stem, extension = os.path.splitext(path)
    other = f"{stem}-{os.urandom(3).hex()}{extension}"
    write_whole(other, data, replace=False)
    return other


def store(checks: Checks, scenario: Scenario) -> list[str]:
    """Write the snapshots and the copies of files that the checks need. Gives their paths."""
    # Ports change, so masks hide them. Secrets are stars by now, like those of the program.
    bare = scenario._replace(ports=(), secrets=())
    files = {}
    for snapshot in checks.snapshots:
        snapshots = Snapshots(bare, {"root": snapshot.root}, Masker(), is_updating=True)
        masks = [mask.pattern for mask in snapshot.masks]
        comparison = snapshots.compare(snapshot.name, masks, snapshot.subject)
        files[comparison.path] = comparison.actual.encode()
    for name, data in checks.copies.items():
        files[os.path.join(scenario.here, "__snapshots__", checks.folder or "", name)] = data
    for path, data in files.items():
        write(path, data)
    return list(files)
