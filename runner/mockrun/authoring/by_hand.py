"""One program, used by a person, in the scratch root and under the isolation that a scenario would get."""

import dataclasses
import os
import sys
from typing import NamedTuple

from mockrun.authoring.listener import InputListener
from mockrun.checks.listing import list_folder
from mockrun.isolation.real_home import current_caller
from mockrun.isolation.scratch import scratch_parent, sweep_stale_roots
from mockrun.language.commands import read_command
from mockrun.model.problem import BadValue
from mockrun.model.result import EXIT_CODES, ScenarioResult
from mockrun.model.scenario import Scenario, Settings
from mockrun.play.host import Host
from mockrun.play.job import Job
from mockrun.play.play import Play
from mockrun.processes.messages import Exited
from mockrun.runtime.launching import start_terminal
from mockrun.runtime.run import ScenarioRun


class Visit(NamedTuple):
    result: ScenarioResult
    exit: Exited | None  # None if the program did not start, or did not end by itself
    changes: list[tuple[str, str]]  # what happened to a file, and its path
    stopped_by: int | None  # a signal to mockrun

    @property
    def exit_code(self) -> int:
        if self.stopped_by and self.result.status != "unsafe":
            return 128 + self.stopped_by
        if not self.result.ok:
            return EXIT_CODES[self.result.status]
        return (
            0
            if self.exit is None
            else self.exit.code or (128 + self.exit.signal if self.exit.signal else 0)
        )


def by_hand(
    scenario: Scenario, settings: Settings, words: list[str], listener: InputListener | None = None
) -> Visit:
    """`words` may hold variables. It forks, and changes this process for good: see `Host`."""
    if sys.platform == "win32":
        raise BadValue(
            "Using a program by hand needs Linux or macOS.",
            'Write the scenario: "mockrun steps" helps.',
        )
    else:  # noqa: RET506 (mypy follows the platform only through `else`)
        from mockrun.authoring.person import Person

        caller = current_caller()
        parent = scratch_parent(settings.root, caller)
        sweep_stale_roots(parent)
        job = Job(
            dataclasses.replace(scenario, steps=(), cleanup=(), known_failure=None),
            settings,
            caller,
            parent,
        )
        host = Host(settings.isolation)
        ending, changes = None, []
        with Person(listener or InputListener()) as person:
            playing = Play(host, job, person, lambda root: None)
            run = playing.run
            run.loop.after_turn = lambda: (
                None
            )  # a violation is blocked, so it can wait for the list at the end
            try:
                if playing.set_up():
                    before = _files(run)
                    with playing.judged(), person.at_the_terminal(run) as size:
                        terminal = start_terminal(run, read_command(words, run.values), size=size)
                        person.use(terminal)
                        ending = terminal.exit
                    changes = _changes(run, before)
            finally:
                result = playing.finish()
                host.close()
        return Visit(result, ending, changes, person.stopped_by)


def _files(run: ScenarioRun) -> dict[str, object]:
    scratch = run.sandbox.scratch
    return {
        os.path.join(folder, name): "folder" if entry.is_folder else entry
        for folder in run.sandbox.policy.writable
        for name, entry in list_folder(folder).items()
        if not (folder == scratch.path and name.startswith(".ready-"))
    }


def _changes(run: ScenarioRun, before: dict[str, object]) -> list[tuple[str, str]]:
    after, scratch = _files(run), run.sandbox.scratch
    changed = sorted(path for path in {*before, *after} if before.get(path) != after.get(path))
    parents = {os.path.dirname(path) for path in changed}
    changes = []
    for path in changed:
        if path not in parents:
            verb = "removed" if path not in after else "changed" if path in before else "created"
            name = path + (os.sep if after.get(path) == "folder" else "")
            for folder, short in (
                (scratch.work, "${work}"),
                (scratch.home, "${home}"),
                (scratch.path, "${root}"),
            ):
                name = (
                    short + name.removeprefix(folder) if name.startswith(folder + os.sep) else name
                )
            changes.append((verb, run.masker.text(name)))
    return changes
