"""What is in a folder, and globs that choose among it. No link is followed."""

import os
import re
import stat
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from glob import escape
from typing import NamedTuple

from mockrun.checks.misses import Unreadable
from mockrun.model.problem import BadValue, StepFailed

MOST_ENTRIES = 200_000
_MOST_EXPANSIONS = 1000
_WORD_IN_BRACKETS = r"\[{1,2}(?:\w|\.{0,3}[a-z]{2}[\w=-]*)\]"


class Entry(NamedTuple):
    """It differs whenever the file has been touched. A folder's ignores what is in it."""

    mode: int
    size: int = 0
    changed_at: int = 0  # nanoseconds since 1970
    modified_at: int = 0
    inode: int = 0

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)


Listing = dict[str, Entry]  # by path from the folder, with / between the names


def entry_of(status: os.stat_result) -> Entry:
    mode = status.st_mode
    changed_at = status.st_ctime_ns
    if sys.platform == "win32":
        changed_at = max(changed_at, status.st_mtime_ns)  # there, ctime is the time of creation
        if status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
            mode = stat.S_IFLNK  # a junction, which lstat calls a folder
    if stat.S_ISDIR(mode):
        return Entry(mode)
    return Entry(mode, status.st_size, changed_at, status.st_mtime_ns, status.st_ino)


def last_change(listing: Listing) -> int:
    return max((entry.changed_at for entry in listing.values()), default=0)


def list_folder(folder: str) -> Listing:
    """Sorted by path. A loop, since a tree can be deeper than Python's stack."""
    listing = {}
    waiting = [""]
    while waiting:
        prefix = waiting.pop()
        for name, entry in _children(os.path.join(folder, prefix)):
            listing[prefix + name] = entry
            if entry.is_folder:
                waiting.append(f"{prefix}{name}/")
        if len(listing) > MOST_ENTRIES:
            raise StepFailed(
                f"{folder} holds more than the limit of {MOST_ENTRIES:,} files and folders.",
                "Check a smaller folder.",
            )
    return dict(sorted(listing.items()))


def _children(folder: str) -> Iterator[tuple[str, Entry]]:
    """A running program may remove what was listed a moment ago."""
    try:
        for name in os.listdir(folder):
            try:
                yield name, entry_of(os.lstat(os.path.join(folder, name)))
            except FileNotFoundError:
                continue
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError as error:
        raise Unreadable.saying(
            f"the folder {folder[-200:]} cannot be listed: {error.strerror}.",
            "Check its permissions.",
        ) from error


class Glob(NamedTuple):
    """`*` stays within a name, and also matches a leading dot. `**` is any number of folders."""

    written: str
    parts: tuple[str, ...]
    is_folder: bool  # it ends in /

    @staticmethod
    def of(text: str) -> "Glob":
        parts = tuple(part for part in text.split("/") if part not in ("", "."))
        return Glob(text, parts, text.endswith("/"))

    @property
    def with_literal_brackets(self) -> "Glob":
        """Brackets around a word, as in pages/[id].tsx, are part of the name."""
        return self._replace(parts=tuple(map(_with_literal_brackets, self.parts)))

    def matches(self, path: str, is_folder: bool) -> bool:
        names = path.split("/")
        return (is_folder or not self.is_folder) and len(names) in self._reach(names)

    def covers(self, path: str, is_folder: bool = False) -> bool:
        """Also what is inside a folder that it names. A pattern needs a last / for that."""
        if self.matches(path, is_folder):
            return True
        names_a_folder = self.is_folder or not re.search(r"[*?]", "".join(self.parts[-1:]))
        names = path.split("/")
        return names_a_folder and any(count < len(names) for count in self._reach(names))

    def _reach(self, names: list[str]) -> set[int]:
        """How many of the names, from the first on, the whole glob can match."""
        counts = {0}
        for index, part in enumerate(self.parts):
            if part == "**" and counts:
                is_last = index == len(self.parts) - 1
                counts = set(range(min(counts) + is_last, len(names) + 1))
            else:
                counts = {
                    count + 1
                    for count in counts
                    if count < len(names) and _name_fits(names[count], part)
                }
        return counts


def _with_literal_brackets(part: str) -> str:
    """After a wildcard, as in *.py[co], they stay a choice of characters."""
    start = re.split(r"[*?]", part)[0]
    return re.sub(_WORD_IN_BRACKETS, lambda word: escape(word.group()), start) + part[len(start) :]


def without_braces(text: str) -> list[str]:
    """As in a shell, *.{js,css} stands for two globs."""
    done: list[str] = []
    waiting = [text]
    for _ in range(_MOST_EXPANSIONS):
        if not waiting:
            return list(dict.fromkeys(done))
        glob = waiting.pop()
        braces = re.search(r"(?<!\[)\{([^{},]*,[^{}]*)\}", glob)
        if braces is None:
            done.append(glob)
            continue
        for choice in reversed(braces[1].split(",")):
            waiting.append(glob[: braces.start()] + choice + glob[braces.end() :])
    raise BadValue(
        f"The braces in {text} stand for more than a few hundred globs.", "Use a * instead."
    )


def _name_fits(name: str, part: str) -> bool:
    return name == part or fnmatchcase(name, part)  # a name may look like a pattern
