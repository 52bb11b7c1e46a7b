"""The one project that a server works in. Nothing outside it is loaded."""

import os
import re
from collections.abc import Collection, Iterable, Mapping

from mockrun.isolation.paths import is_within
from mockrun.isolation.real_home import XDG_FOLDERS, current_caller
from mockrun.isolation.scratch import scratch_parent
from mockrun.live.workspace import Workspace
from mockrun.loading.building import Overrides
from mockrun.loading.discovery import STANDARD_INPUT, discover, find_project, is_yaml
from mockrun.loading.documents import Document, FileKind
from mockrun.loading.loader import STAND_IN_STEPS, Loaded, Loader
from mockrun.loading.source import Source, read_source
from mockrun.loading.tables import Table
from mockrun.mcp_server import seal
from mockrun.model.problem import BadValue, InvalidScenarios, Location, Problem
from mockrun.model.result import ScenarioResult
from mockrun.model.scenario import IsolationLevel, Scenario, Settings
from mockrun.model.variables import check_name

# What mockrun, its Python and the version managers need. None of them holds a credential.
_NEEDED_VARIABLES = (
    r"PATH|HOME|USER|LOGNAME|LANG|LC_\w+|TMPDIR|TEMP|TMP|TZ|(DY)?LD_LIBRARY_PATH",
    r"VIRTUAL_ENV|__PYVENV_LAUNCHER__|MOCKRUN_MOCK_BIN",
    r"PYTHON(HOME|PATH|USERBASE|NOUSERSITE|UTF8|IOENCODING|DONTWRITEBYTECODE|PYCACHEPREFIX)",
    r"(PY|RB|NOD|GO)ENV_(ROOT|VERSION)|(ASDF|MISE)_DATA_DIR|(VOLTA|RUSTUP)_HOME|RUSTUP_TOOLCHAIN",
    r"SYSTEM(ROOT|DRIVE)|WINDIR|COMSPEC|PATHEXT|OS|USER(NAME|PROFILE)|(LOCAL)?APPDATA",
    r"PROGRAM(DATA|FILES.*)|PROCESSOR_ARCHITECTURE|NUMBER_OF_PROCESSORS",
    *XDG_FOLDERS,
)
_NEEDED = re.compile("|".join(_NEEDED_VARIABLES))


class Project(Workspace):
    def __init__(self, folder: str, level: IsolationLevel, root: str | None) -> None:
        if not os.path.isdir(folder):
            raise BadValue(f"There is no folder {folder}.", "Give --project the project's folder.")
        caller = current_caller()
        self.path, _ = find_project(os.path.realpath(folder))
        if caller.covers_a_home(self.path):
            raise BadValue(
                f"The project would be {self.path}, which holds your whole home.",
                "Start the server in a project, or name one with --project. "
                '"mockrun init" makes a folder one.',
            )
        self._defaults = Loader().text(STAND_IN_STEPS, "<defaults>", self.path).valid()[0]
        settings = Settings(root=scratch_parent(root, caller), isolation=level)
        super().__init__(seal.sealed(settings, self._defaults))

    def move_in(self, passed: Iterable[str]) -> None:
        """For the whole process. ${env.NAME} would hand an agent any token, so most are dropped."""
        os.chdir(self.path)
        used = list(self._defaults.constants)
        if self._defaults.setup:
            used += self._defaults.setup.constants
        kept = {*passed, *(name.removeprefix("env.") for name in used)}
        for name in list(os.environ):
            if name not in kept and not _NEEDED.fullmatch(name):
                del os.environ[name]

    def loader(self, variables: Mapping[str, str]) -> Loader:
        return _ConfinedLoader(self, variables)

    def refusal(self, scenario: Scenario) -> ScenarioResult | None:
        return seal.refusal(scenario, self._defaults)

    def holds(self, path: str) -> bool:
        if "\0" in path:
            return False
        return is_within(os.path.realpath(os.path.join(self.path, path)), self.path)

    def outside(self, path: str) -> Problem:
        message = "This lies outside the server's project."
        return Problem(Location(path), message, f"Name a file inside {self.path}.")

    def read(self, path: str) -> Source:
        if not self.holds(path):
            raise InvalidScenarios([self.outside(path)])
        if not is_yaml(path):
            raise BadValue(f"{path} is not a scenario file.", "Name a file that ends in .yaml.")
        return read_source(self._real(path))

    def paths(self, paths: list[str], variables: Mapping[str, str]) -> Loaded:
        problems: list[Problem] = []
        inside = [path for path in paths if path != STANDARD_INPUT and self.holds(path)]
        found = discover(inside, problems)
        problems += [self.outside(path) for path in paths if path not in inside]
        problems += [self.outside(path) for path in found if not self.holds(path)]
        loaded = self.loader(variables).paths(
            self._real(path) for path in found if self.holds(path)
        )
        return loaded._replace(problems=problems + loaded.problems)

    def _real(self, path: str) -> str:
        """Links are resolved, since the folder of a scenario is one that its programs may read."""
        real = os.path.relpath(os.path.realpath(path), self.path)
        if real == STANDARD_INPUT:
            return os.path.join(os.curdir, real)
        return real


class _ConfinedLoader(Loader):
    def __init__(self, project: Project, variables: Mapping[str, str]) -> None:
        checked = {check_name(name): value for name, value in variables.items()}
        super().__init__(Overrides(checked), lints=True)
        self._project = project

    def _support_file(self, path: str, kind: FileKind) -> Document | None:
        if self._project.holds(path):
            return super()._support_file(path, kind)
        self._problems.append(self._project.outside(path))
        return None

    def _table(self, path: str, variables: Collection[str]) -> Table:
        if not self._project.holds(path):
            raise InvalidScenarios([self._project.outside(path)])
        return super()._table(path, variables)

    def _loaded(self) -> Loaded:
        loaded = super()._loaded()
        return loaded._replace(problems=[_with_advice(problem) for problem in loaded.problems])


def _with_advice(problem: Problem) -> Problem:
    if name := problem.unset:
        hint = f"The server passes it on only if the person starts it with --pass-env {name}."
        return Problem(problem.location, problem.message, hint)
    return problem
