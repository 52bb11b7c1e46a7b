"""The command line's grammar, and the options that several commands share.

A command is a row of COMMANDS and a module of this package with the same name. The module has
`main(options)`, and `add_options(parser)` if it takes any. Only the command that was asked for
is imported.
"""

import argparse
import functools
import os
import re
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import NoReturn

from mockrun.model.problem import BadValue, did_you_mean
from mockrun.model.variables import assignment

COMMANDS = {
    "run": "run scenarios (the default)",
    "check": "validate scenarios without running them, and warn of likely slips",
    "falsify": "find the faults of a program that passing scenarios would miss",
    "review": "bring checks up to date after the program's wording has changed",
    "fuzz": "find faults that no scenario looks for, and write a scenario for each",
    "init": "write a first scenario, and a schema for your editor",
    "steps": "explain the steps",
    "schema": "print a JSON Schema",
    "doctor": "try what this machine can enforce",
    "explore": "use a shell or a program by hand, isolated",
    "record": "use a program by hand, and get a scenario",
    "session": "drive a live scenario, one step at a time",
    "mcp": "serve agents over the Model Context Protocol",
    "completion": "print a script that completes commands in your shell",
}
_SHARED_MODULES = {"steps": "reference", "schema": "reference"}
# These words named a path before they named a command, so a path that exists still wins.
_NEWER_COMMANDS = ("falsify", "fuzz", "review", "session")


class Parser(argparse.ArgumentParser):
    command = ""
    takes_program = False  # The words after -- become `options.program`.

    def parse_words(self, words: list[str]) -> argparse.Namespace:
        # argparse can mix options with paths only where there is neither -- nor a sub-command.
        if "--" in words or self._subparsers:
            return self.parse_args(words)
        return self.parse_intermixed_args(words)

    def format_help(self) -> str:
        self.formatter_class = argparse.RawDescriptionHelpFormatter
        return super().format_help()

    def error(self, message: str) -> NoReturn:
        hint = f'"{self.prog} --help" lists the options.'
        if unknown := re.match(r"unrecognized arguments: (-[\w-]+)", message):
            hint = did_you_mean(unknown[1], self._option_string_actions, hint)
        raise BadValue(f"{message[0].upper()}{message[1:]}".rstrip(".") + ".", hint)


def module_of(command: str) -> ModuleType:
    return import_module(f"mockrun.cli.{_SHARED_MODULES.get(command, command)}")


def parser_for(command: str) -> Parser:
    parser = Parser(
        prog=f"mockrun {command}",
        description=f"{COMMANDS[command][0].upper()}{COMMANDS[command][1:]}.",
        # argparse makes one for every option, and would import shutil to find the width.
        formatter_class=functools.partial(argparse.HelpFormatter, width=80),
        allow_abbrev=False,
    )
    parser.command = command
    if add_options := getattr(module_of(command), "add_options", None):
        add_options(parser)
    return parser


def parse(words: list[str]) -> argparse.Namespace:
    """The options, with the name of the command as `command`."""
    command = "run"
    if words and _is_command(words[0]):
        command, *words = words
    parser = parser_for(command)
    program: list[str] = []
    if parser.takes_program:
        words, program = _split_program(parser, words)
    options = parser.parse_words(words)
    options.command = command
    options.program = program
    return options


def _is_command(word: str) -> bool:
    if word in _NEWER_COMMANDS and os.path.exists(word):
        return False
    return word in COMMANDS


def _split_program(parser: Parser, words: list[str]) -> tuple[list[str], list[str]]:
    if "--" in words:
        dashes = words.index("--")
        return words[:dashes], words[dashes + 1 :]
    if not parser._get_positional_actions():
        for word in parser.parse_known_args(words)[1]:
            if not word.startswith("-"):
                hint = f"For example:  {parser.prog} -o FILE -- {word}"
                raise BadValue("Put -- before the program.", hint)
    return words, []


def whole_number(lowest: int, highest: int) -> Callable[[str], int]:
    """An option's `type`."""

    def convert(text: str) -> int:
        if not (re.fullmatch(r"[0-9]{1,9}", text) and lowest <= int(text) <= highest):
            message = f'"{text}" is not a whole number from {lowest} to {highest:,}'
            raise argparse.ArgumentTypeError(message)
        return int(text)

    return convert


def option_type(read: Callable[[str], object]) -> Callable[[str], object]:
    """An option's `type`, from a function that raises BadValue."""

    def convert(text: str) -> object:
        try:
            return read(text)
        except BadValue as error:
            raise argparse.ArgumentTypeError(f"{error.message} {error.hint}") from error

    return convert


@option_type
def duration(text: str) -> float:
    from mockrun.language import values

    return values.duration(text)


def add_paths(parser: argparse.ArgumentParser, nargs: str = "+") -> None:
    parser.add_argument(
        "paths",
        nargs=nargs,
        metavar="PATH",
        help="a file, a folder, a glob, or - for standard input",
    )


def add_selection(parser: "argparse._ActionsContainer") -> None:
    for flag, metavar, meaning in (
        ("-k", "TEXT", "only scenarios whose name holds this"),
        ("--tag", "TAG", "only scenarios with this tag"),
        ("--skip-tag", "TAG", "leave out scenarios with this tag"),
    ):
        parser.add_argument(flag, action="append", default=[], metavar=metavar, help=meaning)


def add_jobs(parser: "argparse._ActionsContainer", meaning: str) -> None:
    parser.add_argument("-j", "--jobs", type=whole_number(1, 256), metavar="N", help=meaning)


def add_replaying(parser: argparse.ArgumentParser, jobs: str) -> None:
    """For a tool that chooses scenarios as a run does, and plays them several times."""
    add = parser.add_argument
    add_selection(parser)
    add_jobs(parser, f"{jobs} at once")
    add("--timeout", type=duration, metavar="DURATION", help="for each step without its own")
    add("--strict", action="store_true", help='override "strict: false"')
    add("--skip-missing", action="store_true", help='skip what lacks its "requires"')
    add_format(parser)
    add_variables(parser)
    add_isolation(parser, keeps=False)
    parser.set_defaults(last_failed=False, shard=None, repeat=1, watch=False)


def add_format(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format", choices=("pretty", "json"), default="pretty", help="of standard output"
    )


def add_variables(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        "--var",
        type=option_type(assignment),
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="set ${NAME}",
    )


def add_isolation(parser: argparse.ArgumentParser, keeps: bool = True) -> None:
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
