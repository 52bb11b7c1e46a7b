"""The folders under --artifacts, which several runs and shards may share.

1. A play never writes into a folder that exists: it makes a new one.
2. A label in the folder says whose it is, and lists its files. Nothing else is ever removed.
3. A run starts by removing what earlier runs kept for the scenarios that it has chosen.
4. A scenario's file may have changed or gone since. What it collected is then out of date, and
   is removed too, unless it belongs to a failure.
5. A folder is left alone while the run that made it goes on.
"""

import contextlib
import functools
import itertools
import json
import os
import re
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import psutil

from mockrun.isolation.paths import is_within
from mockrun.model.scenario import Scenario
from mockrun.whole_file import write_whole

FAILURE = "failure.txt"
_LABEL = ".mockrun.json"


class Label(NamedTuple):
    file: str  # the scenario's, as seen from the artifacts, so that both can be moved together
    version: int | None  # a checksum of that file
    name: str
    line: int
    shard: int | None
    row: int  # tells apart two cases of one name
    pid: int
    started: float  # when that process did
    files: list[str]


def slug(name: str) -> str:
    return re.sub(r"\W+", "-", name).strip("-").lower()[:50] or "scenario"


def make(parent: str, scenario: Scenario, number: int, shard: int | None) -> str:
    stem = os.path.join(parent, f"{number:03}-{slug(scenario.name)}")
    if shard:  # Shards on different machines are often copied into one folder afterwards.
        stem += f"-shard-{shard}"
    os.makedirs(parent, exist_ok=True)
    folder = stem
    for count in itertools.count(2):
        try:
            os.mkdir(folder)
            break
        except FileExistsError:
            folder = f"{stem}-{count}"
    file = _file(scenario)
    with contextlib.suppress(ValueError):  # On Windows, no path leads to another drive.
        file = os.path.relpath(file, os.path.realpath(parent))
    label = Label(
        file=file,
        version=_version(_file(scenario)),
        name=scenario.name,
        line=scenario.location.line,
        shard=shard,
        row=_row(scenario),
        pid=os.getpid(),
        started=psutil.Process().create_time(),
        files=[],
    )
    _write_label(folder, label)
    return folder


def store(folder: str, files: Mapping[str, Iterable[bytes]]) -> list[str]:
    """Write files, by their paths inside the folder. Gives their whole paths."""
    if label := _read_label(folder):
        label = label._replace(files=[*label.files, *files])
        if label.files:
            _write_label(folder, label)  # first, so that a run that is killed leaves none unlisted
        else:
            _remove(folder, label)
    for name, blocks in files.items():
        write_whole(os.path.join(folder, name), blocks)
    return [os.path.join(folder, name) for name in files]


def remove_outdated(parent: str, scenarios: Sequence[Scenario], shard: int | None) -> None:
    chosen: dict[tuple[str, str], list[Scenario]] = {}
    for scenario in scenarios:
        chosen.setdefault((_file(scenario), scenario.name), []).append(scenario)
    version = functools.cache(_version)
    for folder in folders_in(parent):
        label = _read_label(folder)
        if label is None:
            continue
        file = os.path.normpath(os.path.join(os.path.realpath(parent), label.file))
        namesakes = chosen.get((file, label.name), [])
        if _has_changed(file, label, version):
            is_outdated = bool(namesakes) or FAILURE not in label.files
        else:
            is_outdated = any(_is_of(label, scenario, shard) for scenario in namesakes)
        if is_outdated and not _is_in_use(label):
            _remove(folder, label)


def folders_in(parent: str) -> list[str]:
    try:
        with os.scandir(parent) as entries:
            return [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
    except OSError:
        return []


def _has_changed(file: str, label: Label, version: Callable[[str], int | None]) -> bool:
    # Without even its folder, it is a file of another machine, of which nothing is known here.
    return version(file) != label.version and os.path.isdir(os.path.dirname(file))


def _is_of(label: Label, scenario: Scenario, shard: int | None) -> bool:
    if shard and label.shard and shard != label.shard and label.row != _row(scenario):
        return False
    return label.line == scenario.location.line


def _is_in_use(label: Label) -> bool:
    """By another run. Our own workers stay alive from one run to the next."""
    try:
        maker = psutil.Process(label.pid)
        if maker.create_time() != label.started or maker.status() == psutil.STATUS_ZOMBIE:
            return False
        return psutil.Process() not in (maker, *maker.parents())
    except psutil.Error:
        return False


def _remove(folder: str, label: Label) -> None:
    folder = os.path.realpath(folder)
    for name in (*label.files, _LABEL):
        path = os.path.join(folder, name)
        holder = os.path.realpath(os.path.dirname(path))
        if not is_within(holder, folder):
            continue
        with contextlib.suppress(FileNotFoundError, IsADirectoryError):
            os.unlink(path)
        with contextlib.suppress(OSError):  # It stops at the first folder that is not empty.
            while is_within(holder, folder):
                os.rmdir(holder)
                holder = os.path.dirname(holder)


def _file(scenario: Scenario) -> str:
    return os.path.join(os.path.realpath(scenario.here), os.path.basename(scenario.file))


def _version(file: str) -> int | None:
    if not os.path.isfile(file):  # Such as standard input.
        return None
    with contextlib.suppress(OSError), open(file, "rb") as source:
        return zlib.crc32(source.read())
    return None


def _row(scenario: Scenario) -> int:
    public = [item for item in scenario.vars.items() if item[0] not in scenario.secrets]
    return zlib.crc32(json.dumps(public).encode())


def _write_label(folder: str, label: Label) -> None:
    write_whole(os.path.join(folder, _LABEL), json.dumps(label._asdict(), indent=2).encode())


def _read_label(folder: str) -> Label | None:
    try:
        with open(os.path.join(folder, _LABEL), "rb") as file:
            return Label(**json.load(file))
    except (OSError, ValueError, TypeError):
        return None
