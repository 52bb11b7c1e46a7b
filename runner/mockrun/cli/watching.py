"""--watch: run again when a file of the project changes, but not for what the run itself wrote."""

import argparse
import contextlib
import os
import re
import sys
from collections.abc import Callable, Generator

import watchfiles

from mockrun import waits
from mockrun.cli.last_failed import FOLDER, recorded_files
from mockrun.cli.report_files import gets_our_output, report_files
from mockrun.isolation.paths import is_within, is_within_any
from mockrun.isolation.scratch import ROOT_NAME
from mockrun.loading.discovery import discover, find_project, shown_path
from mockrun.model.result import RunResult
from mockrun.pool.pool import Stop
from mockrun.report.console import Printer
from mockrun.report.lines import safe
from mockrun.whole_file import is_draft

_MOST_NAMED = 3
_IN_A_SCRATCH_ROOT = re.compile(rf"[/\\]{ROOT_NAME}([/\\]|$)")


def watch(options: argparse.Namespace, run_once: Callable[[], RunResult], stop: Stop) -> int:
    printer = Printer(sys.stderr)
    if options.last_failed and not options.paths:
        options.paths = recorded_files()  # Now, since the record empties as they are mended.
    projects = _projects(options.paths)
    with contextlib.closing(_changes(projects, options)) as changes:
        next(changes)  # This starts the watch, so that a change during the first run counts.
        while True:
            run = run_once()
            if stop.signal:
                break
            changed = _without(next(changes), _written_by(run, options.artifacts))
            if not changed:
                places = safe(", ".join(projects))
                printer.lines([[(f"Watching {places} for changes. Ctrl-C ends it.", "dim")]])
            while not changed and not stop.signal:
                changed = next(changes)
            if stop.signal:
                break
            printer.lines([[], [(f"Changed: {_listed(changed)}", "bold")], []])
    return 128 + stop.signal


def _projects(paths: list[str]) -> list[str]:
    folders = {os.path.dirname(os.path.abspath(file)) for file in discover(paths, [])}
    folders |= {os.path.abspath(path) for path in paths if os.path.isdir(path)}
    projects = {os.path.realpath(find_project(each)[0]) for each in folders or [os.getcwd()]}
    return sorted(projects)


def _changes(projects: list[str], options: argparse.Namespace) -> Generator[set[str], None, None]:
    """The paths that changed since the last look. A look at which none did ends by itself."""
    own = [os.path.realpath(path) for path in report_files(options).values()]
    own += [os.path.join(project, FOLDER) for project in projects]
    is_not_clutter = watchfiles.DefaultFilter()
    for batch in watchfiles.watch(
        *projects,
        watch_filter=None,
        rust_timeout=round(waits.WATCH_POLL * 1000),
        yield_on_timeout=True,
        ignore_permission_denied=True,
    ):
        paths = set()
        for change, path in batch:
            # The folders above the project may have any name, such as node_modules.
            project = next((each for each in projects if is_within(path, each)), "")
            inside = path.removeprefix(project)
            is_scratch = _IN_A_SCRATCH_ROOT.search(inside) or is_draft(path)
            if is_not_clutter(change, inside) and not is_scratch and _is_a_source(path):
                paths.add(path)
        yield _without(paths, own)


def _is_a_source(path: str) -> bool:
    """A folder changes with every file in it, and a log of our own output with every line."""
    return not gets_our_output(path) and not os.path.isdir(path)


def _written_by(run: RunResult, artifacts: str | None) -> list[str]:
    paths = [artifacts] if artifacts else []
    for result in run.scenarios:
        paths += result.isolation.write
        paths += [snapshot.path for snapshot in result.snapshots]
    return [os.path.realpath(path) for path in set(paths)]


def _without(paths: set[str], folders: list[str]) -> set[str]:
    return {path for path in paths if not is_within_any(path, folders)}


def _listed(paths: set[str]) -> str:
    names = [safe(shown_path(path)) for path in sorted(paths)]
    if len(names) > _MOST_NAMED:
        return f"{', '.join(names[:_MOST_NAMED])} and {len(names) - _MOST_NAMED} more"
    return ", ".join(names)
