"""The command line's grammar."""

import argparse
import re
from collections.abc import Callable
from typing import NoReturn

from mockrun import __version__
from mockrun.loading.discovery import is_yaml
from mockrun.model.problem import BadValue, did_you_mean
from mockrun.model.variables import assignment

COMMANDS = {
    "run": "run scenarios (the default)",
    "check": "validate scenarios without running them, and warn of likely slips",
    "init": "write a first scenario, and a schema for your editor",
    "steps": "explain the steps",
    "schema": "print a JSON Schema",
    "doctor": "try what this machine can enforce",
    "explore": "use a shell or a program by hand, isolated",
    "record": "use a program by hand, and get a scenario",
    "mcp": "serve agents over the Model Context Protocol",
    "completion": "print a script that completes commands in your shell",
}
_EXIT_CODES = "exit codes: 0 passed, 1 failed, 2 invalid, 3 unsafe, 4 mockrun's own error, 130 and 143 interrupted"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        hint = f'"{self.prog} --help" lists the options.'
        if unknown := re.match(r"unrecognized arguments: (-[\w-]+)", message):
            hint = did_you_mean(unknown[1], self._option_string_actions, hint)
        raise BadValue(f"{message[0].upper()}{message[1:]}".rstrip(".") + ".", hint)


def _count(lowest: int, highest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (re.fullmatch(r"[0-9]{1,9}", text) and lowest <= int(text) <= highest):
            raise argparse.ArgumentTypeError(
                f'"{text}" is not a whole number from {lowest} to {highest:,}'
            )
        return int(text)

    return parse


def _explaining(parse: Callable[[str], object]) -> Callable[[str], object]:
    def convert(text: str) -> object:
        try:
            return parse(text)
        except BadValue as error:
            raise argparse.ArgumentTypeError(f"{error.message} {error.hint}") from error

    return convert


@_explaining
def _duration(text: str) -> float:
    from mockrun.language.values import duration

    return duration(text)


def _shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise argparse.ArgumentTypeError(f'"{text}" is not K/N with K from 1 to N, such as 2/4')
    return int(found[1]), int(found[2])


def _report_file(text: str) -> str:
    if text == "-":
        raise argparse.ArgumentTypeError(
            'give it the name of a file. For standard output, use "--format"'
        )
    if is_yaml(text):
        raise argparse.ArgumentTypeError(
            f"{text} would be overwritten by the report. Put the report's own name first, such as report.out"
        )
    return text


def _add_variables(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        "--var",
        type=_explaining(assignment),
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="set ${NAME}",
    )


def _add_isolation(parser: Parser, keeps: bool = True) -> None:
    group = parser.add_argument_group("isolation")
    group.add_argument("--root", metavar="DIR", help="make scratch roots in this folder")
    if keeps:
        group.add_argument(
            "--keep", action="store_true", help="keep the scratch roots, and say where they are"
        )
    group.add_argument(
        "--isolation",
        choices=("enforced", "checked"),
        default="enforced",
        help="checked moves and checks every folder, but blocks nothing (default: enforced)",
    )


def _run(parser: Parser) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="a file, a folder, a glob, or - for standard input"
    )
    parser.add_argument("--version", action="version", version=f"mockrun {__version__}")
    add = parser.add_argument_group("choosing").add_argument
    add(
        "-k",
        action="append",
        default=[],
        metavar="TEXT",
        help="only scenarios whose name holds this",
    )
    add("--tag", action="append", default=[], help="only scenarios with this tag")
    add(
        "--skip-tag",
        action="append",
        default=[],
        metavar="TAG",
        help="leave out scenarios with this tag",
    )
    add("--shard", type=_shard, metavar="K/N", help="only the K-th of N equal parts")
    add("--list", action="store_true", help="list the chosen scenarios, and run nothing")
    running = parser.add_argument_group("running")
    add = running.add_argument
    add(
        "-j",
        "--jobs",
        type=_count(1, 256),
        metavar="N",
        help="scenarios at once (default: the usable cores)",
    )
    add("-x", "--fail-fast", action="store_true", help="start no more scenarios after a failure")
    add(
        "--timeout",
        type=_duration,
        metavar="DURATION",
        help="for each step that has no timeout of its own",
    )
    _add_variables(running)
    add("--repeat", type=_count(1, 100_000), default=1, metavar="N", help="run everything N times")
    add(
        "--retries",
        type=_count(0, 100),
        default=0,
        metavar="N",
        help="try a failure again; a recovery is flaky",
    )
    add("--strict", action="store_true", help="fail where a pass would be in doubt")
    add("--update", action="store_true", help="write snapshots that are missing or differ")
    add(
        "--skip-missing",
        action="store_true",
        help='skip a scenario whose "requires" is not installed',
    )
    _add_isolation(parser)
    add = parser.add_argument_group("reporting").add_argument
    add("-v", "--verbose", action="store_true", help="show every step, grant and denial")
    add("-q", "--quiet", action="store_true", help="show only what did not pass, and the summary")
    add("--format", choices=("pretty", "json", "tap"), default="pretty", help="of standard output")
    add("--json", type=_report_file, metavar="FILE", help="also write a JSON report")
    add("--junit", type=_report_file, metavar="FILE", help="also write JUnit XML")
    add("--html", type=_report_file, metavar="FILE", help="also write one self-contained page")
    add(
        "--artifacts",
        metavar="DIR",
        help='keep each failure\'s screen, output and recording, and what "collect" names',
    )
    listed = "\n".join(f"  {name:<12}{summary}" for name, summary in COMMANDS.items())
    parser.epilog = f"commands:\n{listed}\n\n{_EXIT_CODES}"


def _check(parser: Parser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="a file, a folder, a glob, or - for standard input"
    )
    parser.add_argument("--strict", action="store_true", help="exit 2 for warnings too")
    _add_variables(parser)


def _init(parser: Parser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        default=".",
        metavar="DIR",
        help="the project's folder (default: the current one)",
    )


def _steps(parser: Parser) -> None:
    parser.add_argument("name", nargs="?", metavar="STEP", help="a step to explain in full")
    parser.add_argument("--markdown", action="store_true", help="print the whole reference page")


def _schema(parser: Parser) -> None:
    parser.add_argument("name", nargs="?", choices=("scenario", "report"), default="scenario")


def _explore(parser: Parser) -> None:
    parser.usage = "%(prog)s [OPTION...] [SCENARIO] [-- COMMAND...]"
    parser.add_argument(
        "scenario", nargs="?", metavar="SCENARIO", help="take its files, environment and grants"
    )
    parser.add_argument(
        "-k",
        default="",
        metavar="TEXT",
        help="of several in the file, the first whose name holds this",
    )
    _add_variables(parser)
    _add_isolation(parser)


def _record(parser: Parser) -> None:
    parser.usage = "%(prog)s [OPTION...] -o FILE -- COMMAND..."
    parser.add_argument(
        "-o", "--output", required=True, metavar="FILE", help="the scenario to write"
    )
    parser.add_argument("--force", action="store_true", help="overwrite the file if it exists")
    _add_variables(parser)
    _add_isolation(parser, keeps=False)


def _mcp(parser: Parser) -> None:
    parser.add_argument(
        "--project",
        default=".",
        metavar="DIR",
        help="the project to serve (default: the current one)",
    )
    parser.add_argument(
        "--pass-env",
        action="append",
        default=[],
        metavar="NAME",
        help="let scenarios use ${env.NAME}",
    )
    _add_isolation(parser, keeps=False)


def _completion(parser: Parser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))


_OPTIONS: dict[str, Callable[[Parser], None]] = {
    "run": _run,
    "check": _check,
    "init": _init,
    "steps": _steps,
    "schema": _schema,
    "explore": _explore,
    "record": _record,
    "mcp": _mcp,
    "completion": _completion,
}


def parser_for(command: str) -> Parser:
    is_run = command == "run"
    parser = Parser(
        prog="mockrun" if is_run else f"mockrun {command}",
        usage="%(prog)s [run] [OPTION...] PATH...\n       %(prog)s COMMAND ..." if is_run else None,
        description="Test terminal programs from YAML."
        if is_run
        else f"{COMMANDS[command].capitalize()}.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    if command in _OPTIONS:
        _OPTIONS[command](parser)
    return parser


def _stray_words(words: list[str]) -> list[str]:
    return [
        word for word in parser_for("record").parse_known_args(words)[1] if not word.startswith("-")
    ]


def parse(words: list[str]) -> tuple[str, argparse.Namespace]:
    command, words = (words[0], words[1:]) if words and words[0] in COMMANDS else ("run", words)
    program: list[str] = []
    if command in ("explore", "record") and "--" in words:
        words, program = words[: words.index("--")], words[words.index("--") + 1 :]
    parser = parser_for(command)
    if command == "record" and not program and (stray := _stray_words(words)):
        raise BadValue(
            "Put -- before the program.", f"For example:  mockrun record -o FILE -- {stray[0]}"
        )
    options = parser.parse_args(words) if "--" in words else parser.parse_intermixed_args(words)
    options.program = program
    return command, options
