"""The person's real home. This module alone may look it up; ruff's banned-api rule holds the others to that."""

import os
import sys
from collections.abc import Mapping
from typing import NamedTuple

from mockrun.isolation.paths import is_within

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

    @property
    def real_home(self) -> tuple[str, ...]:
        return self.homes + self.state_folders

    def covers_a_home(self, folder: str) -> bool:
        """Whether `folder` is a home, or lies above one."""
        return os.path.dirname(folder) == folder or any(
            is_within(home, folder) for home in self.homes
        )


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
