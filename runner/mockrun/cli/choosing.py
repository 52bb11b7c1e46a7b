"""From the command line to the scenarios that it means, and what is wrong or odd about it."""

import argparse
import os
from typing import NamedTuple

from mockrun.cli.arguments import COMMANDS
from mockrun.cli.last_failed import LastFailed, recorded_files
from mockrun.loading.building import Overrides
from mockrun.loading.discovery import left_out
from mockrun.loading.loader import Loaded, Loader
from mockrun.model.problem import Problem, did_you_mean
from mockrun.model.scenario import Scenario
from mockrun.pool.selection import COMMAND_LINE, Selection

MOST_RUNS = 1_000_000


class Choice(NamedTuple):
    scenarios: list[Scenario]
    problems: list[Problem]  # With any of these, nothing runs.
    warnings: list[Problem]
    last_failed: LastFailed


def choose(options: argparse.Namespace) -> Choice:
    paths = options.paths
    if options.last_failed and not paths:
        paths = recorded_files()
    loaded = Loader(Overrides(dict(options.var), options.timeout)).paths(paths)
    last_failed = LastFailed(loaded.scenarios)
    selection = Selection(options.k, options.tag, options.skip_tag, options.shard)
    chosen = selection.of(loaded.scenarios)
    warnings = unused(paths, loaded)
    if loaded.problems:
        problems = [_with_command_hint(problem) for problem in loaded.problems]
        return Choice(chosen, problems, warnings, last_failed)

    warnings += selection.unmatched(loaded.scenarios)
    problem = None
    if options.last_failed and (chosen or not paths):
        failed = last_failed.among(chosen)
        if failed:
            chosen = failed
        elif not options.watch:  # Once all is mended, --watch goes back to everything.
            problem = _nothing_failed(paths)
    problem = problem or _wrong_count(len(chosen) * options.repeat, len(loaded.scenarios))
    if problem:
        return Choice([], [problem], warnings, last_failed)
    return Choice(chosen, [], warnings, last_failed)


def unused(paths: list[str], loaded: Loaded) -> list[Problem]:
    """Warnings of the files and --var names that were given, and had no effect."""
    if any(problem.location.line for problem in loaded.problems):
        return []  # The file with the problem may be the one that uses them.
    warnings = left_out(paths, loaded.included)
    if loaded.scenarios:
        for name in loaded.unused_variables:
            message = f"--var {name} has no effect: no scenario uses ${{{name}}}."
            names = {known for scenario in loaded.scenarios for known in scenario.vars}
            hint = did_you_mean(name, names - {name}, "Check its spelling, or leave it out.")
            warnings.append(Problem(COMMAND_LINE, message, hint))
    return warnings


def _nothing_failed(paths: list[str]) -> Problem:
    if paths:
        message = "There is nothing to run: no failure of these scenarios is on record."
        return Problem(COMMAND_LINE, message, "To run them all, leave out --last-failed.")
    message = "There is nothing to run: no failure is on record in this folder's project."
    return Problem(COMMAND_LINE, message, "Name the scenarios to run, as in:  mockrun scenarios")


def _wrong_count(runs: int, loaded: int) -> Problem | None:
    if runs > MOST_RUNS:
        message = f"That makes more than the limit of {MOST_RUNS:,} runs."
        return Problem(COMMAND_LINE, message, "Use a lower --repeat.")
    if runs:
        return None
    if loaded:
        message = (
            "There is nothing to run: -k, the tags and --shard "
            f"select none of the {loaded} scenarios."
        )
        hint = "See their names and tags with --list, without those options."
        return Problem(COMMAND_LINE, message, hint)
    hint = (
        "Name a scenario file. mockrun.yaml, and files whose names start with _, "
        "are not run by themselves."
    )
    return Problem(COMMAND_LINE, "There is nothing to run.", hint)


def _with_command_hint(problem: Problem) -> Problem:
    """A command that is misspelt, or does not come first, has been taken for a path."""
    word = problem.location.file
    if not word.isalpha() or os.path.lexists(word):
        return problem
    if word in COMMANDS:
        hint = f"A command comes before any option:  mockrun {word} ..."
    else:
        hint = did_you_mean(word, COMMANDS, problem.hint)
    return Problem(problem.location, problem.message, hint)
