"""A program's environment: built from an allowlist, with every state folder moved."""

import functools
import os
import sys
from collections.abc import Mapping

from mockrun.isolation.paths import parents
from mockrun.isolation.real_home import Caller
from mockrun.isolation.scratch import Scratch

_PASSED = ("USER", "LOGNAME")
_PASSED_ON_WINDOWS = (
    "SYSTEMROOT",
    "SYSTEMDRIVE",
    "WINDIR",
    "COMSPEC",
    "PATHEXT",
    "OS",
    "USERNAME",
    "PROGRAMDATA",
    "PROGRAMFILES",
    "PROGRAMFILES(X86)",
    "PROCESSOR_ARCHITECTURE",
    "NUMBER_OF_PROCESSORS",
)


def moved_variables(scratch: Scratch) -> dict[str, str]:
    def in_home(*names: str) -> str:
        return os.sep.join((scratch.home, *names))

    moved = {
        "FLEET_ROOT": scratch.path,
        "MOCKRUN_ROOT": scratch.path,
        "HOME": scratch.home,
        "XDG_CONFIG_HOME": in_home(".config"),
        "XDG_CACHE_HOME": in_home(".cache"),
        "XDG_DATA_HOME": in_home(".local", "share"),
        "XDG_STATE_HOME": in_home(".local", "state"),
        "XDG_BIN_HOME": in_home(".local", "bin"),
        "XDG_RUNTIME_DIR": scratch.runtime,
        "TMPDIR": scratch.temp,
        "TMUX_TMPDIR": scratch.runtime,
        "TMPPREFIX": os.path.join(scratch.temp, "zsh"),
    }
    if sys.platform == "win32":
        moved |= {"USERPROFILE": scratch.home, "TEMP": scratch.temp, "TMP": scratch.temp}
        moved |= {"APPDATA": in_home(".config"), "LOCALAPPDATA": in_home(".local", "share")}
    if sys.platform == "darwin":
        # Foundation asks the account for the home, and Apple's git keeps a cache outside TMPDIR.
        moved["CFFIXED_USER_HOME"] = scratch.home
        moved["xcrun_db"] = os.path.join(scratch.temp, "xcrun_db")
    return moved


def base_environment(
    scratch: Scratch, caller: Caller, variables: Mapping[str, str]
) -> dict[str, str]:
    passed = _PASSED_ON_WINDOWS if sys.platform == "win32" else _PASSED
    environment = {name: caller.environ[name] for name in passed if name in caller.environ}
    if sys.platform != "win32":
        environment["SHELL"] = "/bin/sh"
    if any(os.path.lexists(os.path.join(folder, ".git")) for folder in parents(scratch.path)):
        # Otherwise git in the root would take that checkout for its own.
        environment["GIT_CEILING_DIRECTORIES"] = os.path.dirname(scratch.path)
    return {
        **environment,
        **variables,
        "PATH": os.pathsep.join(search_path(caller.environ.get("PATH", os.defpath))),
        "TERM": "xterm-256color",
        "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
        "TZ": "UTC",
        "PYTHONDONTWRITEBYTECODE": "1",
    }


@functools.lru_cache(16)
def search_path(path: str) -> tuple[str, ...]:
    """The caller's relative entries would mean something else in the scratch root."""
    return tuple(filter(os.path.isabs, dict.fromkeys(path.split(os.pathsep))))
