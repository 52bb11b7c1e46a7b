"""One program, used by a person, in the scratch root and under the isolation of a scenario."""

import contextlib
import os
import sys
from typing import NamedTuple

from mockrun.by_hand.listener import InputListener
from mockrun.checks.listing import Listing, list_folder
from mockrun.engine.host import Host
from mockrun.engine.job import Job
from mockrun.engine.launching import start_terminal
from mockrun.engine.run import Run
from mockrun.engine.session import Session
from mockrun.language.commands import read_command
from mockrun.model.problem import BadValue
from mockrun.model.result import EXIT_CODES, ScenarioResult
from mockrun.model.scenario import Scenario, Settings
from mockrun.pool.pool import Pool
from mockrun.processes.messages import Exited
from mockrun.steps.shared.changes import compare, files_now, place_of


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
    entries = {key: own for key, own in scenario.entries.items() if key != "never"}
    bare = scenario._replace(steps=(), cleanup=(), known_failure=None, entries=entries)
    with Pool(settings.isolation) as pool, pool.prepared(bare, settings) as job:
        if isinstance(job, ScenarioResult):
            return Visit(job, None, [], None)
        return _visit(job, words, listener or InputListener())


def _visit(job: Job, words: list[str], listener: InputListener) -> Visit:
    assert sys.platform != "win32"
    from mockrun.by_hand.person import Person  # type: ignore[attr-defined, unused-ignore]

    ending = None
    changes = []
    with (
        contextlib.closing(Host(job.settings.isolation)) as host,
        Person(listener) as person,
        Session(host, job, person, lambda root: None) as session,
    ):
        if session.open():
            before = _files(session.run)
            with session.handed_over() as run, person.at_the_terminal(run) as size:
                listener.starting(run)
                terminal = start_terminal(run, read_command(words, run.values), size=size)
                person.use(terminal)
                ending = terminal.exit
            changes = _changes(session.run, before)
        result = session.close()
    return Visit(result, ending, changes, person.stopped_by)


def _files(run: Run) -> Listing:
    """Also in TMPDIR and the granted folders. By whole paths, of which a folder's ends in /."""
    files = {place_of(run, path): entry for path, entry in files_now(run).items() if path != "~"}
    for folder in (run.sandbox.scratch.temp, *run.sandbox.grants.write):
        files |= {os.path.join(folder, path): entry for path, entry in list_folder(folder).items()}
    return {f"{path}/" if entry.is_folder else path: entry for path, entry in files.items()}


def _changes(run: Run, before: Listing) -> list[tuple[str, str]]:
    found = zip(("created", "changed", "removed"), compare(before, _files(run)), strict=True)
    verbs = {path: verb for verb, paths in found for path in paths}
    parents = {os.path.dirname(path.rstrip("/")) + "/" for path in verbs}
    return [(verbs[path], _shown(run, path)) for path in sorted(verbs) if path not in parents]


def _shown(run: Run, path: str) -> str:
    scratch = run.sandbox.scratch
    for folder, name in ((scratch.work, "work"), (scratch.home, "home"), (scratch.path, "root")):
        if path.startswith(folder + os.sep):
            path = f"${{{name}}}{path.removeprefix(folder)}"
    return run.masker.text(path)
