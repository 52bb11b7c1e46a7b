"""Making the folders that `isolation.write` names, and removing those that stayed empty.

Scenarios that run at once may be given the same folder. Each holds a shared lock on it, so that the
one that made it does not remove it from under the others.
"""

import contextlib
import os
import sys

from mockrun.isolation.ledger import Ledger, digest
from mockrun.isolation.paths import parents

_PREMADE = "premade"  # ledger entries
_made: list[str] = []  # by this process, and still there; a folder comes after its parent


def make(path: str, held: contextlib.ExitStack, ledger: Ledger) -> None:
    """Make the folder if nothing is there. It stays until `held` closes."""
    if not os.path.lexists(path):
        ledger.add(_PREMADE, digest(path))
    held.callback(remove_empty)
    try:
        _make_and_lock(path, held)
        if os.path.lexists(path):
            return
    except FileNotFoundError:
        pass
    _make_and_lock(path, held)  # the scenario that made it before has just removed it


def _make_and_lock(path: str, held: contextlib.ExitStack) -> None:
    missing = [each for each in (path, *parents(path)) if not os.path.lexists(each)]
    _made.extend(reversed(missing))
    if missing:
        os.makedirs(path, exist_ok=True)
    _lock(path, held, is_shared=True)


def is_first_mkdir(path: str, ledger: Ledger) -> bool:
    """True once for a folder that was absent. The program's own mkdir of it should succeed."""
    is_first = ledger.has(_PREMADE, digest(path))
    ledger.discard(_PREMADE, digest(path))
    return is_first


def remove_empty(*, is_last_chance: bool = False) -> None:
    if sys.platform == "win32" and not is_last_chance:
        return  # a folder cannot be locked there, so it waits until the run ends
    for folder in reversed(list(_made)):
        try:
            with contextlib.ExitStack() as held:
                _lock(folder, held, is_shared=False)
                os.rmdir(folder)
        except BlockingIOError:
            continue  # another scenario still has it
        except OSError:
            if any(os.path.dirname(each) == folder for each in _made):
                continue  # it may hold only a folder that is still to go
        _made.remove(folder)


def _lock(folder: str, held: contextlib.ExitStack, is_shared: bool) -> None:
    if sys.platform != "win32" and os.path.isdir(folder) and os.access(folder, os.R_OK):
        import fcntl

        descriptor = os.open(folder, os.O_RDONLY)
        held.callback(os.close, descriptor)
        if not is_shared:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        with contextlib.suppress(OSError):  # some network volumes have no locks
            fcntl.flock(descriptor, fcntl.LOCK_SH)
