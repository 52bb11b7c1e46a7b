"""What a scenario's programs may touch, and what a denied attempt means.

No kernel interface lives here.
"""

import errno
import os
import re
import sys
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple, Protocol

from mockrun.isolation.actions import Action
from mockrun.isolation.paths import is_within, is_within_any, parents

SYSTEM_FOLDERS: tuple[str, ...] = (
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
    "/var/lib",
    "/var/cache",
    "/var/db",
    "/nix",
    "/gnu",
    "/snap",
    "/run/current-system",
    "/run/systemd",
    "/run/resolvconf",
    "/run/NetworkManager",
    "/run/utmp",
    "/mnt/wsl/resolv.conf",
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
MESSAGE_QUEUES = "/dev/mqueue"
CANARY = "/.mockrun-canary"
KEEPER_NAME = "mr-keeper"  # what descends from a process of this name is some scenario's
# Accounts are looked up through these sockets, and the names of other machines through those.
_ACCOUNT_SERVICES = ("/run/nslcd", "/run/systemd/userdb", "/var/lib/sss/pipes")
_HOST_SERVICES = ("/run/avahi-daemon", "/run/systemd/resolve")
NAME_SERVICES = (*_ACCOUNT_SERVICES, *_HOST_SERVICES)
# This cache would answer with the account's real home. Without it, libc looks names up itself.
_NAME_CACHE = "/run/nscd/socket"
# Libraries write here as a matter of course, and carry on when they cannot.
_BOOKKEEPING = (
    "/dev/log",
    "/run/systemd/journal",
    "/run/dbus/system_bus_socket",
    "/run/utmp",
    "/var/run/utmp",
    "/var/log/wtmp",
    "/var/log/btmp",
    "/var/log/lastlog",
    "/var/cache/fontconfig",
    "/var/cache/man",
    "/var/lib/libuuid",
    "/run/uuidd",
    "/tmp/hsperfdata_",  # Java's counters
)
# gpg prefers these folders for its sockets, and uses its own home if it cannot make them.
_GPG_SOCKETS = r"/run/user/\d+/gnupg(/d\.\w+)?"
# Tools look for these in every folder above their script, whatever the working folder.
_PROJECT_FILES = (
    r"package\.json|node_modules(/.*)?|[jt]sconfig\.json|\.nvmrc"
    r"|pyvenv\.cfg|pyproject\.toml|setup\.cfg|(tox|\.?pytest|\.?mypy)\.ini|(uv|\.?ruff)\.toml"
    r"|Cargo\.toml|rust-toolchain(\.toml)?|\.cargo/config(\.toml)?|go\.(mod|work)"
    r"|\.git(/HEAD|/info/exclude)?|\.(git)?ignore|\.editorconfig"
    r"|\.(python|node|ruby)-versions?|\.tool-versions|\.?mise\.toml"
    r"|conftest\.py|\.flake8|\.?pylintrc|\.coveragerc|Pipfile|Gemfile|\.rubocop\.yml|\.rspec"
    r"|\.(eslint|prettier|babel|browserslist|swc)rc(\.\w+)?|browserslist|package\.yaml"
    r"|(eslint|prettier|babel)\.config\.\w+|deno\.jsonc?|pnpm-workspace\.yaml|lerna\.json"
    r"|\.?(rustfmt|clippy)\.toml|\.clang-(format|tidy)|\.?shellcheckrc|\.(rg|fd)ignore"
    r"|\.gitattributes|pom\.xml|settings\.gradle(\.kts)?"
)
# These only look, but refresh the index on the way if they can lock it.
_GIT_LOOKING = r"(?:[^\0]*/)?git\0(?:-[Cc]\0[^\0]*\0|--[^\0]*\0)*(?:status|describe|diff)\0"

Zone = Literal["write", "read", "device", "home", "outside"]
# "write" opens a file for writing. "change" alters its name or its metadata.
Kind = Literal["read", "write", "change", "connect"]
Outcome = Literal["violation", "tolerated", "unreadable", "note", "silent"]
Owner = Literal["scenario", "neighbour", "stranger"]
# What is not the scenario's, if it is no ordinary file.
Foreign = Literal[
    "",
    "server",  # a stranger's
    "taken",  # a stranger's server, on an address that the scenario tried to take
    "neighbour",  # another scenario's server
    "unheld",  # a port on this machine that nobody holds
    "remote",  # another machine
    "name",  # a host's name
    "name_server",  # asked for a name that was not seen
    "object",  # shared memory, a semaphore or a queue
    "process",
    "neighbour_process",  # another scenario's
    "terminal",
]


class Attempt(NamedTuple):
    kind: Kind
    action: Action
    path: str  # with links resolved
    named: str = ""  # absolute, as the program spelt it
    creation: int = 0  # O_CREAT if it would create what is absent, with O_EXCL if it must


class Actor(Protocol):
    """The process that makes an attempt. It is asked only about one that is denied."""

    def working_folder(self) -> str: ...

    def command_line(self) -> str:
        """A NUL ends each word."""


class Denial(NamedTuple):
    """A ruling that the scenario is told of."""

    outcome: str
    action: Action
    path: str
    process: str
    pid: int
    foreign: Foreign = ""
    protocol: str = ""  # with `port`, for an address
    port: int = 0


class Ruling(NamedTuple):
    error: int  # 0 lets the call go ahead, unless there is a `result`
    outcome: Outcome
    path: str
    foreign: Foreign = ""
    result: int | None = None  # the call is not made, and returns this
    action: Action | None = None  # if the call itself does not tell
    protocol: str = ""  # with `port`, for an address
    port: int = 0

    def denial(self, action: Action, process: str, pid: int) -> Denial:
        facts = (self.path, process, pid, self.foreign, self.protocol, self.port)
        return Denial(self.outcome, self.action or action, *facts)


class Rules(NamedTuple):
    """All that a scenario says about isolation, apart from its paths."""

    connect: tuple[str, ...] = ()  # ports, and abstract sockets as @name
    tolerate: tuple[str, ...] = ()  # as written, for what is no file
    network: str = "offline"
    watch: str = "full"


_DEFAULT_RULES = Rules()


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
        *,
        home: str = "",
        rules: Rules = _DEFAULT_RULES,
    ) -> None:
        self.root = root
        self.temp = temp
        self.home = home
        self.real_home = real_home
        self.tolerate = tolerate
        self.rules = rules
        self.writable = (root, *write)
        self.readable = (*read, *tools)
        self._anchors = (root, *tools)
        # The longest match decides. So a home inside a system folder stays closed, and a project
        # inside the home is open.
        layers: list[tuple[Zone, tuple[str, ...]]] = [
            ("read", SYSTEM_FOLDERS),
            ("device", DEVICES),
            ("write", (SHARED_MEMORY,)),
            ("home", real_home),
            ("read", tuple(path for path in self.readable if not self.is_given(path))),
            ("write", self.writable),
        ]
        self._zones: dict[str, Zone] = {}
        for zone, paths in layers:
            for path in paths:
                if zone == "write" or not (write and is_within_any(path, write)):
                    self._zones[os.path.normcase(path)] = zone

    def zone(self, path: str) -> Zone:
        path = os.path.normcase(path)
        while (zone := self._zones.get(path)) is None:
            path, separator, _ = path.rpartition(os.sep)
            if not separator:
                return "outside"
        return zone

    @property
    def name_services(self) -> tuple[str, ...]:
        return NAME_SERVICES if self.rules.network == "open" else _ACCOUNT_SERVICES

    def is_given(self, path: str) -> bool:
        """Whether the path lies in the scratch root or a root given for writing."""
        return is_within_any(path, self.writable)

    def allows(self, attempt: Attempt) -> bool:
        zone = self.zone(attempt.path)
        if zone == "device":
            return attempt.kind != "change" or attempt.path.startswith("/dev/pts/")
        return zone == "write" or (zone == "read" and attempt.kind == "read")

    def judge(self, attempt: Attempt, actor: Actor) -> Ruling | None:
        """For an attempt that the zones do not allow. None lets it go ahead all the same."""
        if attempt.path == CANARY:
            return Ruling(errno.EACCES, "silent", CANARY)
        zone = self.zone(attempt.path)
        if attempt.kind == "read":
            return self._judge_read(attempt, zone, actor)
        return self._judge_write(attempt, zone, actor)

    def refusal(self, error: int, name: str, foreign: Foreign) -> Ruling:
        """For an address or a shared object that must not be used."""
        if any(fnmatchcase(name, glob) for glob in self.rules.tolerate):
            return Ruling(error, "tolerated", name, foreign)
        return Ruling(error, "violation", name, foreign)

    def _judge_write(self, attempt: Attempt, zone: Zone, actor: Actor) -> Ruling | None:
        path = attempt.path
        if attempt.action is Action.MKDIR and os.path.lexists(path):
            return Ruling(errno.EEXIST, "silent", path)
        if attempt.action is Action.MKDIR and re.fullmatch(_GPG_SOCKETS, path):
            return Ruling(errno.EACCES, "silent", path)
        if zone == "home":
            return self._violation(attempt)
        if attempt.kind == "connect":
            if path == _NAME_CACHE or not os.path.exists(path):
                return Ruling(errno.ENOENT, "silent", path)
            if is_within_any(path, self.name_services):
                return None
            if is_within_any(path, _HOST_SERVICES):
                return Ruling(errno.ENOENT, "silent", path)  # libc then asks a name server itself
        if path.startswith(_BOOKKEEPING) or (zone == "read" and _is_housekeeping(path, actor)):
            return Ruling(errno.EACCES, "silent", path)
        if attempt.action is Action.LINK_TO and zone == "read":
            return Ruling(errno.EXDEV, "note", path)  # tools then copy, as they do between disks
        changes_a_device = zone == "device" and attempt.action.changes_metadata
        if changes_a_device or re.match(r"/proc/\d+/", path):
            return Ruling(errno.EACCES, "note", path)
        return self._violation(attempt)

    def _judge_read(self, attempt: Attempt, zone: Zone, actor: Actor) -> Ruling:
        path = attempt.path
        if self._is_look_in_a_parent(path, actor):
            if not os.path.lexists(path):
                return Ruling(errno.ENOENT, "silent", path)
            if os.path.isdir(path):
                return Ruling(errno.EACCES, "unreadable", path)
            return Ruling(errno.ENOENT, "unreadable", path)
        if zone == "home":
            return self._violation(attempt)
        if self.zone(attempt.named) == "home":
            # A link that leads out of the home still leads to the person's data.
            return self._violation(attempt._replace(path=attempt.named))
        if not os.path.lexists(path):
            return Ruling(errno.ENOENT, "silent", path)
        if path.startswith(_BOOKKEEPING):
            return Ruling(errno.EACCES, "silent", path)
        return Ruling(errno.EACCES, "unreadable", path)

    def _is_look_in_a_parent(self, path: str, actor: Actor) -> bool:
        here = actor.working_folder()
        for anchor in self._anchors:
            works_below = anchor != self.root and is_within(here, anchor)
            for parent in parents(anchor):
                if is_within(path, parent):
                    name = path[len(parent) :].lstrip("/")
                    if re.fullmatch(_PROJECT_FILES, name):
                        return True
                    # In the home, any other file is the person's own, such as .netrc.
                    is_plain_look = not name or ("/" not in name and self.zone(path) != "home")
                    if works_below and is_plain_look:
                        return True
                    break
        return False

    def tolerates(self, *spellings: str) -> bool:
        paths = [each for path in spellings if path for each in (path, *parents(path))]
        return any(fnmatchcase(path, glob) for glob in self.tolerate for path in paths)

    def _violation(self, attempt: Attempt) -> Ruling:
        if not self.tolerates(attempt.path, attempt.named):
            return Ruling(errno.EACCES, "violation", attempt.path)
        if attempt.kind == "read":
            # The file seems absent, so that the program falls back on its defaults.
            return Ruling(errno.ENOENT, "tolerated", attempt.path)
        return Ruling(errno.EACCES, "tolerated", attempt.path)


def _is_housekeeping(path: str, actor: Actor) -> bool:
    """Whether a program writes in a readable folder only to be quicker the next time."""
    if "__pycache__" in path.split("/"):
        return True
    return path.endswith("/index.lock") and bool(re.match(_GIT_LOOKING, actor.command_line()))
