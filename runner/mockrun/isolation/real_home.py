"""The person's real home. Only this module may look it up, as ruff's banned-api rule ensures."""

import os
import sys
from collections.abc import Mapping
from typing import NamedTuple

from mockrun.isolation.paths import Identify, holds, identity, lies_in

XDG_FOLDERS = (
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "XDG_CACHE_HOME",
    "XDG_BIN_HOME",
    "XDG_RUNTIME_DIR",
)
_HOME_VARIABLES = ("USERPROFILE", "HOME") if sys.platform == "win32" else ("HOME",)
_PROFILE_FOLDERS = ("APPDATA", "LOCALAPPDATA")
# In a line of passwd(5)
_FIELDS = 7
_USER = 2
_HOME = 5
# Service accounts and containers name these as a home, but nobody's data lives there.
_NOT_HOMES = {
    "/",
    "/bin",
    "/sbin",
    "/usr",
    "/usr/bin",
    "/usr/sbin",
    "/dev",
    "/dev/null",
    "/proc",
    "/etc",
}


class Caller(NamedTuple):
    """What mockrun knows of the person who runs it."""

    environ: Mapping[str, str]
    homes: tuple[str, ...]  # the caller's HOME first, then the account's
    state_folders: tuple[str, ...]  # XDG and profile folders that the caller had set
    identify: Identify = identity  # how this machine's volumes tell folders apart

    @property
    def real_home(self) -> tuple[str, ...]:
        return self.homes + self.state_folders

    def covers_a_home(self, folder: str) -> bool:
        """Whether `folder` is a home, or lies above one."""
        if os.path.dirname(folder) == folder:
            return True
        return any(holds(folder, home, self.identify) for home in self.homes)

    def covers_state(self, folder: str) -> bool:
        """Whether `folder` is any part of the real home in full, or lies above one."""
        if self.covers_a_home(folder):
            return True
        return any(holds(folder, state, self.identify) for state in self.state_folders)

    def is_in_home(self, path: str) -> bool:
        return any(lies_in(path, folder, self.identify) for folder in self.real_home)


def current_caller() -> Caller:
    environ = dict(os.environ)
    homes = _resolved([*map(environ.get, _HOME_VARIABLES), _account_home()])
    state_folders = _resolved([environ.get(name) for name in XDG_FOLDERS + _PROFILE_FOLDERS])
    return Caller(environ, homes, tuple(folder for folder in state_folders if folder not in homes))


def _resolved(folders: list[str | None]) -> tuple[str, ...]:
    real = (os.path.realpath(folder) for folder in folders if folder and os.path.isabs(folder))
    return tuple(dict.fromkeys(folder for folder in real if folder not in _NOT_HOMES))


def _account_home() -> str | None:
    if sys.platform == "win32":
        from mockrun.isolation.windows_account import profile_folder

        return profile_folder()
    else:  # noqa: RET505 (mypy follows the platform only through `else`)
        import pwd

        try:
            return pwd.getpwuid(os.getuid()).pw_dir
        except KeyError:
            return None


if sys.platform != "win32":

    def accounts_with_home(accounts: bytes, home: str) -> bytes:
        """The text of passwd(5), in which this process's account has this home."""
        if ":" in home or "\n" in home:
            return accounts  # the format cannot say it
        user = b"%d" % os.getuid()
        entries = [line.split(b":") for line in accounts.splitlines()]
        own = [entry for entry in entries if len(entry) == _FIELDS and entry[_USER] == user]
        if not own:
            own.append(_missing_account())
            entries += own
        for entry in own:
            entry[_HOME] = os.fsencode(home)
        return b"".join(b":".join(entry) + b"\n" for entry in entries)

    def _missing_account() -> list[bytes]:
        """One that a directory service holds, or that a container was given only as a number."""
        import pwd

        try:
            fields = list(pwd.getpwuid(os.getuid()))
        except KeyError:
            fields = [f"user{os.getuid()}", "x", os.getuid(), os.getgid(), "", "", "/bin/sh"]
        return [os.fsencode(str(field)) for field in fields]
