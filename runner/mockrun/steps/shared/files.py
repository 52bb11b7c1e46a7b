"""Reading and writing a scenario's files. A path is checked, with links resolved, at every use."""

import contextlib
import errno
import io
import os
import stat
from collections.abc import Iterator
from typing import BinaryIO

from mockrun.checks.content import Content
from mockrun.checks.misses import Miss, Unreadable
from mockrun.engine.run import Run
from mockrun.model.problem import StepFailed, did_you_mean

# Never wait for the other end of a FIFO, and never follow a link that came after the check.
_CAREFULLY = (
    getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0)
)
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EMFILE)  # not the scenario's fault
_WHERE_PATHS_START = "A path starts at ${work}, where programs start, and ~ is ${home}."


@contextlib.contextmanager
def writing(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in _FULL:
            raise
        raise StepFailed(
            f"{path} cannot be written: {error.strerror}.",
            "Check that it names a file, in a folder that can be written.",
        ) from error


def make_folders(resolved: str) -> None:
    """With the modes that a program would give them, whatever the caller's umask."""
    missing = []
    while not os.path.isdir(resolved):
        missing.append(resolved)
        resolved = os.path.dirname(resolved)
    for folder in reversed(missing):
        os.mkdir(folder)
        os.chmod(folder, 0o755)


def create(run: Run, path: str) -> BinaryIO:
    resolved = run.sandbox.writable(path)
    with writing(path):
        make_folders(os.path.dirname(resolved))
        is_new = not os.path.exists(resolved)
        descriptor = os.open(resolved, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | _CAREFULLY, 0o644)
        if is_new:
            os.chmod(resolved, 0o644)
        return open(descriptor, "wb")


def without_following(run: Run, path: str) -> str:
    """Its folder is resolved, but a link at its end stays a link."""
    folder, name = os.path.split(path.rstrip("/") or "/")
    if name in ("", ".", "..") or (name == "~" and not folder):
        return run.sandbox.resolve(path)
    return os.path.join(run.sandbox.resolve(folder or "."), name)


def _regular_file(run: Run, path: str) -> str:
    """The resolved path of a file that can be read. Raises Miss while it does not exist."""
    resolved = run.sandbox.readable(path)
    try:
        if not stat.S_ISREG(os.stat(resolved).st_mode):
            raise StepFailed(f"{path} is not an ordinary file, so it has no text.", "Name a file.")
        os.close(os.open(resolved, os.O_RDONLY | _CAREFULLY))
    except (FileNotFoundError, NotADirectoryError):
        raise not_there(run, path, "file", "does not exist") from None
    except OSError as error:
        raise StepFailed(
            f"{path} cannot be read: {error.strerror}.", "Check its permissions."
        ) from error
    return resolved


def existing_file(run: Run, path: str) -> str:
    try:
        return _regular_file(run, path)
    except Miss as miss:
        raise miss.explain() from None


def open_to_read(resolved: str) -> io.BufferedReader:
    return open(os.open(resolved, os.O_RDONLY | _CAREFULLY), "rb")


def file_content(run: Run, path: str) -> Content:
    """What is added to the file after this waits for the next look."""
    return content_at(_regular_file(run, path), f"the file {path}")


def content_at(resolved: str, name: str) -> Content:
    def read(offset: int, size: int) -> bytes:
        try:
            with open_to_read(resolved) as file:
                file.seek(offset)
                return file.read(size)
        except OSError as error:
            raise Unreadable.saying(f"{name} cannot be read: {error.strerror}.") from error

    try:
        size = os.stat(resolved).st_size
    except OSError:
        size = 0  # it has just been removed, which the read below says
    content = Content(name, read, size or len(read(0, 1 << 16)))  # files in /proc have no size
    content.is_file = True
    content.unwanted = "still holds {}"
    return content


def not_there(run: Run, path: str, kind: str, words: str = "did not appear") -> Miss:
    def explain() -> StepFailed:
        own = without_following(run, path)
        if os.path.islink(own):
            hint = 'To check the link itself, add "link_to".'
            target = run.masker.names(os.readlink(own))
            return StepFailed(f"{path} is a link to {target}, which is not there.", hint)
        return StepFailed(f"The {kind} {path} {words}.", where_to_look(run, path))

    return Unreadable(explain)


def where_to_look(run: Run, path: str) -> str:
    if not os.path.isabs(path) and os.path.exists(os.path.join(run.scenario.here, path)):
        return f"There is one beside the scenario. To name that, write ${{here}}/{path}."
    if run.masker.is_withholding:
        return _WHERE_PATHS_START
    folder, name = os.path.split(without_following(run, path))
    try:
        neighbours = os.listdir(folder)[:2000]
    except OSError:
        neighbours = []
    return did_you_mean(name, neighbours, _WHERE_PATHS_START)
