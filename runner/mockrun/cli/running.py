"""A run from the command line: load, choose, play, report."""

import argparse
import contextlib
import functools
import gc
import os
import signal
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from mockrun.cli.report_files import check_report_files, report_files
from mockrun.model.problem import BadValue
from mockrun.model.result import NotRun, RunResult, ScenarioResult
from mockrun.model.scenario import Settings
from mockrun.pool.pool import Pool, RunListener, Stop
from mockrun.pool.workers import usable_cores

if TYPE_CHECKING:
    from mockrun.cli.choosing import Choice

_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
_SCENARIOS_IN_A_FOLDER = 8  # A guess, for a folder that is not looked into.


class _StoppedEarly(BaseException):
    """Before the first scenario, there is nothing to tear down."""


def run_command(options: argparse.Namespace) -> int:
    _check(options)
    with contextlib.closing(Stop()) as stop, Pool(options.isolation, adopts_orphans=True) as pool:
        shard = options.shard[0] if options.shard else None
        settings = settings_from(options, shard=shard, step_screens=bool(options.html))
        if options.debug:
            from mockrun.cli.debug import for_debugging

            settings = for_debugging(settings, pool)
        if not options.list:
            with contextlib.suppress(OSError):  # A scenario that needs a worker will say so.
                pool.warm_up(min(settings.jobs or usable_cores(), _likely_count(options)))
        with stopping_on_signals(stop):
            run_once = functools.partial(_run_once, options, settings, pool, stop)
            if options.watch:
                from mockrun.cli.watching import watch

                return watch(options, run_once, stop)
            if options.list:
                return _list(options, stop)
            return run_once().exit_code


def _check(options: argparse.Namespace) -> None:
    # With a report for a machine to read, the complaint goes into that report instead.
    is_for_a_person = options.format == "pretty" and not report_files(options)
    if is_for_a_person and not options.paths and not options.last_failed:
        message = "Name the scenarios to run, as in:  mockrun scenarios"
        raise BadValue(message, '"mockrun init" writes a first one.')
    check_report_files(options)
    if options.watch and "-" in options.paths:
        message = "--watch cannot read standard input a second time."
        raise BadValue(message, "Save the scenario in a file.")
    for option in ("watch", "debug"):
        if options.list and getattr(options, option):
            raise BadValue(f"--list runs nothing, so --{option} has no use.", "Leave one out.")


def settings_from(options: argparse.Namespace, **others: Any) -> Settings:
    """Each setting for which the command has an option of the same name."""
    given = {name: value for name, value in vars(options).items() if name in Settings._fields}
    return Settings(**given | others)


def _likely_count(options: argparse.Namespace) -> int:
    """How many scenarios there may be, at a glance."""
    count = 0
    for path in options.paths[:256]:
        try:
            names = os.listdir(path)
        except OSError:
            count += 1
            continue
        for name in names:
            if name.endswith((".yaml", ".yml")):
                count += 1
            elif "." not in name and not name.startswith("_"):
                count += _SCENARIOS_IN_A_FOLDER
    return max(count, 1) * int(options.repeat)


def _choose(options: argparse.Namespace, stop: Stop) -> "Choice | None":
    """None if a signal came first."""
    try:
        with stopping_on_signals(stop, at_once=True):
            # Imported only now, while the workers are getting ready.
            from mockrun.cli.choosing import choose

            return choose(options)
    except _StoppedEarly:
        return None
    finally:
        if not gc.isenabled():
            gc.freeze()
            gc.enable()


def _list(options: argparse.Namespace, stop: Stop) -> int:
    from mockrun.cli.outputs import Outputs

    choice = _choose(options, stop)
    outputs = Outputs(options)
    if choice is None:
        return outputs.finish(RunResult((), interrupted_by=stop.signal)).exit_code
    if choice.problems:
        return outputs.finish(_not_run(choice, outputs.listener)).exit_code
    return outputs.listing(choice.scenarios, choice.warnings)


def _run_once(options: argparse.Namespace, settings: Settings, pool: Pool, stop: Stop) -> RunResult:
    from mockrun.cli.outputs import Outputs

    choice = _choose(options, stop)
    if choice is None:
        return Outputs(options).finish(RunResult((), interrupted_by=stop.signal))
    outputs = Outputs(options, choice.scenarios)
    try:
        if choice.problems:
            run = _not_run(choice, outputs.listener)
        else:
            run = pool.run(choice.scenarios, settings, outputs.listener, stop)
    finally:
        outputs.stop_progress()
        if not options.watch:
            pool.close()
    choice.last_failed.record(run)
    return outputs.finish(run._replace(warnings=(*choice.warnings, *run.warnings)))


def _not_run(choice: "Choice", listener: RunListener) -> RunResult:
    results = [ScenarioResult.of_problem(problem) for problem in choice.problems]
    for result in results:
        listener.finished(result)
    why = NotRun.INVALID_FILE
    for scenario in choice.scenarios:
        line = scenario.location.line
        skipped = ScenarioResult(scenario.name, scenario.file, "skipped", line)
        results.append(skipped._replace(reason=why.reason, not_run=why))
    return RunResult(tuple(results))


@contextlib.contextmanager
def stopping_on_signals(stop: Stop, at_once: bool = False) -> Iterator[None]:
    def request(number: int, _frame: object) -> None:
        stop.request(number)
        if at_once:
            raise _StoppedEarly

    before = {}
    for name in _STOP_SIGNALS:
        number = getattr(signal, name, None)
        is_under_nohup = name == "SIGHUP" and number and signal.getsignal(number) == signal.SIG_IGN
        if number and not is_under_nohup:
            before[number] = signal.signal(number, request)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
