"""From a policy to Landlock's rules."""

import contextlib
import functools
import os
import sys
from collections.abc import Iterable, Iterator

from mockrun.isolation.linux import kernel, landlock, terminals
from mockrun.isolation.paths import is_within, parents
from mockrun.isolation.policy import DEVICES, MESSAGE_QUEUES, SHARED_MEMORY, SYSTEM_FOLDERS, Policy

assert sys.platform == "linux"

_READ = landlock.EXECUTE | landlock.READ_FILE | landlock.READ_DIR
_WRITE = ~(landlock.MAKE_CHAR | landlock.MAKE_BLOCK)
USE_DEVICE = landlock.READ_FILE | landlock.READ_DIR | landlock.WRITE_FILE | landlock.TRUNCATE

# See fsopen(2). These numbers are the same on x86-64 and aarch64.
_FSOPEN = 430
_FSCONFIG = 431
_FSMOUNT = 432
_FSCONFIG_CMD_CREATE = 6
_CLOEXEC = 1


def ruleset(policy: Policy, abi: int, is_watched: bool, sees_files: bool) -> landlock.Ruleset:
    """Shared memory, terminals and queues are open only where the watcher tells whose they are."""
    rules = landlock.Ruleset(landlock.rights_of(abi))
    devices = [path for path in DEVICES if path != terminals.FOLDER] + list(terminals.MASTERS)
    writable = list(policy.writable)
    if sees_files or not is_watched:
        devices.append(terminals.FOLDER)
        writable.append(SHARED_MEMORY)
    else:
        devices += terminals.held_by(os.getppid())
    above_a_home = {folder for home in policy.real_home for folder in parents(home)}
    for rights, paths in (
        (_READ, (*_present(SYSTEM_FOLDERS), *policy.readable)),
        (USE_DEVICE, devices),
        (landlock.RESOLVE_UNIX, _present(policy.name_services)),
        (_WRITE, writable),
    ):
        for path in paths:
            parts: Iterable[str] = [path]
            if path in above_a_home:
                parts = _around(path, [home for home in policy.real_home if home != path])
            for part in parts:
                rules.allow(part, rights)
    if is_watched and (queues := _queue_folder()) is not None:
        rules.allow_open_file(queues, landlock.READ_FILE | landlock.WRITE_FILE)
    return rules


@functools.cache
def _present(paths: tuple[str, ...]) -> list[str]:
    """Most possible system folders are absent or links, and need no trying for each program."""
    return [path for path in paths if os.path.exists(path) and not os.path.islink(path)]


def _around(folder: str, holes: list[str]) -> Iterator[str]:
    """A rule covers all below it, so a folder that holds the home is granted entry by entry."""
    holes = [hole for hole in holes if is_within(hole, folder)]
    if not holes:
        yield folder
    elif folder not in holes:
        with contextlib.suppress(OSError):
            for name in os.listdir(folder):
                yield from _around(os.path.join(folder, name), holes)


@functools.cache
def _queue_folder() -> int | None:
    """A descriptor of the file system of message queues. Root can get one that is not mounted."""
    if os.path.ismount(MESSAGE_QUEUES):
        return os.open(MESSAGE_QUEUES, os.O_PATH)
    with contextlib.suppress(OSError):
        context = kernel.syscall(_FSOPEN, b"mqueue", _CLOEXEC)
        try:
            kernel.syscall(_FSCONFIG, context, _FSCONFIG_CMD_CREATE, None, None, 0)
            return kernel.syscall(_FSMOUNT, context, _CLOEXEC, 0)
        finally:
            os.close(context)
    return None
