"""`mockrun [run]`: its options. The work is in running.py, which --help does not wait for."""

import argparse
import gc
import re

from mockrun import __version__
from mockrun.cli.arguments import (
    COMMANDS,
    Parser,
    add_isolation,
    add_jobs,
    add_paths,
    add_selection,
    add_variables,
    duration,
    whole_number,
)

_EXIT_CODES = (
    "exit codes: 0 passed, 1 failed, 2 invalid, 3 unsafe, 4 mockrun's own error,\n"
    "            130 and 143 interrupted"
)


def main(options: argparse.Namespace) -> int:
    gc.disable()  # Until all is loaded, there is no garbage that is worth looking for.
    from mockrun.cli.running import run_command

    return run_command(options)


def add_options(parser: Parser) -> None:
    parser.prog = "mockrun"
    parser.usage = "%(prog)s [run] [OPTION...] PATH...\n       %(prog)s COMMAND ..."
    parser.description = "Test terminal programs from YAML."
    commands = "\n".join(f"  {name:<12}{summary}" for name, summary in COMMANDS.items())
    parser.epilog = f"commands:\n{commands}\n\n{_EXIT_CODES}"
    add_paths(parser, nargs="*")
    parser.add_argument("--version", action="version", version=f"mockrun {__version__}")
    _add_choosing(parser)
    _add_running(parser)
    add_isolation(parser)
    _add_reporting(parser)


def _add_choosing(parser: Parser) -> None:
    group = parser.add_argument_group("choosing")
    add_selection(group)
    add = group.add_argument
    add("--last-failed", action="store_true", help="only what did not pass last time")
    add("--shard", type=_shard, metavar="K/N", help="only the K-th of N equal parts")
    add("--list", action="store_true", help="list the chosen scenarios, and run nothing")


def _add_running(parser: Parser) -> None:
    group = parser.add_argument_group("running")
    add = group.add_argument
    add_jobs(group, "scenarios at once (default: the usable cores)")
    add("-x", "--fail-fast", action="store_true", help="start no more scenarios after a failure")
    add(
        "--timeout",
        type=duration,
        metavar="DURATION",
        help="for each step that has no timeout of its own",
    )
    add_variables(group)
    add(
        "--repeat",
        type=whole_number(1, 100_000),
        default=1,
        metavar="N",
        help="run everything N times",
    )
    add(
        "--retries",
        type=whole_number(0, 100),
        default=0,
        metavar="N",
        help="try a failure again; a recovery is flaky",
    )
    for flag, meaning in (
        ("--strict", 'override "strict: false", so that a doubt fails'),
        ("--update", "write snapshots that are missing or differ"),
        ("--skip-missing", 'skip a scenario whose "requires" is not installed'),
        ("--watch", "run again when a file of the project changes"),
        ("--debug", "at a failure, use the live terminal by hand"),
    ):
        add(flag, action="store_true", help=meaning)


def _add_reporting(parser: Parser) -> None:
    add = parser.add_argument_group("reporting").add_argument
    add("-v", "--verbose", action="store_true", help="show every step, grant and denial")
    add(
        "-q",
        "--quiet",
        action="store_true",
        help="show only what did not pass or is in doubt, and the summary",
    )
    add(
        "--format",
        choices=("pretty", "json", "compact", "tap"),
        default="pretty",
        help="of standard output; compact is JSON with detail only for what needs attention",
    )
    add("--json", metavar="FILE", help="also write a JSON report")
    add("--junit", metavar="FILE", help="also write JUnit XML")
    add("--html", metavar="FILE", help="also write one page, with a trace of each scenario")
    add(
        "--artifacts",
        metavar="DIR",
        help='keep each failure\'s screen, output and recording, and what "collect" names',
    )


def _shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise argparse.ArgumentTypeError(f'"{text}" is not K/N with K from 1 to N, such as 2/4')
    return int(found[1]), int(found[2])
