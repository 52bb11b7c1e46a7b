"""The one project that a server works in. Nothing outside it is loaded.

The most that an agent's scenarios may ask for is read from its mockrun.yaml, once.
"""

import contextlib
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping

from mockrun.isolation.paths import is_within
from mockrun.isolation.real_home import XDG_FOLDERS, current_caller
from mockrun.isolation.scratch import scratch_parent
from mockrun.language import wildcards
from mockrun.language.fields import Values
from mockrun.live.workspace import Workspace
from mockrun.loading.building import Overrides
from mockrun.loading.discovery import STANDARD_INPUT, discover, find_project, is_yaml
from mockrun.loading.documents import Document, FileKind
from mockrun.loading.loader import STAND_IN_STEPS, Loaded, Loader
from mockrun.loading.source import Source, read_source
from mockrun.loading.tables import Table
from mockrun.model.problem import BadValue, InvalidScenarios, Location, Problem
from mockrun.model.result import Failure, ScenarioResult
from mockrun.model.scenario import Grants, IsolationLevel, Scenario, Settings
from mockrun.model.variables import check_name, expand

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
_NETWORKS = ("none", "offline", "open")  # each allows more than the last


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
        # Workers refuse wider grants than these, since only they can resolve a scenario's paths.
        settings = Settings(
            root=scratch_parent(root, caller),
            isolation=level,
            sealed=_grants(self._defaults),
            sealed_setup=_grants(self._defaults.setup or self._defaults),
        )
        super().__init__(settings)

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
        """Of one whose `network` or `watch` is looser than the project's was."""
        failure = _looser_rule(scenario, self._defaults)
        if failure is None and scenario.setup:
            failure = _looser_rule(scenario.setup, self._defaults.setup or self._defaults)
        if failure is None:
            return None
        line = scenario.location.line
        return ScenarioResult(scenario.name, scenario.file, "unsafe", line, failure=failure)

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


def _looser_rule(scenario: Scenario, limit: Scenario) -> Failure | None:
    if _NETWORKS.index(scenario.network) > _NETWORKS.index(limit.network):
        asked = f"network: {scenario.network}"
    elif scenario.watch == "light" and limit.watch == "full":
        asked = "watch: light"
    else:
        return None
    return Failure(
        scenario.where("isolation"),
        f'This scenario asks for "{asked}", which is more than the server was started with.',
        'Only the person who starts the server can grant it, in mockrun.yaml under "isolation".',
    )


def _grants(scenario: Scenario) -> Grants:
    values = {**scenario.constants, "here": scenario.here, "project": scenario.project}
    for name, text in scenario.vars.items():
        with contextlib.suppress(BadValue):
            values[name] = expand(text, values)
    read, write, _, connect = (_known(texts, values) for texts in scenario.isolation)
    tolerate = _known(scenario.isolation.tolerate, values, wildcards.expand_for_fnmatch)
    return Grants(
        tuple(os.path.realpath(path) for path in read if os.path.isabs(path)),
        tuple(os.path.realpath(path) for path in write if os.path.isabs(path)),
        tuple(pattern.removeprefix("~/").rstrip("/") for pattern in tolerate),
        tuple(server.lstrip("0") for server in connect),
    )


def _known(
    texts: Iterable[str], values: Values, put_in: Callable[[str, Values], str] = expand
) -> list[str]:
    """What depends on a scratch root lies inside it, and needs no grant."""
    found = []
    for text in texts:
        with contextlib.suppress(BadValue):
            found.append(put_in(text, values))
    return found
