"""One scenario's isolation: its grants, checked and turned into a policy, and the checks that steps make."""

import functools
import glob
import os
import re
from collections.abc import Collection, Iterable, Mapping

from mockrun.isolation.enforcement import Enforcement
from mockrun.isolation.environment import base_environment, moved_variables, search_path
from mockrun.isolation.installations import Installations
from mockrun.isolation.paths import is_within, is_within_any, leads_straight_into, parents
from mockrun.isolation.policy import Policy
from mockrun.isolation.scratch import Scratch
from mockrun.mock_bin import mock_folder
from mockrun.model.problem import Unsafe
from mockrun.model.scenario import Grants
from mockrun.model.variables import escape_references
from mockrun.vt.matcher import quoted

_PROJECT_PROGRAMS = (
    ".venv/bin",
    "venv/bin",
)  # their Python may be installed where PATH does not lead
# As Python's tempfile and mkstemp(3) make them. The next run would try another name.
_RANDOM_ENDING = (
    r"(?a)(?:(?<=\btmp)|(?<=\w-))(?=[a-z_]*\d)[a-z\d_]{8}$"
    r"|(?<=[^/]{3})(?=\w*(?:\d[a-zA-Z]|[a-z][A-Z]))[^\W_]{6}$"
)


class Breach(Unsafe):
    """Isolation was found broken while programs ran. Where nothing blocks, harm may have been done."""

    def __init__(
        self, action: str, path: str, process: str, pid: int, message: str, hint: str
    ) -> None:
        super().__init__(message, hint)
        self.action, self.path, self.process, self.pid = action, path, process, pid


class Sandbox:
    def __init__(
        self,
        scratch: Scratch,
        installations: Installations,
        enforcement: Enforcement,
        here: str,
        project: str,
        sealed: Grants | None,
    ) -> None:
        self.scratch, self.enforcement, self.caller = scratch, enforcement, installations.caller
        self.project = os.path.realpath(project)
        self.moved = tuple(moved_variables(scratch))
        self.grants = Grants()
        self.shared: str | None = None
        self._installations, self._sealed = installations, sealed
        folders = (self.project,) if here == project else (self.project, os.path.realpath(here))
        own_folders = [each for each in folders if not self.caller.covers_a_home(each)]
        on_path = search_path(self.caller.environ.get("PATH", os.defpath))
        on_path += filter(
            os.path.isdir, (os.path.join(self.project, folder) for folder in _PROJECT_PROGRAMS)
        )
        tools = [*installations.behind(on_path), *installations.own(), mock_folder()]
        history = installations.repository_of(self.project) if self.project in own_folders else []
        self.tools = _outermost(*own_folders, *history, *tools)
        self._own_folders = own_folders
        self._base_environment = base_environment(scratch, self.caller, installations.variables)
        self.policy = self._policy()

    def _policy(self) -> Policy:
        read, write, tolerate, _ = self.grants
        globs = tuple(
            pattern if os.path.isabs(pattern) else os.path.join(glob.escape(home), pattern)
            for pattern in tolerate
            for home in self.caller.homes or ("/",)
        )
        scratch = self.scratch
        return Policy(
            scratch.path, scratch.temp, write, read, self.tools, self.caller.real_home, globs
        )

    def grant(
        self, asked: Grants, *, strict: bool = False, network: str = "open", watch: str = "full"
    ) -> None:
        """Take the scenario's `isolation` section, or refuse it whole."""
        if not any(asked):
            return
        grants = Grants(
            tuple(map(self.resolve, asked.read)),
            tuple(map(self.resolve, asked.write)),
            tuple(pattern.removeprefix("~/").rstrip("/") for pattern in asked.tolerate),
        )
        self._refuse_beyond_seal(grants)
        for path in grants.read:
            if self.caller.covers_a_home(path):
                raise Unsafe(
                    f"isolation.read names {path}, which holds all of your real home.",
                    "Name only the part that the program needs, such as its installation folder.",
                )
        for path in grants.write:
            self._refuse_writing_home(path)
            if self.shared and (is_within(path, self.shared) or is_within(self.shared, path)):
                raise Unsafe(
                    f"isolation.write names {path}, but no scenario may change ${{shared}}.",
                    'Copy what must change into ${work}, under "files".',
                )
        if grants.tolerate and not self.enforcement.blocks:
            raise Unsafe(
                "isolation.tolerate lets blocked attempts pass, but nothing blocks them in this run.",
                'Run it with isolation enforced. "mockrun doctor" shows what this machine can do.',
            )
        for path in grants.write:
            if not os.path.lexists(path):
                os.makedirs(path, exist_ok=True)
        self.grants = grants
        self.policy = self._policy()

    def _refuse_beyond_seal(self, grants: Grants) -> None:
        if self._sealed is None:
            return
        write = (self.scratch.path, *self._sealed.write)
        wider = [path for path in grants.write if not is_within_any(path, write)]
        wider += [
            path
            for path in grants.read
            if not is_within_any(path, (*write, *self._sealed.read, *self.tools))
        ]
        wider += [pattern for pattern in grants.tolerate if pattern not in self._sealed.tolerate]
        if wider:
            raise Unsafe(
                f"This scenario asks for {wider[0]}, which is more than the server was started with.",
                'Only the person who starts the server can grant it, in mockrun.yaml under "isolation".',
            )

    def _refuse_writing_home(self, path: str) -> None:
        if is_within(path, self.scratch.path):
            return
        real_home = self.caller.real_home
        in_project = (
            self.project in self._own_folders
            and path != self.project
            and is_within(path, self.project)
        )
        holds_home = self.caller.covers_a_home(path) or any(
            is_within(home, path) for home in real_home
        )
        if holds_home or (is_within_any(path, real_home) and not in_project):
            raise Unsafe(
                f"isolation.write names {path}, which {'holds' if holds_home else 'lies in'} your real home.",
                "Give a folder inside the project, such as ${project}/build, or one outside your home.",
            )

    def resolve(self, path: str) -> str:
        """A scenario's path, with links resolved: relative to ${work}, and `~` is ${home}."""
        if path == "~" or path.startswith(("~/", "~" + os.sep)):
            path = self.scratch.home + path[1:]
        return os.path.realpath(os.path.join(self.scratch.work, path))

    def writable(self, path: str) -> str:
        resolved = self.resolve(path)
        if not self.policy.is_given(resolved):
            raise Unsafe(
                f"{leads_to(path, resolved)} outside the scratch root, so nothing was written.",
                'Use a path inside ${work} or ${home}, or give its folder under "isolation: write:".',
            )
        return resolved

    def readable(self, path: str) -> str:
        resolved = self.resolve(path)
        if self.policy.zone(resolved) in ("home", "outside"):
            raise Unsafe(
                f"{leads_to(path, resolved)} outside what this scenario may read.",
                self.line_to_read(resolved),
            )
        return resolved

    def fixture(self, path: str, here: str) -> str:
        """Fixtures may also lie beside a scenario that is in the home itself, or anywhere outside the home."""
        resolved = os.path.realpath(os.path.join(here, path))
        beside = is_within(resolved, os.path.realpath(here)) and not os.path.isabs(path)
        if self._sealed is None and (beside or self.policy.zone(resolved) != "home"):
            return resolved
        return self.readable(resolved)

    def share(self, folder: str) -> None:
        """Let programs read this folder, never write to it, and find commands in its `bin`."""
        self.shared = os.path.realpath(folder)
        linked = self._installations.behind([os.path.join(self.shared, "bin")])
        self.tools = _outermost(*self.tools, self.shared, *linked)
        self.policy = self._policy()

    def environment(
        self, overrides: Mapping[str, str], cwd: str, unset: Collection[str] = ()
    ) -> dict[str, str]:
        """A program's whole environment. A name in `unset` is left out, even if it is overridden.

        Isolation is all or nothing, so no moved variable may be missing or point outside.
        """
        if os.name == "nt":
            overrides = {name.upper(): value for name, value in overrides.items()}
            unset = [name.upper() for name in unset]
        environment = {**self._base_environment, "PWD": cwd, **overrides}
        for name in self.moved:
            if name in unset:
                raise Unsafe(
                    f"{name} cannot be unset: without it, a program would use your real folders.",
                    f'Take {name} out of "unset". mockrun points it inside ${{root}}.',
                )
            if name in overrides and not (overrides[name] and self.holds(overrides[name], cwd)):
                raise Unsafe(
                    f"{name} is set to {overrides[name] or 'nothing'}, outside the scratch root, so it is refused.",
                    f"Leave {name} out, since mockrun sets it, or point it inside ${{root}}.",
                )
        # Nothing in the home itself could be run, and merely searching it would be a violation.
        folders = [
            each
            for each in environment["PATH"].split(os.pathsep)
            if each.rstrip(os.sep) not in self.caller.homes
        ]
        if self.shared:
            folders.insert(0, os.path.join(self.shared, "bin"))
        environment["PATH"] = os.pathsep.join(dict.fromkeys([self.scratch.bin, *folders]))
        if "PATH" in overrides and self._sealed is None:
            outside = [each for each in search_path(overrides["PATH"]) if not self.holds(each, cwd)]
            self.tools = _outermost(*self.tools, *self._installations.behind(outside))
            self.policy = self._policy()
        return {name: value for name, value in environment.items() if name not in unset}

    def search_path(self, overrides: Mapping[str, str], cwd: str) -> str:
        """Where a step's command is looked for, also when the program gets no PATH."""
        return self.environment(overrides, cwd)["PATH"]

    def holds(self, path: str, cwd: str) -> bool:
        if leads_straight_into(path, self.scratch.path):
            return True
        return self.policy.is_given(os.path.realpath(os.path.join(cwd, path)))

    def line_to_read(self, path: str) -> str:
        if self.caller.covers_a_home(path):
            return "All of the real home can never be given to a program. Use a folder inside it, or ${home}."
        wholes = (
            each
            for each in parents(path)
            if each.endswith("/.git") or os.path.exists(f"{each}/pyvenv.cfg")
        )
        path = next(
            (each for each in wholes if not self.caller.covers_a_home(each)), path
        )  # one file is never enough
        return f"If it is needed, add this to the scenario:  isolation: {{read: [{_as_yaml(self._portable(path))}]}}"

    def line_to_tolerate(self, paths: Iterable[str]) -> str:
        def pattern(path: str) -> str:
            home = next(
                (home for home in self.caller.homes if is_within(path, home) and path != home), None
            )
            spelt = glob.escape(os.path.relpath(path, home) if home else path)
            return _as_yaml(escape_references(re.sub(_RANDOM_ENDING, "*", spelt)))

        return f"isolation: {{tolerate: [{', '.join(dict.fromkeys(map(pattern, paths)))}]}}"

    def line_to_write(self, path: str) -> str | None:
        """None where that line would be refused."""
        folder = path if os.path.exists(path) else os.path.dirname(path)
        try:
            self._refuse_writing_home(folder)
        except Unsafe:
            return None
        return f"isolation: {{write: [{_as_yaml(self._portable(folder))}]}}"

    def _portable(self, path: str) -> str:
        if self.project in self._own_folders and is_within(path, self.project):
            return "${project}" + path[len(self.project) :]
        home = os.path.realpath(self.caller.environ.get("HOME", os.sep))
        return (
            "${env.HOME}" + path[len(home) :]
            if home in self.caller.homes and is_within(path, home)
            else path
        )


def _as_yaml(text: str) -> str:
    return quoted(text.replace("\\", "\\\\").replace('"', '\\"'))


def leads_to(path: str, resolved: str) -> str:
    return f"{path} lies" if path == resolved else f"{path} leads to {resolved},"


@functools.lru_cache(16)
def _outermost(*paths: str) -> tuple[str, ...]:
    kept: list[str] = []
    for path in sorted(set(paths), key=lambda path: path.split(os.sep)):
        if not (kept and is_within(path, kept[-1])):
            kept.append(path)
    return tuple(kept)
