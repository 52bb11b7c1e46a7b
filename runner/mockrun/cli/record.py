"""`mockrun record`."""

import argparse
import contextlib
import os
import shlex
import sys

from mockrun.api import run_scenarios
from mockrun.authoring.by_hand import by_hand
from mockrun.authoring.listener import HOW_TO_LEAVE
from mockrun.authoring.opening import opening
from mockrun.authoring.recorder import Recorder
from mockrun.authoring.script import Script, script_of
from mockrun.cli.arguments import Parser, add_isolation, add_variables
from mockrun.cli.explore import print_outcome
from mockrun.loading.building import Overrides
from mockrun.loading.discovery import is_scenario_file
from mockrun.loading.loader import Loader
from mockrun.model.problem import BadValue
from mockrun.model.scenario import Settings
from mockrun.report.console import Printer
from mockrun.report.lines import safe, scenario_lines


def add_options(parser: Parser) -> None:
    parser.usage = "%(prog)s [OPTION...] -o FILE -- COMMAND..."
    parser.takes_program = True
    parser.add_argument(
        "-o", "--output", required=True, metavar="FILE", help="the scenario to write"
    )
    parser.add_argument("--force", action="store_true", help="overwrite the file if it exists")
    add_variables(parser)
    add_isolation(parser, keeps=False)


def main(options: argparse.Namespace) -> int:
    path, printer = options.output, Printer(sys.stderr)
    if not options.program:
        raise BadValue(
            "Name the program after --.",
            f"For example:  mockrun record -o {shlex.quote(path)} -- python3",
        )
    folder = _prepare(path, options.force)
    start, variables = opening(options.program, folder), dict(options.var)
    defaults = start.empty_scenario("<record>", folder, Overrides(variables))
    settings, recorder = Settings(root=options.root, isolation=options.isolation), Recorder()
    if os.isatty(0):
        printer.lines(
            [
                [
                    (
                        f"mockrun: Recording until {safe(options.program[0])} exits. {HOW_TO_LEAVE}",
                        "dim",
                    )
                ]
            ]
        )
    visit = by_hand(defaults, settings, start.words, recorder)
    if not recorder.moments:
        print_outcome(printer, visit)
        return visit.exit_code
    script = script_of(recorder, start, defaults, visit.exit)
    saved = _save(script.text, path, options.force, printer)
    print_outcome(printer, visit)
    for name in script.secrets:
        printer.text(
            f"Hidden input is not in the file. To run it, set {name.upper()} or pass --var {name}=...\n"
        )
    if visit.stopped_by or not visit.result.ok:
        printer.text("It was not replayed.\n")
        return visit.exit_code
    return _replay(script, saved, variables, settings, printer) if saved else 4


def _prepare(path: str, force: bool) -> str:
    """Whatever would keep the file from being written is said before the person begins."""
    folder = os.path.dirname(path) or os.curdir
    if not is_scenario_file(path) or os.path.isdir(path):
        raise BadValue(
            f"{path} is not a name for a scenario file.", "Choose one such as scenarios/login.yaml."
        )
    if os.path.lexists(path) and not force:
        raise BadValue(
            f"{path} exists already.", "Choose another name, or pass --force to overwrite it."
        )
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        raise BadValue(
            f"The folder {folder} cannot be made: {error.strerror}.", "Choose another place."
        ) from error
    if not os.access(folder, os.W_OK):
        raise BadValue(f"The folder {folder} cannot be written.", "Choose another place.")
    return folder


def _save(text: str, path: str, force: bool, printer: Printer) -> str | None:
    """Under a new name first, so that neither this recording nor an older file is ever lost."""
    stem, extension = os.path.splitext(path)
    draft = f"{stem}-{os.urandom(3).hex()}{extension}"
    try:
        with open(draft, "x", encoding="utf-8", errors="backslashreplace") as file:
            file.write(text)
    except OSError as error:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        printer.text(
            f"mockrun: {path} cannot be written: {error.strerror}. Here is the recording:\n\n{text}"
        )
        return None
    if force or not os.path.lexists(path):
        with contextlib.suppress(OSError):
            os.replace(draft, path)
            printer.text(f"Wrote {safe(path)}.\n")
            return path
    printer.text(
        f"Something else has taken the name {safe(path)}, so the recording is in {safe(draft)}.\n"
    )
    return draft


def _replay(
    script: Script, path: str, variables: dict[str, str], settings: Settings, printer: Printer
) -> int:
    scenarios = Loader(Overrides(variables | script.secrets)).paths([path]).valid()
    run = run_scenarios(scenarios, settings)
    if run.ok:
        printer.lines(
            [
                [
                    ("The replay held.", "bold green"),
                    (f" Run it with:  mockrun {safe(shlex.quote(path))}", ""),
                ]
            ]
        )
    else:
        printer.lines(scenario_lines(run.scenarios[0]))
        advice = " The file is kept: correct or remove the step above, which may wait for text that changes."
        printer.lines([[("The replay did not hold.", "bold red"), (advice, "")]])
    return run.exit_code
