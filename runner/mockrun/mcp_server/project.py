"""The one project that a server works in, and the limits that are fixed when it starts."""

import contextlib
import os
import re
from collections.abc import Iterable, Mapping

from mockrun.isolation.paths import is_within
from mockrun.isolation.real_home import XDG_FOLDERS, current_caller
from mockrun.isolation.scratch import scratch_parent
from mockrun.loading.building import Overrides
from mockrun.loading.discovery import STANDARD_INPUT, discover, find_project
from mockrun.loading.documents import Document
from mockrun.loading.loader import STAND_IN_STEPS, Loaded, Loader
from mockrun.model.problem import BadValue, Location, Problem
from mockrun.model.scenario import Grants, IsolationLevel, Scenario, Settings
from mockrun.model.variables import check_name, expand

# What mockrun, its Python and the version managers need. None of them holds a credential.
_NEEDED = re.compile(
    r"PATH|HOME|USER|LOGNAME|LANG|LC_\w+|TMPDIR|TEMP|TMP|TZ|(DY)?LD_LIBRARY_PATH|VIRTUAL_ENV|__PYVENV_LAUNCHER__"
    r"|PYTHON(HOME|PATH|USERBASE|NOUSERSITE|UTF8|IOENCODING|DONTWRITEBYTECODE|PYCACHEPREFIX)|MOCKRUN_MOCK_BIN"
    r"|(PY|RB|NOD|GO)ENV_(ROOT|VERSION)|(ASDF|MISE)_DATA_DIR|(VOLTA|RUSTUP)_HOME|RUSTUP_TOOLCHAIN"
    r"|SYSTEM(ROOT|DRIVE)|WINDIR|COMSPEC|PATHEXT|OS|USER(NAME|PROFILE)|(LOCAL)?APPDATA|PROGRAM(DATA|FILES.*)"
    r"|PROCESSOR_ARCHITECTURE|NUMBER_OF_PROCESSORS|" + "|".join(XDG_FOLDERS)
)
_OUTSIDE = "This lies outside the server's project."


class Project:
    def __init__(self, folder: str, level: IsolationLevel, root: str | None) -> None:
        if not os.path.isdir(folder):
            raise BadValue(f"There is no folder {folder}.", "Give --project the project's folder.")
        caller, here = current_caller(), os.path.realpath(folder)
        self.path = find_project(here)[0]
        if caller.covers_a_home(self.path):
            raise BadValue(
                f"The project would be {self.path}, which holds your whole home.",
                'Start the server in a project, or name one with --project. "mockrun init" makes a folder one.',
            )
        self._defaults = Loader().text(STAND_IN_STEPS, "<defaults>", self.path).valid()[0]
        self.settings = Settings(
            root=scratch_parent(root, caller), isolation=level, sealed=_resolved(self._defaults)
        )

    def move_in(self, passed: Iterable[str]) -> None:
        """For the whole process. ${env.NAME} would hand an agent any token, so the others are forgotten."""
        os.chdir(self.path)
        kept = {*passed, *(name.removeprefix("env.") for name in self._defaults.constants)}
        for name in list(os.environ):
            if name not in kept and not _NEEDED.fullmatch(name):
                del os.environ[name]

    def holds(self, path: str) -> bool:
        return "\0" not in path and is_within(
            os.path.realpath(os.path.join(self.path, path)), self.path
        )

    def text(self, text: str, variables: Mapping[str, str], name: str = "<scenario>") -> Loaded:
        return _Confined(self, variables).text(text, name, self.path)

    def paths(self, paths: list[str], variables: Mapping[str, str]) -> Loaded:
        problems: list[Problem] = []
        inside = [path for path in paths if path != STANDARD_INPUT and self.holds(path)]
        found = discover(inside, problems)
        outside = [path for path in paths if path not in inside] + [
            path for path in found if not self.holds(path)
        ]
        problems += [
            Problem(Location(path), _OUTSIDE, f"Name a file inside {self.path}.")
            for path in outside
        ]
        # By their real paths, since the folder of a scenario is one that its programs may read.
        real = [
            os.path.relpath(os.path.realpath(path), self.path) for path in found if self.holds(path)
        ]
        loaded = _Confined(self, variables).paths(
            f"./{path}" if path == STANDARD_INPUT else path for path in real
        )
        return loaded._replace(problems=problems + loaded.problems)


class _Confined(Loader):
    def __init__(self, project: Project, variables: Mapping[str, str]) -> None:
        super().__init__(
            Overrides({check_name(name): value for name, value in variables.items()}), lints=True
        )
        self._project = project

    def _support_file(self, path: str, kind: str) -> Document | None:
        if self._project.holds(path):
            return super()._support_file(path, kind)
        self._problems.append(
            Problem(Location(path), _OUTSIDE, f"Include only files inside {self._project.path}.")
        )
        return None

    def _loaded(self) -> Loaded:
        loaded = super()._loaded()
        return loaded._replace(problems=[_with_advice(problem) for problem in loaded.problems])


def _with_advice(problem: Problem) -> Problem:
    if unset := re.match(r"The environment variable (\S+) is not set", problem.message):
        hint = f"The server passes it on only if the person starts it with --pass-env {unset[1]}."
        return Problem(problem.location, problem.message, hint)
    return problem


def _resolved(defaults: Scenario) -> Grants:
    values = {**defaults.constants, "here": defaults.here, "project": defaults.project}
    for name, text in defaults.vars.items():
        with contextlib.suppress(BadValue):
            values[name] = expand(text, values)

    def known(texts: Iterable[str]) -> list[str]:
        """What depends on a scratch root lies inside it, and needs no grant."""
        found = []
        for text in texts:
            with contextlib.suppress(BadValue):
                found.append(expand(text, values))
        return found

    read, write, tolerate, connect = map(known, defaults.isolation)
    return Grants(
        tuple(os.path.realpath(path) for path in read if os.path.isabs(path)),
        tuple(os.path.realpath(path) for path in write if os.path.isabs(path)),
        tuple(pattern.removeprefix("~/").rstrip("/") for pattern in tolerate),
        tuple(connect),
    )
