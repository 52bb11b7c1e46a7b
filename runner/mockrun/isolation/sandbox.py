"""One scenario's isolation: its grants, checked and made a policy, and the checks of its steps."""

from __future__ import annotations

import functools
import glob
import os
from collections.abc import Callable, Collection, Mapping

from mockrun.isolation import advice, given, guards
from mockrun.isolation.actions import Action
from mockrun.isolation.enforcement import Enforcement
from mockrun.isolation.environment import base_environment, moved_variables, search_path
from mockrun.isolation.installations import Installations
from mockrun.isolation.ledger import Ledger
from mockrun.isolation.paths import holds, is_within, is_within_any, leads_straight_into, lies_in
from mockrun.isolation.policy import MESSAGE_QUEUES, SHARED_MEMORY, Denial, Policy, Rules
from mockrun.isolation.scratch import Scratch
from mockrun.mock_bin import mock_folder
from mockrun.model.problem import BadValue, Unsafe
from mockrun.model.scenario import Grants

# Their Python may be installed where PATH does not lead.
_PROJECT_PROGRAMS = (".venv/bin", "venv/bin")
_HIGHEST_PORT = 65535


class Breach(Unsafe):
    """Isolation was found broken while programs ran. Where nothing blocks, harm may be done."""

    def __init__(
        self, action: Action, path: str, process: str, pid: int, message: str, hint: str
    ) -> None:
        super().__init__(message, hint)
        self.denial = Denial("violation", action, path, process, pid)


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
        self.scratch = scratch
        self.enforcement = enforcement  # under the scenario's watch
        self._machine = enforcement
        self.caller = installations.caller
        self.project = os.path.realpath(project)
        moved = moved_variables(scratch)
        self.moved = tuple(moved)
        self.grants = Grants()
        self.shared: str | None = None
        self._rules = Rules()
        self._installations = installations
        self._sealed = sealed
        self._open_project: str | None = None  # never the home, nor a folder above it
        in_project = [os.path.join(self.project, folder) for folder in _PROJECT_PROGRAMS]
        tools = [*installations.usual, mock_folder()]
        tools += installations.behind(filter(os.path.isdir, in_project))
        if not self.caller.covers_a_home(self.project):
            self._open_project = self.project
            tools += [self.project, *installations.repository_of(self.project)]
        if here != project and not self.caller.covers_a_home(os.path.realpath(here)):
            tools.append(os.path.realpath(here))
        self.tools = _outermost(*tools)
        self._base_environment = base_environment(
            scratch, self.caller, installations.variables | moved
        )
        self.policy = self._policy()

    @property
    def advice(self) -> advice.Advice:
        return advice.Advice(self.caller, self._open_project, self.scratch.path, self._may_write)

    @property
    def refusal(self) -> Unsafe | None:
        """Why no program but the mock may start, if a guard is missing."""
        return guards.refusal(self._machine, self._rules)

    def _policy(self) -> Policy:
        globs = []
        for pattern in self.grants.tolerate:
            for home in self.caller.homes or ("/",):
                globs.append(os.path.join(glob.escape(home), pattern))  # an absolute one stays so
        return Policy(
            self.scratch.path,
            self.scratch.temp,
            self.grants.write,
            self.grants.read,
            self.tools,
            self.caller.real_home,
            tuple(globs),
            home=self.scratch.home,
            rules=self._rules,
        )

    def grant(self, asked: Grants, *, network: str = "offline", watch: str = "full") -> None:
        """Take the scenario's `isolation` section, or refuse it whole."""
        self.enforcement = self._machine.under(watch)
        grants = Grants(
            tuple(map(self.resolve, asked.read)),
            tuple(map(self.resolve, asked.write)),
            tuple(pattern.removeprefix("~/").rstrip("/") for pattern in asked.tolerate),
            tuple(map(_server, asked.connect)),
        )
        self._refuse_beyond_seal(grants)
        for path in grants.read:
            if self.caller.covers_a_home(path):
                raise Unsafe(
                    f"isolation.read names {path}, which holds all of your real home.",
                    "Name only the part that the program needs, such as its installation folder.",
                )
        for path in grants.write:
            self._refuse_writing(path)
        if grants.tolerate and not self.enforcement.blocks:
            raise Unsafe(
                "isolation.tolerate lets blocked attempts pass, "
                "but nothing blocks them in this run.",
                'Run it with isolation enforced. "mockrun doctor" shows what this machine can do.',
            )
        for path, written in zip(grants.write, asked.write, strict=True):
            is_object = os.path.dirname(path) in (SHARED_MEMORY, MESSAGE_QUEUES)
            if not is_object or written.endswith("/"):
                given.make(path, self.scratch.held, Ledger(self.scratch.path))
        rules = Rules(grants.connect, grants.tolerate, network, watch)
        if (grants, rules) != (self.grants, self._rules):
            self.grants = grants
            self._rules = rules
            self.policy = self._policy()

    def _refuse_beyond_seal(self, grants: Grants) -> None:
        sealed = self._sealed
        if sealed is None:
            return
        writable = (self.scratch.path, *sealed.write)
        readable = (*writable, *sealed.read, *self.tools)
        wider = [path for path in grants.write if not is_within_any(path, writable)]
        wider += [path for path in grants.read if not is_within_any(path, readable)]
        wider += [pattern for pattern in grants.tolerate if pattern not in sealed.tolerate]
        wider += [server for server in grants.connect if server not in sealed.connect]
        if wider:
            raise Unsafe(
                f"This scenario asks for {wider[0]}, "
                "which is more than the server was started with.",
                "Only the person who starts the server can grant it, "
                'in mockrun.yaml under "isolation".',
            )

    def _may_write(self, path: str) -> bool:
        try:
            self._refuse_writing(path)
        except Unsafe:
            return False
        return True

    def _refuse_writing(self, path: str) -> None:
        if is_within(path, self.scratch.path):
            return
        hint = (
            "Give a folder inside the project, such as ${project}/build, or one outside your home."
        )
        if self.caller.covers_state(path):
            raise Unsafe(f"isolation.write names {path}, which holds your real home.", hint)
        if self.caller.is_in_home(path) and not self._is_part_of_project(path):
            raise Unsafe(f"isolation.write names {path}, which lies in your real home.", hint)
        identify = self.caller.identify
        shared = self.shared
        if shared and (lies_in(path, shared, identify) or holds(path, shared, identify)):
            raise Unsafe(
                f"isolation.write names {path}, but no scenario may change ${{shared}}.",
                'Copy what must change into ${work}, under "files".',
            )

    def _is_part_of_project(self, path: str) -> bool:
        """The project itself is no part of it."""
        project = self._open_project
        return bool(project and lies_in(os.path.dirname(path), project, self.caller.identify))

    def _is_private(self, path: str) -> bool:
        """Whether the path leads into the real home, and to nothing that was granted there."""
        if is_within(path, self.scratch.path):
            return False
        if self.policy.zone(path) == "home":
            return True
        if not self.caller.is_in_home(path):
            return False
        granted = (*self.policy.readable, *self.policy.writable)
        return not any(lies_in(path, folder, self.caller.identify) for folder in granted)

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
                "Use a path inside ${work} or ${home}, "
                'or give its folder under "isolation: write:".',
            )
        return resolved

    def readable(self, path: str) -> str:
        resolved = self.resolve(path)
        if self.policy.zone(resolved) == "outside" or self._is_private(resolved):
            raise Unsafe(
                f"{leads_to(path, resolved)} outside what this scenario may read.",
                self.advice.line_to_read(resolved),
            )
        return resolved

    def fixture(self, path: str, here: str) -> str:
        """A fixture may also lie anywhere outside the home, or beside a scenario in the home."""
        resolved = os.path.realpath(os.path.join(here, path))
        beside = is_within(resolved, os.path.realpath(here)) and not os.path.isabs(path)
        if self._sealed is None and (beside or not self._is_private(resolved)):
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
                    f"{name} is set to {overrides[name] or 'nothing'}, "
                    "outside the scratch root, so it is refused.",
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

    def holds(self, path: str, cwd: str, is_link: Callable[[str], bool] = os.path.islink) -> bool:
        if leads_straight_into(path, self.scratch.path, is_link):
            return True
        return self.policy.is_given(os.path.realpath(os.path.join(cwd, path)))


def _server(text: str) -> str:
    """An entry of `isolation.connect`, spelt as the watcher spells it."""
    if text.startswith("@") and text != "@":
        return text
    if text.isascii() and text.isdigit() and len(text) <= 10 and 0 < int(text) <= _HIGHEST_PORT:
        return str(int(text))
    raise BadValue(
        f'isolation.connect names "{text}", which is neither a port nor an abstract socket.',
        'Write a port alone, as in 5432, or "@name". A socket with a path goes under "write".',
    )


def leads_to(path: str, resolved: str) -> str:
    if path == resolved:
        return f"{path} lies"
    return f"{path} leads to {resolved},"


@functools.lru_cache(16)
def _outermost(*paths: str) -> tuple[str, ...]:
    kept: list[str] = []
    for path in sorted(set(paths), key=lambda path: path.split(os.sep)):
        if not (kept and is_within(path, kept[-1])):
            kept.append(path)
    return tuple(kept)
