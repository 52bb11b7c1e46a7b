"""Each action of `mockrun session`: one call to the session, and its answer printed."""

import argparse
import os
import sys

from mockrun.live import SESSION_NAME, Data, as_text, sockets
from mockrun.live.starting import Opening, error_data, started
from mockrun.loading.discovery import STANDARD_INPUT, require_a_name_to_save
from mockrun.loading.source import Source, decode_source, read_source, read_standard_input
from mockrun.model.problem import BadValue, Explained, InvalidScenarios, Trouble
from mockrun.model.result import EXIT_CODES
from mockrun.model.scenario import Settings
from mockrun.report.as_json import dumps
from mockrun.report.console import Printer, standard_output
from mockrun.report.lines import Line
from mockrun.whole_file import write_whole

assert sys.platform != "win32"


def answer(options: argparse.Namespace) -> int:
    printer = standard_output()
    data: Data
    try:
        if options.action == "open":
            return _open(options, printer)
        if options.action == "list":
            data = {"sessions": sockets.open_sessions()}
        else:
            data = sockets.call(options.session, _request(options))
        if "replay" in data and options.output:
            write_whole(options.output, data["scenario"].encode(), replace=options.force)
    except (Explained, InvalidScenarios, OSError) as error:
        data = error_data(error)
    return _print(data, options, printer)


def _open(options: argparse.Namespace, printer: Printer) -> int:
    if options.file == STANDARD_INPUT:
        source = read_standard_input(SESSION_NAME)
    elif options.file is not None:
        source = read_source(options.file)
    elif options.until:
        raise BadValue("--until is a line of a file, and none was named.", "Name the file too.")
    else:
        source = Source(SESSION_NAME, "", os.getcwd())
    sockets.open_sessions()  # It removes what killed sessions have left.
    settings = Settings(root=options.root, isolation=options.isolation)
    opening = Opening(source, options.until, dict(options.var), settings, options.idle)
    with started(opening) as data:
        exit_code = _print(data, options, printer)
        if printer.error:
            raise Trouble("The session's id could not be printed, so it is ended.")
    return exit_code


def _request(options: argparse.Namespace) -> Data:
    request = {"action": options.action}
    if options.action == "step":
        request["texts"] = [_step_text(word) for word in options.steps]
    elif options.action == "screen":
        request["terminal"] = options.terminal
        request["scrollback"] = options.scrollback
        request["styles"] = options.styles
    elif options.action == "undo":
        request["count"] = options.count
    elif options.action == "export":
        request["path"] = None if options.output is None else _place_to_save(options)
        request["replay"] = not options.no_replay
        request["checks"] = options.checks
    return request


def _place_to_save(options: argparse.Namespace) -> str:
    path = options.output
    require_a_name_to_save(path, options.force)
    os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)  # the replay needs it
    return str(os.path.abspath(path))


def _step_text(word: str) -> str:
    if word == STANDARD_INPUT:
        return read_standard_input(SESSION_NAME).text
    return decode_source("<step>", os.fsencode(word), "").text


def _print(data: Data, options: argparse.Namespace, printer: Printer) -> int:
    if options.format == "json":
        printer.text(dumps(data))
    else:
        _print_text(data, options, printer)
    verdict = data.get("replay") or data
    return EXIT_CODES.get(verdict.get("status", "passed"), 0)


def _print_text(data: Data, options: argparse.Namespace, printer: Printer) -> None:
    """An id or a scenario stands alone on standard output, so that a shell can keep it."""
    action = options.action
    remarks: list[Line] = []
    if "problems" in data:
        for problem in data["problems"]:
            remarks += as_text.problem_lines(data["status"].upper(), problem)
    elif action == "list":
        printer.text("".join(f"{session}\n" for session in data["sessions"]))
    elif action == "export":
        Printer(sys.stderr).lines(as_text.warning_lines(data))
        printer.text(f"Wrote {options.output}\n" if options.output else data["scenario"])
        remarks += as_text.replay_lines(data)
    elif action == "open":
        if "session" in data:
            printer.text(f"{data['session']}\n")
        if data["status"] == "passed":
            remarks += as_text.remark_lines(data)
        else:
            remarks += as_text.answer_lines(data | {"variables": {}})
    else:
        printer.lines(as_text.answer_lines(data))
    if remarks:
        Printer(sys.stderr).lines(remarks)
