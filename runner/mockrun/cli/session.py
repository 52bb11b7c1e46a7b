"""`mockrun session`: its options. The work is in session_calls.py, which Windows cannot load."""

import argparse
import sys

from mockrun import waits
from mockrun.cli.arguments import (
    Parser,
    add_format,
    add_isolation,
    add_variables,
    duration,
    whole_number,
)
from mockrun.model.problem import BadValue

_ACTIONS = {
    "open": "start a session, and print its id",
    "step": "do steps in turn, and show the screen",
    "screen": "show the screen, even while a step waits",
    "undo": "drop the last steps, and play the rest again in a new scratch root",
    "export": "print the steps that passed, as a scenario",
    "close": "end a session, and give its verdict",
    "list": "print the ids of your sessions",
}
_EXAMPLE = """example:
  id=$(mockrun session open)
  mockrun session step $id 'spawn: python3' 'write_line: 6 * 7'
  mockrun session export $id --checks -o python.yaml
  mockrun session close $id"""


def add_options(parser: Parser) -> None:
    parser.epilog = _EXAMPLE
    choices = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    actions = {}
    for name, summary in _ACTIONS.items():
        action = choices.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name not in ("open", "list"):
            action.add_argument("session", metavar="ID", help='what "open" printed')
        add_format(action)
        actions[name] = action
    _add_opening(actions["open"])

    add = actions["step"].add_argument
    add(
        "steps", nargs="+", metavar="STEP", help="a step in YAML, or - for a list on standard input"
    )

    add = actions["screen"].add_argument
    add("--terminal", metavar="NAME", help="this one, not the one that was spawned last")
    add("--scrollback", action="store_true", help="also the lines that scrolled off")
    add("--styles", action="store_true", help="also every colour and attribute")

    actions["undo"].add_argument(
        "count",
        nargs="?",
        type=whole_number(0, 1_000_000),
        default=1,
        metavar="N",
        help="how many of the steps that passed (default: 1)",
    )

    add = actions["export"].add_argument
    add("-o", "--output", metavar="FILE", help="save it there, with paths that hold from there")
    add("--force", action="store_true", help="overwrite the file if it exists")
    add("--checks", action="store_true", help="add the checks that a recording would have")
    add("--no-replay", action="store_true", help="do not run it to show that it holds")


def _add_opening(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", metavar="FILE", help="a scenario to start from, or - for standard input")
    add(
        "--until",
        type=whole_number(1, 10_000_000),
        metavar="LINE",
        help="stop before the step at this line of the file",
    )
    add(
        "--idle",
        type=duration,
        default=waits.IDLE_SESSION,
        metavar="DURATION",
        help="end after this long without a command (default: 15 minutes)",
    )
    add_variables(parser)
    add_isolation(parser, keeps=False)


def main(options: argparse.Namespace) -> int:
    if sys.platform != "win32":
        from mockrun.cli.session_calls import answer

        return answer(options)
    raise BadValue(
        "Sessions do not work on Windows: they are reached through a Unix socket, "
        "which Python lacks there.",
        '"mockrun mcp" has the same sessions, and needs no socket.',
    )
