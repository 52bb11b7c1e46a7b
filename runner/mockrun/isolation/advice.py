"""What to change in a scenario after an attempt on a file was denied.

1. Moving the files comes first, by the tool's own setting if one is known.
2. A line must settle the matter for the next run too. So it names a folder or a glob, and not the
   one file that happened to be tried first.
3. No line gives away more than a tool needs: never the home, a folder that everyone shares, or one
   that holds somebody's sockets.
"""

import glob
import itertools
import os
import re
import stat
from collections.abc import Callable, Sequence

from mockrun.isolation.actions import Action
from mockrun.isolation.paths import is_within, is_within_any, parents
from mockrun.isolation.policy import SYSTEM_FOLDERS, Denial
from mockrun.isolation.real_home import Caller
from mockrun.model.quoting import quoted, with_escapes
from mockrun.model.variables import escape_references

# As Python's tempfile, mkstemp(3) and Java make them. The next run would try another name.
_RANDOM_PART = (
    r"(?a)(?:(?<=\btmp)|(?<=\w-))(?=[a-z_]*\d)[a-z\d_]{8}$"
    r"|(?<=[^/]{3})(?=\w*(?:\d[a-zA-Z]|[a-z][A-Z]))[^\W_]{6}$"
    r"|\d{4,}(?=[^/]*$)"
)
# In a temporary folder, this is enough of a sign.
_TEMPORARY_ENDING = r"(?a)(?<=[^/][._-])[^\W_]{6,}$|(?<=/tmp)\w{8}$"
# In the home, these hold a folder for each tool.
_FOLDERS_OF_TOOLS = r"(\.config|\.cache|\.local(/share|/state)?|Library/[^/]+)/"
_OUTPUT_FOLDERS = ("build", "_build", "dist", "out", "target", "obj", "coverage", "node_modules")
# A folder with one of these in it is needed as a whole.
_SIGNS_OF_A_WHOLE = ("pyvenv.cfg", "pyproject.toml", "package.json", "Cargo.toml")
_LOCK_FILES = ("Cargo.lock", "package-lock.json", "go.sum")
_COMMON_FOLDERS = (*SYSTEM_FOLDERS, "/var/log", "/var/spool")
_NEVER_WRITTEN = ("/usr", "/etc", "/boot", "/proc", "/sys")
_MOST_ENTRIES_SEARCHED = 10_000
# What moves a well-known tool's files into the scratch root. mockrun only names it in a hint, and
# never sets one unasked, because programs can see it.
_SETTINGS_BY_PATH = {
    r"/\.pytest_cache(/|$)|/pytest-cache-files-": {
        "PYTEST_ADDOPTS": "-o cache_dir=${root}/tmp/pytest"
    },
    r"/\.mypy_cache(/|$)": {"MYPY_CACHE_DIR": "${root}/tmp/mypy"},
    r"/\.ruff_cache(/|$)": {"RUFF_CACHE_DIR": "${root}/tmp/ruff"},
    r"/\.coverage(\.[^/]*|-journal)?$": {"COVERAGE_FILE": "${root}/tmp/coverage"},
    r"/\.hypothesis(/|$)": {"HYPOTHESIS_STORAGE_DIRECTORY": "${root}/tmp/hypothesis"},
    r"^(/var)?/run/user/\d+/gnupg/S\.": {"GNUPGHOME": "${root}/run"},
}
_JAVA_PROGRAMS = ("java", "javac", "jar", "javadoc", "jshell")


class Advice:
    def __init__(
        self, caller: Caller, project: str | None, root: str, may_write: Callable[[str], bool]
    ) -> None:
        """`project` is None if it is the home, or above it. `may_write` tells what can be given."""
        self._caller = caller
        self._project = project
        self._root = root
        self._may_write = may_write

    def lines(self, denials: Sequence[Denial]) -> list[str]:
        """The best way to settle the first of these violations, and then the other ways."""
        first = denials[0]
        tolerate = line_to_tolerate(*(self._pattern(denial.path) for denial in denials))
        if first.action.only_reads:
            if self._whole_around(first.path):
                return [self.line_to_read(first.path), tolerate]
            move = 'Make the program read it from $HOME, and put a copy there under "files".'
            return [move, tolerate, self.line_to_read(first.path)]
        lines = []
        if os.path.basename(first.path) in _LOCK_FILES:
            lines.append(
                "The lock file is missing or out of date. Run the tool once by hand first."
            )
        if settings := _settings_for(first.process, first.path, self._project):
            pairs = ", ".join(f"{name}: {quoted(value)}" for name, value in settings.items())
            line = f"env: {{{pairs}}}"
            return [
                *lines,
                f"To keep its files in the scratch root, add this to the scenario:  {line}",
            ]
        lines.append(self._how_to_move(first.path))
        if given := self._to_give(first):
            line = f"isolation: {{write: [{self._portable(given)}]}}"
            lines.append(f"If it is meant to write there, add this to the scenario:  {line}")
        elif self._in_project(first.path):
            line = 'files: {copy: {from: "${project}"}}'
            lines.append(
                f"For a copy, use ${{work}}/copy in place of ${{project}}, and add:  {line}"
            )
        return [*lines, tolerate]

    def line_to_read(self, path: str) -> str:
        if self._caller.covers_a_home(path):
            return (
                "All of the real home can never be given to a program. "
                "Use a folder inside it, or ${home}."
            )
        line = f"isolation: {{read: [{self._portable(self._to_read(path))}]}}"
        return f"If it is needed, add this to the scenario:  {line}"

    def _how_to_move(self, path: str) -> str:
        if self._in_project(path):
            return (
                "The project is read-only. Make the program write into ${work}, or work on a copy."
            )
        if _is_temporary(os.path.dirname(path)):
            return "Make the program keep its temporary files under $TMPDIR, as it is given to it."
        return (
            "Make the program keep its files under $HOME or $FLEET_ROOT, as they are given to it."
        )

    def _to_read(self, path: str) -> str:
        if whole := self._whole_around(path):
            return whole
        tool = self._tool_folder(path)
        if tool and tool != path:
            # Credentials lie directly in a tool's folder, and what it needs lies deeper.
            return os.path.join(tool, os.path.relpath(path, tool).split(os.sep)[0])
        folder = os.path.dirname(path).removesuffix("/__pycache__")
        is_wide = self._is_common(folder) or self._caller.covers_state(os.path.dirname(folder))
        if is_wide or os.path.isdir(path):
            return path
        return folder

    def _whole_around(self, path: str) -> str | None:
        """The installation, repository or other project that this file is part of."""
        for folder in parents(path):
            if self._caller.covers_state(folder) or self._is_common(folder):
                break
            if os.path.basename(folder) in (".git", ".terminfo", "terminfo"):
                return folder
            if any(os.path.exists(os.path.join(folder, sign)) for sign in _SIGNS_OF_A_WHOLE):
                return folder
        return None

    def _to_give(self, denial: Denial) -> str | None:
        """What `isolation.write` should name, if anything."""
        path = denial.path
        if _is_socket(path):
            given = path  # the others in its folder stay out of reach
        else:
            given = self._output_folder(path, denial.action is Action.MKDIR)
            is_random = _without_random_part(given) != given and not os.path.exists(given)
            if is_random or self._is_common(given) or _holds_a_socket(given):
                return None
        is_system = is_within_any(given, _NEVER_WRITTEN) and not self._in_project(given)
        if is_system or ".git" in given.split(os.sep) or not self._may_write(given):
            return None
        return given

    def _output_folder(self, path: str, is_folder: bool) -> str:
        """The folder that all of a tool's writes are likely to stay in."""
        folders = list(parents(path))
        if is_folder or os.path.isdir(path):
            folders.insert(0, path)
        for folder in reversed(folders):
            name = os.path.basename(folder)
            is_usual = name in _OUTPUT_FOLDERS or name.startswith(".")
            if not os.path.exists(folder) or (is_usual and self._in_project(folder)):
                return folder
        return folders[0]

    def _is_common(self, folder: str) -> bool:
        """Whether other programs than this one are likely to keep their files here."""
        is_near_the_top = os.path.dirname(folder) == os.path.dirname(os.path.dirname(folder))
        if is_near_the_top or folder in _COMMON_FOLDERS:
            return True
        return _is_temporary(folder) or is_within(self._root, folder)

    def _pattern(self, path: str) -> str:
        if self._project and self._in_project(path):
            inside = glob.escape(path[len(self._project) :])
            return as_literal(_without_random_part(inside), start="${project}")
        path = self._tool_folder(path) or path
        pattern = glob.escape(path)
        if home := self._home_of(path):
            names = os.path.relpath(path, home).split(os.sep)
            if not names[0].startswith(".") and names[0] != "Library":
                names = names[:2]  # a glob covers all that is below what it matches
            pattern = glob.escape(os.path.join(*names))
        return as_literal(_without_random_part(pattern))

    def _tool_folder(self, path: str) -> str | None:
        """For a path in the home, the hidden folder of the tool that it belongs to."""
        home = self._home_of(path)
        if home is None:
            return None
        inside = os.path.relpath(path, home)
        common = re.match(_FOLDERS_OF_TOOLS, inside)
        if not common and not inside.startswith("."):
            return None
        start = common.end() if common else 0
        return os.path.join(home, inside[:start] + inside[start:].split(os.sep)[0])

    def _home_of(self, path: str) -> str | None:
        for home in self._caller.homes:
            if path != home and is_within(path, home):
                return home
        return None

    def _in_project(self, path: str) -> bool:
        return bool(self._project and path != self._project and is_within(path, self._project))

    def _portable(self, path: str) -> str:
        """As YAML, and right on a colleague's machine too."""
        if self._project and is_within(path, self._project):
            return as_literal(path[len(self._project) :], start="${project}")
        home = os.path.realpath(self._caller.environ.get("HOME", os.sep))
        if home in self._caller.homes and is_within(path, home):
            return as_literal(path[len(home) :], start="${env.HOME}")
        return as_literal(path)


def line_to_tolerate(*patterns: str) -> str:
    line = f"isolation: {{tolerate: [{', '.join(dict.fromkeys(patterns))}]}}"
    return f"If you cannot change the program, keep it blocked and let the scenario go on:  {line}"


def as_literal(text: str, start: str = "") -> str:
    """The text stays as it is, whatever it holds. `start` may refer to a variable."""
    return with_escapes(start + escape_references(text))


def _without_random_part(path: str) -> str:
    if _is_temporary(os.path.dirname(path)):
        path = re.sub(_TEMPORARY_ENDING, "*", path)
    return re.sub(_RANDOM_PART, "*", path)


def _is_temporary(folder: str) -> bool:
    """Like /tmp, in which everyone may make files."""
    return bool(_mode(folder) & stat.S_ISVTX)


def _is_socket(path: str) -> bool:
    return stat.S_ISSOCK(_mode(path))


def _holds_a_socket(top: str) -> bool:
    paths = (os.path.join(folder, name) for folder, _, names in os.walk(top) for name in names)
    return any(map(_is_socket, itertools.islice(paths, _MOST_ENTRIES_SEARCHED)))


def _mode(path: str) -> int:
    try:
        return os.lstat(path).st_mode
    except OSError:
        return 0


def _settings_for(process: str, path: str, project: str | None) -> dict[str, str]:
    """For a process of this name that tried to write here. Empty if none is known."""
    for pattern, settings in _SETTINGS_BY_PATH.items():
        if re.search(pattern, path):
            return settings
    if process in _JAVA_PROGRAMS and path.startswith("/tmp/"):
        return {"JAVA_TOOL_OPTIONS": "-Djava.io.tmpdir=${root}/tmp"}
    # cargo makes its folder under a random name first.
    if process == "cargo" and re.search(r"/target(/|\w{6}$|$)|/Cargo\.lock$", path):
        return {"CARGO_TARGET_DIR": "${root}/tmp/target"}
    if process == "uv" and project and path.startswith(project + os.sep):
        return _uv_settings(path.partition("/.venv")[0] if "/.venv" in path else project)
    return {}


def _uv_settings(folder: str) -> dict[str, str]:
    as_it_is = {"UV_NO_SYNC": "1"}
    elsewhere = {"UV_PROJECT_ENVIRONMENT": "${root}/tmp/venv"}
    if os.path.exists(os.path.join(folder, ".venv", "pyvenv.cfg")):
        return as_it_is
    if os.path.exists(os.path.join(folder, "uv.lock")):
        return elsewhere
    return elsewhere | as_it_is  # a sync would write the lock file into the project
