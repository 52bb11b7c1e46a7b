"""What has changed in the scratch root. Whatever looks for changed files comes through here."""

from __future__ import annotations

import contextlib
import os
import re
import stat
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

from mockrun.checks import listing as listings
from mockrun.engine.run import Run
from mockrun.isolation.paths import is_within
from mockrun.model.problem import Unsafe
from mockrun.model.variables import escape_references
from mockrun.steps.shared import files

if TYPE_CHECKING:
    from mockrun.checks.listing import FileStatus, Listing

_MOST_READ = 256 << 20  # in one look. The largest files, past it, are told by their size and times
_COST_OF_OPENING = 4096  # in bytes, so that the number of files that are read is bounded too
_MOCKRUNS_OWN = re.compile(r"\.mockrun(?:-.*)?|\.(?:ready|stub)-[0-9a-f]{8}(?:\.cmd)?")


class Fingerprint:
    """Two are equal if the file's bytes and mode are the same. Its time does not count."""

    def __init__(self, entry: FileStatus, digest: bytes | str | None = None) -> None:
        """`digest` is of a file's bytes, or a link's target. None if they were not read."""
        self.entry = entry
        self.digest = digest

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Fingerprint):
            return NotImplemented
        if self.digest is None or other.digest is None:
            return self.entry == other.entry
        return self.entry.mode == other.entry.mode and self.digest == other.digest


Contents = dict[str, Fingerprint]


class Changes(NamedTuple):
    """Paths start at ${work}, with ~/ at ${home}, or with ../ at ${root}. A folder's ends in /."""

    created: list[str]
    modified: list[str]
    deleted: list[str]


def compare(before: Mapping[str, object], after: Mapping[str, object]) -> Changes:
    """Of two Contents; or of two Listings, where a file that was only touched counts too."""
    return Changes(
        created=[path for path in after if path not in before],
        modified=[path for path in after if path in before and after[path] != before[path]],
        deleted=[path for path in before if path not in after],
    )


def as_written(path: str) -> str:
    """A path of Changes, as a scenario spells it."""
    spelt = escape_references(path)
    return "${root}" + spelt.removeprefix("..") if path.startswith("../") else spelt


def list_own_folder(run: Run, name: Literal["home", "work"]) -> Listing:
    """A program may have put a link in its place."""
    scratch = run.sandbox.scratch
    resolved = run.sandbox.resolve(getattr(scratch, name))
    if not is_within(resolved, scratch.path):
        raise Unsafe(
            f"${{{name}}} has become a link to {resolved}, outside the scratch root, "
            "so it is not listed.",
            "Make the program leave that folder in its place.",
        )
    return listings.list_folder(resolved)


def files_now(run: Run) -> Listing:
    """All of the root, apart from TMPDIR and mockrun's own files."""
    in_home = {f"~/{path}": entry for path, entry in list_own_folder(run, "home").items()}
    with contextlib.suppress(OSError):
        in_home["~"] = listings.entry_of(os.stat(run.sandbox.scratch.home))
    in_work = {
        f"./{path}" if path.partition("/")[0] == "~" else path: entry
        for path, entry in list_own_folder(run, "work").items()
    }
    return in_work | in_home | _rest_of_the_root(run)


def _rest_of_the_root(run: Run) -> Listing:
    scratch = run.sandbox.scratch
    others = [os.path.basename(each) for each in (scratch.work, scratch.home, scratch.temp)]
    rest = listings.list_folder(
        scratch.path, skip=lambda path: path in others or _MOCKRUNS_OWN.fullmatch(path)
    )
    return {f"../{path}": entry for path, entry in rest.items()}


def fingerprints(run: Run, listing: Listing, before: Contents | None = None) -> Contents:
    """With `before`, a file is read only if nothing else tells whether it has changed since."""
    to_read = _smallest_files(listing) if before is None else _files_alike(listing, before)
    contents = {}
    for path, entry in listing.items():
        if entry.is_folder:
            contents[f"{path}/"] = Fingerprint(entry)
            continue
        contents[path] = Fingerprint(entry, _digest(place_of(run, path), entry, path in to_read))
    return contents


def place_of(run: Run, path: str) -> str:
    """Where a path of Changes is."""
    scratch = run.sandbox.scratch
    if path.startswith("~/"):
        return scratch.home + path.removeprefix("~")
    if path.startswith("../"):
        return scratch.path + path.removeprefix("..")
    return os.path.join(scratch.work, path)


def _smallest_files(listing: Listing) -> set[str]:
    chosen = set()
    cost = 0
    for size, path in sorted((entry.size, path) for path, entry in listing.items()):
        cost += max(size, _COST_OF_OPENING)
        if cost > _MOST_READ:
            break
        chosen.add(path)
    return chosen


def _files_alike(listing: Listing, before: Contents) -> set[str]:
    return {
        path
        for path, old in before.items()
        if old.digest is not None and path in listing and listing[path].size == old.entry.size
    }


def _digest(path: str, entry: FileStatus, may_read: bool) -> bytes | str | None:
    import hashlib

    with contextlib.suppress(OSError):
        if stat.S_ISLNK(entry.mode):
            return os.readlink(path)
        if not stat.S_ISREG(entry.mode):
            return b""
        if may_read:
            with files.open_to_read(path) as file:
                return hashlib.file_digest(file, "sha256").digest()
    return None
