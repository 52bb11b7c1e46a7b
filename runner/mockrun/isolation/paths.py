"""Comparing absolute, resolved paths."""

import os
from collections.abc import Iterable, Iterator


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it."""
    path, folder = os.path.normcase(path), os.path.normcase(folder)
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def is_within_any(path: str, folders: Iterable[str]) -> bool:
    return any(is_within(path, folder) for folder in folders)


def parents(path: str) -> Iterator[str]:
    """From the nearest to the top."""
    while (parent := os.path.dirname(path)) != path:
        yield parent
        path = parent
