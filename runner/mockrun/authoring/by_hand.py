"""One program, used by a person, in the scratch root and under the isolation of a scenario."""

import dataclasses
import os
import sys
from typing import NamedTuple

from mockrun.authoring.listener import InputListener
from mockrun.checks.listing import list_folder
from mockrun.language.commands import read_command
from mockrun.model.problem import BadValue
from mockrun.model.result import EXIT_CODES, ScenarioResult
from mockrun.model.scenario import Scenario, Settings
from mockrun.play.host import Host
from mockrun.play.job import Job
from mockrun.play.play import Play
from mockrun.pool.pool import prepared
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
        if self.exit and self.exit.signal:
            return 128 + self.exit.signal
        return self.exit.code or 0 if self.exit else 0


def by_hand(
    scenario: Scenario, settings: Settings, words: list[str], listener: InputListener | None = None
) -> Visit:
    """`words` may hold variables. It forks, and changes this process for good: see `Host`."""
    if sys.platform == "win32":
        raise BadValue(
            "Using a program by hand needs Linux or macOS.",
            'Write the scenario: "mockrun steps" helps.',
        )
    bare = dataclasses.replace(scenario, steps=(), cleanup=(), known_failure=None, never=())
    with prepared(bare, settings) as job:
        if isinstance(job, ScenarioResult):
            return Visit(job, None, [], None)
        return _visit(job, words, listener or InputListener())


def _visit(job: Job, words: list[str], listener: InputListener) -> Visit:
    assert sys.platform != "win32"
    from mockrun.authoring.person import Person  # type: ignore[attr-defined, unused-ignore]

    host = Host(job.settings.isolation)
    ending = None
    changes = []
    with Person(listener) as person:
        playing = Play(host, job, person, lambda root: None)
        run = playing.run
        # A violation is blocked, so it can wait for the list at the end.
        run.loop.after_turn = lambda: None
        try:
            if playing.set_up():
                before = _files(run)
                with playing.judged(), person.at_the_terminal(run) as size:
                    listener.starting(run)
                    terminal = start_terminal(run, read_command(words, run.values), size=size)
                    person.use(terminal)
                    ending = terminal.exit
                changes = _changes(run, before)
        finally:
            result = playing.finish()
            host.close()
    return Visit(result, ending, changes, person.stopped_by)


def _files(run: ScenarioRun) -> dict[str, object]:
    """In every folder that the program may write. A folder's path ends in a separator."""
    files: dict[str, object] = {}
    for folder in run.sandbox.policy.writable:
        for name, entry in list_folder(folder).items():
            path = os.path.join(folder, name)
            if entry.is_folder:
                files[path + os.sep] = None
            elif folder != run.sandbox.scratch.path or not name.startswith(".ready-"):
                files[path] = entry
    return files


def _changes(run: ScenarioRun, before: dict[str, object]) -> list[tuple[str, str]]:
    after = _files(run)
    verbs = {}
    for path in sorted({*before, *after}):
        if path not in after:
            verbs[path] = "removed"
        elif path not in before:
            verbs[path] = "created"
        elif before[path] != after[path]:
            verbs[path] = "changed"
    parents = {os.path.dirname(path.rstrip(os.sep)) + os.sep for path in verbs}
    return [(verb, _shown(run, path)) for path, verb in verbs.items() if path not in parents]


def _shown(run: ScenarioRun, path: str) -> str:
    scratch = run.sandbox.scratch
    for folder, name in ((scratch.work, "work"), (scratch.home, "home"), (scratch.path, "root")):
        if path.startswith(folder + os.sep):
            path = f"${{{name}}}{path.removeprefix(folder)}"
    return run.masker.text(path)
