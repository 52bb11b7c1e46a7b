"""Trial accesses. They prove that a confinement denies what it must, and allows what it must."""

import _thread
import contextlib
import errno
import itertools
import os
import sys
from _queue import SimpleQueue
from collections.abc import Callable, Iterable

from mockrun.isolation.linux import kernel, landlock
from mockrun.model.problem import Unsafe

assert sys.platform == "linux"

_MOST_ENTRIES_TRIED = 3
_holds_on_device: dict[int, bool] = {}


def list_the_top_folder() -> None:
    os.close(os.open("/", os.O_RDONLY | os.O_DIRECTORY))


def make_and_remove(folder: str) -> None:
    os.mkdir(folder)
    os.rmdir(folder)


def expect_denial(canary: Callable[[], object], code: int = errno.EACCES) -> None:
    try:
        canary()
    except OSError as error:
        if error.errno in (code, errno.EPERM):
            return
    raise Unsafe(
        "A trial access outside the scratch root was not denied, so the program was not started.",
        'Run "mockrun doctor" to see what this machine can enforce.',
    )


def grants_hold(paths: Iterable[str], abi: int) -> bool:
    """Whether Landlock opens what it is told to. Each file system is tried once.

    A rule belongs to an inode, and some shared folders give a file a new one at each look: WSL's
    /mnt/c, and the mounts of Docker Desktop.
    """
    untried: dict[int, str] = {}
    for path in paths:
        with contextlib.suppress(OSError):
            device = os.stat(path).st_dev
            if not _holds_on_device.get(device, True):
                return False
            if device not in _holds_on_device and os.path.isdir(path):
                untried.setdefault(device, path)
    for device, folder in untried.items():
        _holds_on_device[device] = _grant_holds(folder, abi)
    return all(_holds_on_device[device] for device in untried)


def _grant_holds(folder: str, abi: int) -> bool:
    samples = [folder]
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        first = itertools.islice(entries, _MOST_ENTRIES_TRIED)
        samples += [each.path for each in first if each.is_file(follow_symlinks=False)]
    rules = landlock.Ruleset(landlock.rights_of(abi))
    outcome: SimpleQueue[bool] = SimpleQueue()

    def try_confined() -> None:
        holds = False
        try:
            kernel.give_up_privileges()
            readable = list(filter(_opens, samples))
            rules.restrict_self()
            holds = not any(os.path.exists(path) and not _opens(path) for path in readable)
        finally:
            outcome.put(holds)

    try:
        rules.allow(folder, landlock.READ_FILE | landlock.READ_DIR)
        _thread.start_new_thread(try_confined, ())
        return outcome.get()
    except RuntimeError as error:
        raise OSError(errno.EAGAIN, os.strerror(errno.EAGAIN)) from error
    finally:
        rules.close()


def _opens(path: str) -> bool:
    try:
        os.close(os.open(path, os.O_RDONLY))
    except OSError:
        return False
    return True
