"""What is in a folder, and globs that choose among it. No link is followed."""

import bisect
import os
import re
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from mockrun.checks.misses import Unreadable
from mockrun.language import wildcards
from mockrun.model.problem import BadValue, StepFailed

MOST_ENTRIES = 200_000
_MOST_EXPANSIONS = 1000
_WORD_IN_BRACKETS = r"\[{1,2}(?:\w|\.{0,3}[a-z]{2}[\w=-]*)\]"


class FileStatus(NamedTuple):
    """It differs whenever the file has been touched. A folder's ignores what is in it."""

    mode: int
    size: int = 0
    changed_at: int = 0  # nanoseconds since 1970
    modified_at: int = 0
    inode: int = 0

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)


Listing = dict[str, FileStatus]  # by path from the folder, with / between the names


def entry_of(status: os.stat_result) -> FileStatus:
    mode = status.st_mode
    changed_at = status.st_ctime_ns
    if sys.platform == "win32":
        changed_at = max(changed_at, status.st_mtime_ns)  # there, ctime is the time of creation
        if status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
            mode = stat.S_IFLNK  # a junction, which lstat calls a folder
    if stat.S_ISDIR(mode):
        return FileStatus(mode)
    return FileStatus(mode, status.st_size, changed_at, status.st_mtime_ns, status.st_ino)


def last_change(listing: Listing) -> int:
    return max((entry.changed_at for entry in listing.values()), default=0)


def list_folder(folder: str, skip: Callable[[str], object] | None = None) -> Listing:
    """Sorted by path. A loop, since a tree can be deeper than Python's stack."""
    listing = {}
    waiting = [""]
    while waiting:
        prefix = waiting.pop()
        for name, entry in _children(os.path.join(folder, prefix)):
            if skip and skip(prefix + name):
                continue
            listing[prefix + name] = entry
            if entry.is_folder:
                waiting.append(f"{prefix}{name}/")
        if len(listing) > MOST_ENTRIES:
            raise StepFailed(
                f"{folder} holds more than the limit of {MOST_ENTRIES:,} files and folders.",
                "Check a smaller folder.",
            )
    return dict(sorted(listing.items()))


def _children(folder: str) -> Iterator[tuple[str, FileStatus]]:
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

    text: str  # with the stand-ins of `wildcards`
    parts: tuple[str, ...]
    is_folder: bool  # it ends in /

    @staticmethod
    def of(text: str) -> "Glob":
        parts = tuple(part for part in text.split("/") if part not in ("", "."))
        return Glob(text, parts, text.endswith("/"))

    def __str__(self) -> str:
        return wildcards.plain(self.text)

    @property
    def with_literal_brackets(self) -> "Glob":
        """Brackets around a word, as in pages/[id].tsx, are part of the name."""
        return self._replace(parts=tuple(map(_with_literal_brackets, self.parts)))

    @property
    def wants_a_file(self) -> bool:
        """`out/*` asks for a file, which an empty folder is not."""
        return not self.is_folder and "*" in "".join(self.parts[-1:])


class Tree:
    """Paths to search with globs. A folder's path ends in /.

    A name costs a look-up and not a search, so thousands of globs suit thousands of paths.
    """

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = dict.fromkeys(paths)
        self._children: dict[str, list[str]] = {}  # the top folder is ""
        self._levels: dict[tuple[str, ...], _Level] = {}  # by the parts that lead there
        placed = {""}
        for path in self._paths:
            while path not in placed:
                placed.add(path)
                folder = path[: path.rfind("/", 0, -1) + 1]
                self._children.setdefault(folder, []).append(path)
                path = folder

    def matching(self, glob: Glob) -> list[str]:
        return sorted(path for path in self._reached(glob) if path in self._paths)

    def covered(self, glob: Glob) -> list[str]:
        """Also what is inside a folder that it names. A pattern needs a last / for that."""
        found = self._reached(glob)
        if glob.is_folder or not re.search(r"[*?]", "".join(glob.parts[-1:])):
            found = self._with_all_inside(found)
        return [path for path in found if path in self._paths]

    def _reached(self, glob: Glob) -> list[str]:
        """Some may be folders that were only passed on the way to a given path."""
        parts = (*glob.parts, "*") if glob.parts[-1:] == ("**",) else glob.parts
        found = [""]
        for index, part in enumerate(parts):
            if part == "**":
                continue
            before = parts[:index]
            if before not in self._levels:
                folders = self._with_all_inside(found) if before[-1:] == ("**",) else found
                inside = (path for folder in folders for path in self._children.get(folder, ()))
                self._levels[before] = _Level(inside)
            found = self._levels[before].fitting(part)
        return [path for path in found if path.endswith("/") or not glob.is_folder]

    def _with_all_inside(self, paths: list[str]) -> list[str]:
        found = set()
        waiting = list(paths)
        while waiting:
            path = waiting.pop()
            if path not in found:
                found.add(path)
                waiting += self._children.get(path, ())
        return list(found)


class _Level:
    """The paths among which one part of a glob chooses, by their last name."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = {}
        for path in paths:
            self._by_name.setdefault(path.removesuffix("/").rpartition("/")[2], []).append(path)
        self._names = sorted(self._by_name)
        self._backwards = sorted(name[::-1] for name in self._by_name)
        self._found: dict[str, list[str]] = {}

    def fitting(self, part: str) -> list[str]:
        if part not in self._found:
            # A name may also look like a pattern.
            names = {wildcards.plain(part), *self._fitting_a_pattern(part)}
            self._found[part] = [path for name in names for path in self._by_name.get(name, ())]
        return self._found[part]

    def _fitting_a_pattern(self, part: str) -> Iterable[str]:
        """Only names with its start, or with its end, are tried: whichever are fewer."""
        pieces = [wildcards.plain(each) for each in re.split(r"[][*?]", part)]
        if len(pieces) == 1:
            return ()
        by_start = _starting_with(pieces[0], self._names)
        by_end = _starting_with(pieces[-1][::-1], self._backwards)
        if len(by_start) <= len(by_end):
            names = [self._names[index] for index in by_start]
        else:
            names = [self._backwards[index][::-1] for index in by_end]
        pattern = wildcards.for_fnmatch(part)
        return [name for name in names if fnmatchcase(name, pattern)]


def _starting_with(start: str, in_order: list[str]) -> range:
    end = bisect.bisect_right(in_order, start, key=lambda name: name[: len(start)])
    return range(bisect.bisect_left(in_order, start), end)


def paths_of(listing: Listing) -> list[str]:
    """As a Tree takes them."""
    return [f"{path}/" if entry.is_folder else path for path, entry in listing.items()]


def _with_literal_brackets(part: str) -> str:
    """After a wildcard, as in *.py[co], they stay a choice of characters."""
    start = re.split(r"[*?]", part)[0]
    literal = re.sub(_WORD_IN_BRACKETS, lambda word: wildcards.protect(word.group()), start)
    return literal + part[len(start) :]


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
