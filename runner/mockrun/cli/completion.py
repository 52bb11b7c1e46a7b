"""`mockrun completion`. At each Tab its script starts mockrun, and argcomplete answers."""

import argparse
import os
from collections.abc import Iterator
from typing import cast

import argcomplete
from argcomplete import completers
from argcomplete.lexers import split_line
from argcomplete.shell_integration import shellcode

from mockrun.cli.arguments import COMMANDS, Parser, parser_for


def add_options(parser: Parser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))


def main(options: argparse.Namespace) -> int:
    from mockrun.report.console import standard_output

    standard_output().text(shellcode(["mockrun"], use_defaults=False, shell=options.shell))
    return 0


def complete() -> None:
    """Answer a shell, and exit."""
    _, _, _, words, _ = split_line(os.environ["COMP_LINE"], int(os.environ["COMP_POINT"]))
    command = "run"
    if words[1:] and words[1] in COMMANDS:
        command = words[1]
        os.environ["_ARGCOMPLETE"] = "2"  # the word at which the parser's own begin
    parser = parser_for(command)
    if parser.takes_program and "--" in words:
        parser = Parser()
        parser.add_argument("words", nargs="*", metavar="PATH")

    def candidates(prefix: str, action: argparse.Action, **_: object) -> Iterator[str]:
        if len(words) == 1:
            yield from COMMANDS
        if words[-1] == "--":
            for folder in filter(os.path.isdir, os.get_exec_path()):
                yield from os.listdir(folder)
        elif action.metavar == "STEP":
            from mockrun.loading.schemas import step_schemas

            yield from step_schemas()
        elif action.metavar == "DIR":
            yield from completers.DirectoriesCompleter()(prefix)
        elif action.metavar in ("FILE", "PATH", "SCENARIO"):
            yield from completers.FilesCompleter()(prefix)

    completer = cast(completers.BaseCompleter, candidates)  # any such function serves
    argcomplete.autocomplete(parser, always_complete_options=False, default_completer=completer)
