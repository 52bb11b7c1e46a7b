"""`mockrun record`."""

import argparse
import contextlib
import os
import shlex
import sys

from mockrun.by_hand.listener import HOW_TO_LEAVE
from mockrun.by_hand.opening import opening
from mockrun.by_hand.visit import by_hand
from mockrun.cli.arguments import Parser, add_isolation, add_variables
from mockrun.cli.explore import print_outcome
from mockrun.cli.falsify import ReplayProgress
from mockrun.cli.running import stopping_on_signals
from mockrun.falsify.falsify import falsify
from mockrun.falsify.findings import scenario_findings_lines
from mockrun.loading.building import Overrides
from mockrun.model.problem import BadValue
from mockrun.model.result import EXIT_CODES
from mockrun.model.scenario import Settings
from mockrun.pool.pool import Pool, Stop
from mockrun.record.recorder import Recorder
from mockrun.record.recording import Recording, Steadied
from mockrun.record.saving import prepare
from mockrun.record.script import Script
from mockrun.report.console import Printer
from mockrun.report.lines import counted, safe, scenario_lines
from mockrun.trials.replays import Replays
from mockrun.vt.keys import encode_key
from mockrun.vt.modes import InputModes

_MOST_LEFT_OUT = 8


def add_options(parser: Parser) -> None:
    parser.usage = "%(prog)s [OPTION...] -o FILE -- COMMAND..."
    parser.takes_program = True
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="FILE", help="the scenario to write")
    add("--force", action="store_true", help="overwrite the file if it exists")
    add(
        "--check-key",
        default="f12",
        metavar="KEY",
        help='the key that means "check this screen" (default: f12)',
    )
    add_variables(parser)
    add_isolation(parser, keeps=False)


def main(options: argparse.Namespace) -> int:
    printer = Printer(sys.stderr)
    if not options.program:
        raise BadValue(
            "Name the program after --.",
            f"For example:  mockrun record -o {shlex.quote(options.output)} -- python3",
        )
    recorder = Recorder(_check_key(options.check_key), on_mark=lambda: _ring(printer))
    folder = prepare(options.output, options.force)
    start = opening(options.program, folder)
    variables = dict(options.var)
    defaults = start.empty_scenario("<record>", folder, Overrides(variables))
    settings = Settings(root=options.root, isolation=options.isolation, strict=True)
    if os.isatty(0):
        first = f"mockrun: Recording until {safe(options.program[0])} exits. {HOW_TO_LEAVE}"
        second = f"To have a whole screen checked, press {options.check_key.title()}."
        printer.lines([[(first, "dim")], [(second, "dim")]])
    visit = by_hand(defaults, settings, start.words, recorder)
    if not recorder.moments:
        print_outcome(printer, visit)
        return visit.exit_code

    script = Script(recorder, start, defaults, visit.exit)
    recording = Recording(script, options.output, variables)
    is_saved = _save(recording, options.force, printer)
    print_outcome(printer, visit)
    for name in script.secrets:
        how = f"set {name.upper()} or pass --var {name}=..."
        printer.text(f"Hidden input is not in the file. To run it, {how}\n")
    if visit.stopped_by or not visit.result.ok:
        printer.text("It was not replayed.\n")
        return visit.exit_code
    if not is_saved:
        return EXIT_CODES["error"]
    with (
        contextlib.closing(Stop()) as stop,
        Pool(settings.isolation, keeps_setups=True) as pool,
        stopping_on_signals(stop),
    ):
        code = _prove(recording, pool, settings, stop, printer)
        if stop.signal:
            printer.text("Interrupted. The file is kept, but its checks are not proved.\n")
            return 128 + stop.signal
        return code


def _check_key(name: str) -> str:
    hint = "Name a function key or a combination, such as f9 or ctrl+t."
    try:
        data = encode_key(name, InputModes())
    except ValueError as error:
        raise BadValue(f"--check-key: {error}", hint) from error
    if data.decode().isprintable() or data in (b"\r", b"\x1b", b"\x1d"):
        raise BadValue(f"--check-key: {name} is needed for typing.", hint)
    return name


def _ring(printer: Printer) -> None:
    if printer.is_terminal:
        printer.text("\a")


def _save(recording: Recording, force: bool, printer: Printer) -> bool:
    wanted = safe(recording.path)
    try:
        recording.save(may_replace=force)
    except OSError as error:
        printer.text(f"mockrun: {wanted} cannot be written: {error.strerror}. ")
        printer.text(f"Here is the recording:\n\n{recording.text}")
        return False
    saved = safe(recording.path)
    if saved == wanted:
        printer.text(f"Wrote {saved}.\n")
    else:
        printer.text(f"Something else has taken the name {wanted}, so it is in {saved}.\n")
    return True


def _prove(
    recording: Recording, pool: Pool, settings: Settings, stop: Stop, printer: Printer
) -> int:
    with contextlib.closing(ReplayProgress(printer)) as progress:
        steadied = recording.steady(Replays(pool, settings, stop, progress))
    if stop.signal:
        return 0
    _print_checks(steadied, printer)
    if steadied.failed:
        advice = " The file is kept. Correct or remove the step above."
        verdict = [("The replay did not hold.", "bold red"), (advice, "")]
        printer.lines([*scenario_lines(steadied.failed), verdict])
        return EXIT_CODES.get(steadied.failed.status, 1)
    command = f" Run it with:  mockrun {safe(shlex.quote(recording.path))}"
    printer.lines([[("The replay held.", "bold green"), (command, "")]])

    with contextlib.closing(ReplayProgress(printer)) as progress:
        (found,) = falsify(pool, [steadied.scenario], settings, stop, progress).scenarios
    if stop.signal:
        return 0
    if found.was_tried and not found.unnoticed:
        words = f" It noticed {len(found.faults)} of {counted(len(found.faults), 'fault')} put in."
        printer.lines([[("falsify: clean.", "bold green"), (words, "")]])
    else:
        lines = scenario_findings_lines(found._replace(unchecked_lines=(), unchecked_files=()))
        printer.lines([[("falsify: ", "bold"), *lines[0]], *lines[1:-1]])
    return 0


def _print_checks(steadied: Steadied, printer: Printer) -> None:
    if steadied.stored:
        folder = safe(os.path.relpath(os.path.dirname(steadied.stored[0])))
        files = counted(len(steadied.stored), "file")
        printer.text(f"Wrote {files} to compare with, in {folder}. Keep them together.\n")
    left_out = steadied.left_out
    if left_out:
        lines = ["Left out, because it may change from run to run:"]
        lines += [f"  {safe(each)}" for each in left_out[:_MOST_LEFT_OUT]]
        if len(left_out) > _MOST_LEFT_OUT:
            lines.append(f"  and {len(left_out) - _MOST_LEFT_OUT:,} more")
        printer.lines([[(line, "dim")] for line in lines])
