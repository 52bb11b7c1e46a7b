"""Which folders the tools on PATH need to read, and which variables let them work with HOME moved.

Only what is recognised as an installation is granted. The folder above a `bin` often holds
credentials and data (`.cargo`, `.local`, `.docker`), so it is never granted just for being there.
"""

import contextlib
import glob
import json
import os
import sys
from collections.abc import Hashable, Iterable, Iterator

from mockrun.isolation.environment import search_path
from mockrun.isolation.paths import is_within_any, parents, spellings
from mockrun.isolation.policy import SYSTEM_FOLDERS
from mockrun.isolation.real_home import Caller

_PROGRAM_FOLDERS = ("bin", "sbin", "shims", "Scripts")
_PREFIX_PARTS = (
    "bin",
    "sbin",
    "lib",
    "lib64",
    "libexec",
    "include",
    "share",
    "etc",
    "opt",
    "Cellar",
)
_LOCAL_PROGRAMS = ("/local/bin", "/venv/bin", "/.venv/bin")
# In the home, these hold the data of many programs.
_CROWDED_FOLDERS = ((".local",), (".local", "share"), (".config",), (".cache",))
_WHOLE_PREFIX_SIGNS = ("pyvenv.cfg", "conda-meta", "pkg/tool", "lib/jvm.cfg")
# A version manager, as its folder is named, and the variable that finds it once HOME has moved.
_MANAGERS = {
    "pyenv": "PYENV_ROOT",
    "rbenv": "RBENV_ROOT",
    "nodenv": "NODENV_ROOT",
    "goenv": "GOENV_ROOT",
    "asdf": "ASDF_DATA_DIR",
    "mise": "MISE_DATA_DIR",
    "volta": "VOLTA_HOME",
}
_VERSION_CHOICES = (
    "PYENV_VERSION",
    "RBENV_VERSION",
    "NODENV_VERSION",
    "GOENV_VERSION",
    "RUSTUP_TOOLCHAIN",
)


class Installations:
    """Looks at each PATH folder once, for all scenarios."""

    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self.variables = {
            name: caller.environ[name] for name in _VERSION_CHOICES if name in caller.environ
        }
        self._found: dict[str, tuple[str, ...]] = {}
        self._sources: dict[str, list[str]] = {}  # by site-packages
        self._with_data: set[Hashable] = set()
        self.usual = self._find_usual()

    def behind(self, program_folders: Iterable[str]) -> list[str]:
        """The installations that the programs in these folders belong to."""
        folders = list(program_folders)
        if new := [folder for folder in dict.fromkeys(folders) if folder not in self._found]:
            self._with_data = _folders_with_data(self.caller)
            for folder in new:
                self._found[folder] = self._grantable_behind(os.path.realpath(folder))
        return [path for folder in folders for path in self._found[folder]]

    def _grantable_behind(self, folder: str) -> tuple[str, ...]:
        found = []
        for path in dict.fromkeys(map(os.path.realpath, dict.fromkeys(self._behind(folder)))):
            # An absent folder on PATH counts too: shells look in it, which is no accident.
            if (path == folder or os.path.exists(path)) and self._is_grantable(path):
                found.append(path)
        return tuple(found)

    def _find_usual(self) -> list[str]:
        """Those behind the caller's PATH, and the Python that runs mockrun and the mock."""
        own = [sys.executable, os.path.realpath(sys.executable)]
        on_path = search_path(self.caller.environ.get("PATH", os.defpath))
        return self.behind([*on_path, *map(os.path.dirname, own)])

    def repository_of(self, project: str) -> list[str]:
        """A git worktree or submodule has a .git file, which names the folder with its history."""
        own = _named_in(project, ".git", "gitdir: ")
        if own is None:
            return []
        self._with_data = _folders_with_data(self.caller)
        folders = [own, _named_in(own, "commondir") or own]
        return [each for each in folders if _has_any(each, ["HEAD"]) and self._is_grantable(each)]

    def _is_grantable(self, path: str) -> bool:
        return not self._holds_data(path) and not self._is_system(path)

    def _is_system(self, path: str) -> bool:
        return is_within_any(path, SYSTEM_FOLDERS) and not self.caller.is_in_home(path)

    def _holds_data(self, folder: str) -> bool:
        if os.path.dirname(folder) == folder or os.path.normcase(folder) in self._with_data:
            return True
        return self.caller.identify(folder) in self._with_data

    def _behind(self, folder: str) -> Iterator[str]:
        if self._holds_data(folder):
            return
        if not self._is_system(folder):
            yield from self._installation(folder)
        elif folder.endswith(_LOCAL_PROGRAMS) or folder.startswith("/opt/"):
            yield from self._editable_sources(os.path.dirname(folder))
        else:
            return  # the distribution's own thousands of programs point nowhere else
        linked_folders = set()
        for target in self._link_targets(folder):
            yield target
            if package := self._package(target):
                yield from package
            else:
                linked_folders.add(os.path.dirname(target))
        for linked_folder in linked_folders:
            yield from self._installation(linked_folder, linked=True)
        if os.path.exists(os.path.join(folder, "rustup")):
            rustup = self.caller.environ.get("RUSTUP_HOME") or self._rustup_home(folder)
            if os.path.isdir(rustup):
                self.variables["RUSTUP_HOME"] = rustup
                yield rustup

    def _rustup_home(self, cargo_bin: str) -> str:
        candidates = [os.path.join(home, ".rustup") for home in self.caller.homes]
        beside = os.path.join(os.path.dirname(os.path.dirname(cargo_bin)), ".rustup")
        return next(filter(os.path.isdir, candidates), beside)

    def _link_targets(self, folder: str) -> set[str]:
        """pipx, uv and npm put links on PATH to programs that are installed elsewhere."""
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            targets = {os.path.realpath(entry.path) for entry in entries if entry.is_symlink()}
            return {
                target
                for target in targets
                if os.path.isfile(target) and os.access(target, os.X_OK)
            }
        return set()

    def _package(self, program: str) -> list[str]:
        """An npm program needs the packages beside its own."""
        folders = [each for each in parents(program) if os.path.basename(each) == "node_modules"]
        return folders[-1:]

    def _installation(self, folder: str, linked: bool = False) -> Iterator[str]:
        prefix, name = os.path.split(folder)
        if name in _PROGRAM_FOLDERS or not linked:
            yield folder
        if name == ".bin":
            yield from self._package(folder)
        if name not in _PROGRAM_FOLDERS:
            return
        is_manager = name == "shims" and _has_any(prefix, ("versions", "installs"))
        if self._holds_data(prefix):
            yield os.path.join(prefix, "lib")
        elif variable := _MANAGERS.get(os.path.basename(prefix).lstrip(".")):
            self.variables[variable] = prefix
            yield prefix
            yield from self._editable_sources(prefix, "versions/*")
        elif is_manager or _has_any(prefix, _WHOLE_PREFIX_SIGNS):
            yield prefix
            yield from self._base_python(prefix)
            yield from self._editable_sources(prefix)
        elif _has_any(prefix, ("lib", "libexec")):
            yield from (os.path.join(prefix, part) for part in _PREFIX_PARTS)
            yield from self._editable_sources(prefix)

    def _base_python(self, venv: str) -> Iterator[str]:
        bases = {os.path.dirname(os.path.realpath(os.path.join(venv, "bin", "python")))}
        config_path = os.path.join(venv, "pyvenv.cfg")
        with contextlib.suppress(OSError), open(config_path, errors="replace") as config:
            for line in config:
                key, _, value = line.partition("=")
                if key.strip() == "home":
                    bases.add(os.path.realpath(value.strip()))
        for base in bases:
            prefix = os.path.dirname(base)
            if prefix != venv and not _has_any(prefix, ["pyvenv.cfg"]):
                yield from self._installation(base)

    def _editable_sources(self, prefix: str, below: str = "") -> Iterator[str]:
        """Those of Python packages that are installed as editable, and so part of their venv.

        `below` is a glob, for a version manager that keeps many environments in its folder.
        """
        pattern = os.path.join(glob.escape(prefix), below, "lib/python*/site-packages")
        for site in glob.glob(pattern):
            if site not in self._sources:
                self._sources[site] = []
                with contextlib.suppress(OSError):
                    self._sources[site].extend(_sources_in(site))
            yield from self._sources[site]


def _folders_with_data(caller: Caller) -> set[Hashable]:
    """The spelling and the identity of each home, of all above it, and of its crowded folders."""
    folders = [state for state in caller.state_folders if os.path.basename(state) != "bin"]
    for home in caller.homes:
        folders += [os.path.join(home, *names) for names in _CROWDED_FOLDERS]
        for spelling in spellings(home, caller.identify):
            folders += [spelling, *parents(spelling)]
    return {*map(os.path.normcase, folders), *map(caller.identify, folders)} - {None}


def _named_in(folder: str, name: str, prefix: str = "") -> str | None:
    path = os.path.join(folder, name)
    if os.path.isfile(path):
        with contextlib.suppress(OSError, ValueError), open(path, errors="surrogateescape") as file:
            named = file.readline(8192).removeprefix(prefix).rstrip("\r\n")
            return os.path.realpath(os.path.join(folder, named))
    return None


def _has_any(folder: str, names: Iterable[str]) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in names)


def _sources_in(site: str) -> Iterator[str]:
    """A line of a .pth file names a folder or installs an import hook. See Python's site module."""
    names = os.listdir(site)
    has_hook = False
    for name in names:
        if name.endswith(".pth"):
            with open(os.path.join(site, name), encoding="utf-8", errors="replace") as file:
                lines = file.read().replace("\0", "").splitlines()
            yield from (line.rstrip() for line in lines if os.path.isabs(line))
            hooks = [line for line in lines if line.startswith("import")]
            has_hook |= any("editable" in name + line for line in hooks)
    if has_hook:
        yield from _recorded_projects(site, names)


def _recorded_projects(site: str, names: list[str]) -> Iterator[str]:
    """A hook can lead anywhere in the project that the installer recorded (PEP 610)."""
    from urllib.parse import unquote, urlsplit  # most runs never get here

    for name in names:
        record = f"{site}/{name}/direct_url.json"
        if name.endswith(".dist-info") and os.access(record, os.R_OK):
            with (
                contextlib.suppress(ValueError, LookupError, TypeError),
                open(record, "rb") as file,
            ):
                origin = json.load(file)
                if origin["dir_info"]["editable"]:
                    yield unquote(urlsplit(origin["url"]).path)
