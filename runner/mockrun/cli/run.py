"""`mockrun [run]`."""

import argparse
import contextlib
import gc
import os
import signal
from collections import Counter
from collections.abc import Iterator

from mockrun.cli.arguments import COMMANDS
from mockrun.model.problem import BadValue, Location, Problem, did_you_mean
from mockrun.model.result import RunResult, ScenarioResult
from mockrun.model.scenario import Scenario, Settings
from mockrun.pool.pool import Pool, RunListener, Stop
from mockrun.pool.workers import usable_cores

_STOP_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
    if hasattr(signal, name)
]
MOST_RUNS = 1_000_000


class _StoppedEarly(BaseException):
    """Before the first scenario, there is nothing to tear down."""


def main(options: argparse.Namespace) -> int:
    if (
        not options.paths
        and options.format == "pretty"
        and not (options.json or options.junit or options.html)
    ):
        raise BadValue(
            "Name the scenarios to run, as in:  mockrun scenarios",
            '"mockrun init" writes a first one.',
        )
    _refuse_shared_files(options)
    gc.disable()  # until all is loaded: imports and loading make no garbage worth looking for
    with contextlib.closing(Stop()) as stop, Pool(options.isolation, adopts_orphans=True) as pool:
        if not options.list:
            with contextlib.suppress(OSError):  # a scenario that needs a worker will say so
                pool.warm_up(min(options.jobs or usable_cores(), _likely_count(options)))
        from mockrun.cli.outputs import Outputs

        outputs = Outputs(options)
        try:
            with _signals(stop, at_once=True):
                scenarios, problems = _load(options)
        except _StoppedEarly:
            return outputs.finish(RunResult((), interrupted_by=stop.signal))
        if options.list and not problems:
            return outputs.listing(scenarios)
        with _signals(stop):
            try:
                run = (
                    _not_run(scenarios, problems, outputs.listener)
                    if problems
                    else pool.run(scenarios, _settings(options), outputs.listener, stop)
                )
            finally:
                outputs.stop_progress()
                pool.close()
            return outputs.finish(run)


def _refuse_shared_files(options: argparse.Namespace) -> None:
    reports = [
        path
        for path in (options.json, options.junit, options.html)
        if path and not path.startswith("/dev/")
    ]
    named = Counter(map(os.path.realpath, [*reports, *options.paths] if reports else ()))
    for path in reports:
        if named[os.path.realpath(path)] > 1:
            raise BadValue(
                f"{path} is named twice, so a report would overwrite it.",
                "Give each report its own file.",
            )


def _likely_count(options: argparse.Namespace) -> int:
    """How many scenarios there may be, at a glance."""
    count = 0
    for path in options.paths[:256]:
        with contextlib.suppress(OSError):
            count += sum(1 if "." in name else 8 for name in os.listdir(path)) - 1
        count += 1
    return max(count, 1) * int(options.repeat)


def _load(options: argparse.Namespace) -> tuple[list[Scenario], list[Problem]]:
    try:
        from mockrun.loading.building import Overrides
        from mockrun.loading.loader import Loader
        from mockrun.pool.selection import Selection

        loaded = Loader(Overrides(dict(options.var), options.timeout)).paths(options.paths)
    finally:
        gc.freeze()
        gc.enable()
    loaded = loaded._replace(problems=[_as_a_command(problem) for problem in loaded.problems])
    chosen = Selection(options.k, _split(options.tag), _split(options.skip_tag), options.shard).of(
        loaded.scenarios
    )
    if loaded.problems or 0 < len(chosen) * options.repeat <= MOST_RUNS:
        return chosen, loaded.problems
    if chosen:
        message, hint = (
            f"That makes more than the limit of {MOST_RUNS:,} runs.",
            "Use a lower --repeat.",
        )
    elif loaded.scenarios:
        message = (
            "There is nothing to run: -k, the tags and --shard select none of the "
            f"{len(loaded.scenarios)} scenarios."
        )
        hint = "See their names and tags with --list, without those options."
    else:
        message = "There is nothing to run."
        hint = "Name a scenario file. mockrun.yaml, and files whose names start with _, are not run by themselves."
    return [], [Problem(Location("the command line"), message, hint)]


def _as_a_command(problem: Problem) -> Problem:
    """A command that is misspelt, or does not come first, has been taken for a path."""
    word = problem.location.file
    if not word.isalpha() or os.path.lexists(word):
        return problem
    if word in COMMANDS:
        return Problem(
            problem.location,
            problem.message,
            f"A command comes before any option:  mockrun {word} ...",
        )
    return Problem(problem.location, problem.message, did_you_mean(word, COMMANDS, problem.hint))


def _split(tags: list[str]) -> list[str]:
    return [part for tag in tags for part in {tag, *tag.split(",")}]


def _not_run(
    scenarios: list[Scenario], problems: list[Problem], listener: RunListener
) -> RunResult:
    invalid = [ScenarioResult.of_problem(problem) for problem in problems]
    for result in invalid:
        listener.finished(result)
    reason = "not run: a file is invalid"
    skipped = [
        ScenarioResult(each.name, each.file, "skipped", each.location.line, reason=reason)
        for each in scenarios
    ]
    return RunResult((*invalid, *skipped))


def _settings(options: argparse.Namespace) -> Settings:
    same_name = (
        "jobs",
        "fail_fast",
        "repeat",
        "retries",
        "update",
        "skip_missing",
        "root",
        "keep",
        "isolation",
        "artifacts",
        "strict",
    )
    return Settings(
        **{name: getattr(options, name) for name in same_name}, step_screens=bool(options.html)
    )


@contextlib.contextmanager
def _signals(stop: Stop, at_once: bool = False) -> Iterator[None]:
    def request(number: int, _frame: object) -> None:
        stop.request(number)
        if at_once:
            raise _StoppedEarly

    # Under nohup a hang-up stays ignored.
    wanted = [
        each
        for each in _STOP_SIGNALS
        if each.name != "SIGHUP" or signal.getsignal(each) != signal.SIG_IGN
    ]
    before = {number: signal.signal(number, request) for number in wanted}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
