"""What a scenario's programs may touch, and what a denied attempt means. No kernel interface lives here."""

import errno
import os
import re
import sys
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple, Protocol

from mockrun.isolation.paths import is_within, is_within_any, parents

SYSTEM_FOLDERS: tuple[str, ...] = (
    *(
        "/usr",
        "/bin",
        "/sbin",
        "/lib",
        "/lib32",
        "/lib64",
        "/libx32",
        "/etc",
        "/opt",
        "/proc",
        "/sys",
    ),
    *("/var/lib", "/var/cache", "/var/db", "/nix", "/gnu", "/snap", "/run/current-system"),
    *(
        "/run/systemd",
        "/run/resolvconf",
        "/run/NetworkManager",
        "/run/utmp",
        "/mnt/wsl/resolv.conf",
    ),
)
MACOS_FOLDERS = (
    "/System",
    "/Library",
    "/Applications",
    "/dev",
    "/private/etc",
    "/private/var/db",
    "/private/var/select",
)
if sys.platform == "darwin":
    SYSTEM_FOLDERS += MACOS_FOLDERS
DEVICES = (
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts",
)
SHARED_MEMORY = "/dev/shm"
# User and host names are looked up through these sockets.
NAME_SERVICES = ("/run/nscd", "/run/systemd/userdb", "/run/systemd/resolve", "/var/lib/sss/pipes")
# Libraries write here as a matter of course, and carry on when they cannot.
_BOOKKEEPING = (
    *(
        "/dev/log",
        "/run/systemd/journal",
        "/run/dbus/system_bus_socket",
        "/run/utmp",
        "/var/run/utmp",
    ),
    *(
        "/var/log/wtmp",
        "/var/log/btmp",
        "/var/log/lastlog",
        "/var/cache/fontconfig",
        "/var/cache/man",
    ),
    *("/var/lib/libuuid", "/run/uuidd"),
    "/tmp/hsperfdata_",  # Java's counters
)
# Tools look for these in every folder above their script, whatever the working folder.
_PROJECT_FILES = re.compile(
    r"package\.json|node_modules(/.*)?|[jt]sconfig\.json|pyvenv\.cfg|pyproject\.toml|setup\.cfg|tox\.ini|\.editorconfig"
    r"|Cargo\.toml|rust-toolchain(\.toml)?|\.cargo/config(\.toml)?|go\.(mod|work)|\.git(/HEAD)?|\.(git)?ignore"
    r"|\.(python|node|ruby)-version|\.tool-versions|\.nvmrc"
)
# These only look, but refresh the index on the way if they can lock it.
_GIT_LOOKING = re.compile(
    r"(?:[^\0]*/)?git\0(?:-[Cc]\0[^\0]*\0|--[^\0]*\0)*(?:status|describe|diff)\0"
)
CANARY = "/.mockrun-canary"

Zone = Literal["write", "read", "device", "home", "outside"]
Kind = Literal[
    "read", "write", "change", "connect"
]  # write: open a file for it; change: its name or metadata


class Attempt(NamedTuple):
    kind: Kind
    action: str  # in a report's words
    path: str  # with links resolved
    named: str = ""  # absolute, as the program spelt it


class Actor(Protocol):
    """The process that makes an attempt. It is asked only about one that is denied."""

    def working_folder(self) -> str: ...

    def command_line(self) -> str:
        """A NUL ends each word."""


class Ruling(NamedTuple):
    error: int
    outcome: Literal["violation", "tolerated", "unreadable", "note", "silent"]
    path: str


class Denial(NamedTuple):
    """A denial that the scenario is told of."""

    outcome: str
    action: str
    path: str
    process: str
    pid: int


class Policy:
    def __init__(
        self,
        root: str,
        temp: str,
        write: tuple[str, ...],
        read: tuple[str, ...],
        tools: tuple[str, ...],
        real_home: tuple[str, ...],
        tolerate: tuple[str, ...],
    ) -> None:
        self.root, self.temp, self.real_home, self.tolerate = root, temp, real_home, tolerate
        self.writable = (root, *write)
        self.readable = (*read, *tools)
        self._anchors = (root, *tools)
        # The longest match decides, so a home inside a system folder stays closed and a project inside it is open.
        layers: list[tuple[Zone, tuple[str, ...]]] = [
            ("read", SYSTEM_FOLDERS),
            ("device", DEVICES),
            ("write", (SHARED_MEMORY,)),
            ("home", real_home),
            (
                "read",
                tuple(path for path in self.readable if not is_within_any(path, self.writable)),
            ),
            ("write", self.writable),
        ]
        self._zones = {
            os.path.normcase(path): zone
            for zone, paths in layers
            for path in paths
            if not write or zone == "write" or not is_within_any(path, write)
        }

    def zone(self, path: str) -> Zone:
        path = os.path.normcase(path)
        while (zone := self._zones.get(path)) is None:
            path, separator, _ = path.rpartition(os.sep)
            if not separator:
                return "outside"
        return zone

    def is_given(self, path: str) -> bool:
        """Whether the path lies in the scratch root or a root given for writing."""
        return is_within_any(path, self.writable)

    def judge(self, attempt: Attempt, actor: Actor) -> Ruling | None:
        """None lets the attempt go ahead."""
        zone = self.zone(attempt.path)
        if zone == "write" or (zone == "read" and attempt.kind == "read"):
            return None
        if zone == "device" and (attempt.kind != "change" or attempt.path.startswith("/dev/pts/")):
            return None
        if attempt.path == CANARY:
            return Ruling(errno.EACCES, "silent", CANARY)
        if attempt.kind == "read":
            return self._judge_read(attempt, zone, actor)
        return self._judge_write(attempt, zone, actor)

    def _judge_write(self, attempt: Attempt, zone: Zone, actor: Actor) -> Ruling | None:
        path = attempt.path
        if attempt.action == "create the folder" and os.path.lexists(path):
            return Ruling(errno.EEXIST, "silent", path)
        if zone == "home":
            return self._violation(attempt)
        if attempt.kind == "connect" and is_within_any(path, NAME_SERVICES):
            return None
        if attempt.kind == "connect" and not os.path.exists(path):
            return Ruling(errno.ENOENT, "silent", path)
        if path.startswith(_BOOKKEEPING) or (zone == "read" and "__pycache__" in path.split("/")):
            return Ruling(errno.EACCES, "silent", path)
        if (
            zone == "read"
            and path.endswith("/index.lock")
            and _GIT_LOOKING.match(actor.command_line())
        ):
            return Ruling(errno.EACCES, "silent", path)
        if attempt.action == "link to" and zone == "read":
            return Ruling(errno.EXDEV, "note", path)  # tools then copy, as they do between disks
        if re.match(r"/proc/\d+/", path) or (
            zone == "device" and attempt.action.startswith("change")
        ):
            return Ruling(errno.EACCES, "note", path)
        return self._violation(attempt)

    def _judge_read(self, attempt: Attempt, zone: Zone, actor: Actor) -> Ruling:
        path = attempt.path
        if self._is_look_in_a_parent(path, actor):
            if not os.path.lexists(path):
                return Ruling(errno.ENOENT, "silent", path)
            return Ruling(errno.EACCES if os.path.isdir(path) else errno.ENOENT, "unreadable", path)
        if zone == "home":
            return self._violation(attempt)
        if (
            self.zone(attempt.named) == "home"
        ):  # a link that leads out of the home still leads to the person's data
            return self._violation(attempt._replace(path=attempt.named))
        if not os.path.lexists(path):
            return Ruling(errno.ENOENT, "silent", path)
        return Ruling(errno.EACCES, "unreadable", path)

    def _is_look_in_a_parent(self, path: str, actor: Actor) -> bool:
        here = actor.working_folder()
        for anchor in self._anchors:
            works_below = anchor != self.root and is_within(here, anchor)
            for parent in parents(anchor):
                if is_within(path, parent):
                    name = path[len(parent) :].lstrip("/")
                    if (works_below and "/" not in name) or _PROJECT_FILES.fullmatch(name):
                        return True
                    break
        return False

    def _violation(self, attempt: Attempt) -> Ruling:
        spellings = [
            each
            for path in (attempt.path, attempt.named)
            if path
            for each in (path, *parents(path))
        ]
        tolerated = any(
            fnmatchcase(spelling, glob) for glob in self.tolerate for spelling in spellings
        )
        absent = (
            attempt.kind == "read" and tolerated
        )  # so that the program falls back on its defaults
        return Ruling(
            errno.ENOENT if absent else errno.EACCES,
            "tolerated" if tolerated else "violation",
            attempt.path,
        )
