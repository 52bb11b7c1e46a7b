"""Comparing absolute, resolved paths."""

import os
from collections.abc import Iterable, Iterator


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it."""
    path, folder = os.path.normcase(path), os.path.normcase(folder)
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def is_within_any(path: str, folders: Iterable[str]) -> bool:
    return any(is_within(path, folder) for folder in folders)


def leads_straight_into(path: str, folder: str) -> bool:
    """Whether `path` is in `folder` with no link or ".." on the way. It costs a fraction of resolving it."""
    if os.sep != "/" or not (path + "/").startswith(folder + "/") or ".." in path:
        return False
    while len(path) >= len(folder):
        if os.path.islink(path):
            return False
        path = path.rpartition("/")[0]
    return True


def parents(path: str) -> Iterator[str]:
    """From the nearest to the top."""
    while (parent := os.path.dirname(path)) != path:
        yield parent
        path = parent
