"""What has changed in ${work} and ${home}. A file is changed by its bytes or mode, not its time."""

import os
import stat
from typing import NamedTuple

from mockrun.checks.listing import Entry, Listing, list_folder
from mockrun.checks.misses import Miss
from mockrun.runtime.files import open_to_read
from mockrun.runtime.run import ScenarioRun

_LARGEST_READ = 256 << 20  # a larger file is told by its size and times
Contents = dict[str, object]


class Changes(NamedTuple):
    """Paths start at ${work}, or with ~/ at ${home}. A folder's ends in /."""

    created: list[str]
    modified: list[str]
    deleted: list[str]


class Baseline:
    """The files as they were when the last `run` or `spawn` began."""

    def __init__(self) -> None:
        self.contents: Contents = {}
        self.problem: Miss | None = None


class HomeAsMade(Listing):
    """The home before the first step."""


def files_now(run: ScenarioRun) -> Listing:
    scratch = run.sandbox.scratch
    in_home = {f"~/{path}": entry for path, entry in list_folder(scratch.home).items()}
    in_work = {
        f"./{path}" if path.partition("/")[0] == "~" else path: entry
        for path, entry in list_folder(scratch.work).items()
    }
    return in_work | in_home


def take_baseline(run: ScenarioRun) -> None:
    if not run.will_use("expect_changes"):
        return
    baseline = run.scope.get(Baseline)
    try:
        baseline.contents = fingerprints(run, files_now(run))
        baseline.problem = None
    except Miss as problem:
        baseline.problem = problem  # it is the check's to report


def changes(run: ScenarioRun, listing: Listing) -> Changes:
    baseline = run.scope.get(Baseline)
    if baseline.problem:
        raise baseline.problem
    before = baseline.contents
    now = fingerprints(run, listing)
    return Changes(
        created=[path for path in now if path not in before],
        modified=[path for path in now if path in before and now[path] != before[path]],
        deleted=[path for path in before if path not in now],
    )


def fingerprints(run: ScenarioRun, listing: Listing) -> Contents:
    scratch = run.sandbox.scratch
    contents: Contents = {}
    for path, entry in listing.items():
        if entry.is_folder:
            contents[f"{path}/"] = entry.mode
        elif path.startswith("~/"):
            contents[path] = _fingerprint(scratch.home + path[1:], entry)
        else:
            contents[path] = _fingerprint(os.path.join(scratch.work, path), entry)
    return contents


def _fingerprint(path: str, entry: Entry) -> object:
    import hashlib

    try:
        if stat.S_ISLNK(entry.mode):
            return os.readlink(path)
        if not stat.S_ISREG(entry.mode):
            return entry.mode
        if entry.size <= _LARGEST_READ:
            with open_to_read(path) as file:
                return entry.mode, hashlib.file_digest(file, "sha256").digest()
    except OSError:
        pass
    return entry
