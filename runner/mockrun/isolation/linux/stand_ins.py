"""Files that a program is handed in place of the one that it opens."""

import os
import sys

from mockrun.isolation.linux.calling_thread import CallingThread
from mockrun.isolation.policy import Attempt, Policy
from mockrun.isolation.real_home import accounts_with_home

assert sys.platform == "linux"

_ACCOUNTS = os.path.realpath("/etc/passwd")
_TEMPORARY_FOLDERS = ("/tmp", "/var/tmp")
PATHS = {_ACCOUNTS, *_TEMPORARY_FOLDERS}
# These compare the file that they opened with its path, and give up if the two differ.
_COPIERS = ("cp", "install", "tar")


def open_stand_in(attempt: Attempt, flags: int, thread: int, policy: Policy) -> int | None:
    """A descriptor, or None if the open is to be judged as usual."""
    try:
        if attempt.path in _TEMPORARY_FOLDERS and flags & os.O_TMPFILE == os.O_TMPFILE:
            # C's tmpfile() ignores TMPDIR. Its file has no name, so any other serves as well.
            return os.open(policy.temp, flags | os.O_NOFOLLOW, 0o600)
        if attempt.path == _ACCOUNTS and attempt.action == "read":
            name, _ = CallingThread(thread).name_and_pid()
            if name not in _COPIERS:
                return _accounts(policy.home)
    except OSError:
        pass
    return None


def _accounts(home: str) -> int:
    """curl, ssh, sqlite3 and Java ask the account for the home, whatever HOME says."""
    with open(_ACCOUNTS, "rb") as real:
        text = accounts_with_home(real.read(), home)
    with open(os.memfd_create("passwd"), "wb") as copy:
        copy.write(text)
        copy.flush()
        os.fchmod(copy.fileno(), 0o644)
        return os.open(f"/proc/self/fd/{copy.fileno()}", os.O_RDONLY)
