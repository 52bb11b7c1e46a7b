"""Making a file, a folder or a link, as `files` or `write_file` describes it."""

from __future__ import annotations

import os
import stat
from typing import TYPE_CHECKING

from mockrun.engine.hooks import Hooks
from mockrun.isolation.paths import is_within
from mockrun.language import values
from mockrun.model.problem import StepFailed
from mockrun.steps.files.description import ENTRY, Description
from mockrun.steps.shared import files

if TYPE_CHECKING:
    from mockrun.engine.run import Run


class FirstFiles(Hooks):
    def set_up(self) -> None:
        run = self.run
        for entry in run.scenario.entries["files"]:
            run.place = entry.location
            description = ENTRY.read(entry.value, run.values)
            make(run, values.PATH.read(entry.name, run.values), description, entry.folder)


def make(run: Run, path: str, wanted: Description, folder: str = "") -> None:
    """`folder` is where the path of a fixture starts."""
    if wanted.link_to is not None:
        made = _link(run, path, wanted.link_to)
    else:
        made = run.sandbox.writable(path)
        _fill(run, path, wanted, folder)
    with files.writing(path):
        if wanted.mode is not None:
            os.chmod(made, wanted.mode)
        elif wanted.executable:
            os.chmod(made, 0o755)
        if wanted.modified is not None:
            follows = wanted.link_to is None
            os.utime(made, (wanted.modified, wanted.modified), follow_symlinks=follows)


def _fill(run: Run, path: str, wanted: Description, folder: str) -> None:
    if wanted.fixture is not None:
        _copy(run, wanted.fixture, folder, path, wanted.executable)
    elif path.endswith("/") and not wanted.data:
        with files.writing(path):
            files.make_folders(run.sandbox.writable(path))
    else:
        with files.create(run, path) as file:
            file.write(wanted.data)


def _link(run: Run, path: str, target: str) -> str:
    link = files.without_following(run, path)
    parent = run.sandbox.writable(os.path.dirname(link))
    if target.startswith("~/"):
        target = run.sandbox.scratch.home + target[1:]
    leads_to = run.sandbox.readable(os.path.join(parent, target))
    with files.writing(path):
        files.make_folders(parent)
        if os.path.islink(link) or os.path.isfile(link):
            os.unlink(link)
        os.symlink(target, link, target_is_directory=os.path.isdir(leads_to))
    return link


def _copy(run: Run, fixture: str, folder: str, path: str, executable: bool) -> None:
    """A link is copied as what it leads to, so that no write can reach the original."""
    waiting: list[tuple[str, str, tuple[str, ...]]] = [(fixture, path, ())]
    while waiting:
        name, target, above = waiting.pop()
        source = run.sandbox.fixture(name, folder)
        target = run.sandbox.writable(target)
        try:
            if not os.path.isdir(source):
                _copy_file(run, name, source, target, executable)
                continue
            if source in above or is_within(target, source):
                raise StepFailed(
                    f"The fixture {name} holds itself.",
                    "Remove the link, or name a smaller folder.",
                )
            files.make_folders(target)
            for child in os.listdir(source):
                paths = (os.path.join(name, child), os.path.join(target, child))
                waiting.append((*paths, (*above, source)))
        except (FileNotFoundError, PermissionError, FileExistsError, NotADirectoryError) as error:
            raise StepFailed(
                f"The fixture {name} cannot be copied: {error.strerror}.", "Check its path."
            ) from error


def _copy_file(run: Run, name: str, source: str, target: str, executable: bool) -> None:
    mode = os.stat(source).st_mode
    if not stat.S_ISREG(mode):
        raise StepFailed(
            f"The fixture {name} is neither a file nor a folder.", "Remove it from the fixture."
        )
    from shutil import copyfileobj

    with open(source, "rb") as original, files.create(run, target) as copy:
        copyfileobj(original, copy)
    os.chmod(target, 0o755 if executable or mode & stat.S_IXUSR else 0o644)
