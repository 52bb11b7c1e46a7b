"""Files that a program is handed in place of the one that it opens."""

import contextlib
import os
import sys
from typing import NamedTuple

from mockrun.isolation.actions import Action
from mockrun.isolation.ledger import Ledger
from mockrun.isolation.linux.calling_thread import CallingThread
from mockrun.isolation.policy import Attempt, Policy
from mockrun.isolation.real_home import accounts_with_home

assert sys.platform == "linux"

_ACCOUNTS = os.path.realpath("/etc/passwd")
_TEMPORARY_FOLDERS = ("/tmp", "/var/tmp")
PATHS = {_ACCOUNTS, *_TEMPORARY_FOLDERS}
# These compare the file that they opened with its path, and give up if the two differ.
_COPIERS = ("cp", "install", "tar")


class StandIn(NamedTuple):
    path: str
    flags: int


def for_open(attempt: Attempt, flags: int, thread: int, policy: Policy) -> StandIn | None:
    """None if the open is to be judged as usual."""
    if attempt.path in _TEMPORARY_FOLDERS and flags & os.O_TMPFILE == os.O_TMPFILE:
        # C's tmpfile() ignores TMPDIR. Its file has no name, so any other serves as well.
        if os.path.realpath(policy.temp) == policy.temp:
            return StandIn(policy.temp, flags)
    elif attempt.path == _ACCOUNTS and attempt.action is Action.READ:
        name, _ = CallingThread(thread).name_and_pid()
        if name not in _COPIERS and (path := _accounts(policy)):
            return StandIn(path, flags)
    return None


def _accounts(policy: Policy) -> str | None:
    """curl, ssh, sqlite3 and Java ask the account for the home, whatever HOME says."""
    folder = Ledger(policy.root).folder
    path = os.path.join(folder, "passwd")
    if os.path.exists(path):
        return path
    partial = f"{path}-{os.getpid()}"  # another keeper may be writing it too
    try:
        with contextlib.suppress(FileExistsError):
            os.mkdir(folder)
        with open(_ACCOUNTS, "rb") as real, open(partial, "xb") as copy:
            copy.write(accounts_with_home(real.read(), policy.home))
        os.rename(partial, path)
    except OSError:
        return None
    return path
