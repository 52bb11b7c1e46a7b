"""Comparing absolute, resolved paths.

One folder can have several such paths: a volume may ignore case, and a folder may be mounted twice.
`is_within` compares spellings, which suits paths that the kernel gave. A path that a person wrote
is compared with the home by `lies_in`, which asks the volume what each folder is.
"""

import functools
import os
from collections.abc import Callable, Hashable, Iterable, Iterator

# Gives the same value for every spelling of a file, and None if there is no such file.
Identify = Callable[[str], Hashable | None]

# macOS shows this volume's folders at the top too, through firmlinks, which realpath does not see.
_DATA_VOLUME = "/System/Volumes/Data"


def identity(path: str) -> Hashable | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    if status.st_ino == 0:
        return None  # some network volumes number no file
    return status.st_dev, status.st_ino


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it, as both are spelt."""
    path = os.path.normcase(path)
    folder = os.path.normcase(folder)
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def is_within_any(path: str, folders: Iterable[str]) -> bool:
    return (os.path.normcase(path) + os.sep).startswith(_beginnings(tuple(folders)))


@functools.lru_cache(64)
def _beginnings(folders: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(os.path.normcase(folder).rstrip(os.sep) + os.sep for folder in folders)


def lies_in(path: str, folder: str, identify: Identify = identity) -> bool:
    """Whether `path` is `folder` or lies below it, however either is spelt."""
    if is_within(path, folder):
        return True
    wanted = identify(folder)
    return wanted is not None and any(identify(each) == wanted for each in (path, *parents(path)))


def holds(folder: str, path: str, identify: Identify = identity) -> bool:
    """Like `lies_in`, but also through the other way that macOS has to an existing `path`."""
    return any(lies_in(each, folder, identify) for each in spellings(path, identify))


def spellings(path: str, identify: Identify = identity) -> list[str]:
    """The path, and the other way that macOS has to it."""
    twin = identify(_DATA_VOLUME + path)
    if twin is None or twin != identify(path):
        return [path]
    return [path, _DATA_VOLUME + path]


def leads_straight_into(path: str, folder: str, is_link: Callable[[str], bool]) -> bool:
    """Whether `path` is in `folder` with no link or ".." on the way. Resolving takes longer."""
    if os.sep != "/" or not (path + "/").startswith(folder + "/") or ".." in path:
        return False
    while len(path) >= len(folder):
        if is_link(path):
            return False
        path = path.rpartition("/")[0]
    return True


def parents(path: str) -> Iterator[str]:
    """From the nearest to the top."""
    while (parent := os.path.dirname(path)) != path:
        yield parent
        path = parent
