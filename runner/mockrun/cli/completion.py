"""`mockrun completion`: scripts made from the command line's own grammar."""

import argparse
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from mockrun.cli.arguments import COMMANDS, parser_for
from mockrun.loading.schemas import step_schemas
from mockrun.report.console import standard_output

_PATHS = {"FILE": "files", "PATH": "files", "SCENARIO": "files", "DIR": "folders"}
_TAKES_A_PROGRAM = ("explore", "record")


class Argument(NamedTuple):
    flags: tuple[str, ...]  # none for a positional one
    help: str
    takes: str | None  # files, folders, words, or text that cannot be completed
    words: str


def main(options: argparse.Namespace) -> int:
    lines = {"bash": _bash, "zsh": _zsh, "fish": _fish}[options.shell]()
    standard_output().text("\n".join(lines) + "\n")
    return 0


def _arguments(command: str) -> Iterator[Argument]:
    for action in parser_for(command)._actions:
        words = " ".join(step_schemas() if action.metavar == "STEP" else action.choices or ())
        takes = (
            None
            if action.nargs == 0
            else "words"
            if words
            else _PATHS.get(str(action.metavar), "text")
        )
        yield Argument(tuple(action.option_strings), action.help or "", takes, words)


def _bash() -> Iterator[str]:
    def reply(argument: Argument) -> str:
        return {"files": "kind=-f", "folders": "kind=-d"}.get(
            argument.takes or "", f"words='{argument.words}'"
        )

    yield "_mockrun() {"
    yield '  local word="${COMP_WORDS[COMP_CWORD]}" before="${COMP_WORDS[COMP_CWORD-1]}" command=run'
    yield "  local words= kind= flags= each index"
    yield '  ((COMP_CWORD > 1)) && case "${COMP_WORDS[1]}" in'
    yield f'    {"|".join(COMMANDS)}) command="${{COMP_WORDS[1]}}";;'
    yield "  esac"
    yield '  if [[ $word == = ]]; then word=; elif [[ $before == = ]]; then before="${COMP_WORDS[COMP_CWORD-2]}"; fi'
    yield "  for ((index = 2; index < COMP_CWORD; index++)); do"
    yield "    [[ ${COMP_WORDS[index]} == -- ]] && command=--"
    yield "  done"
    yield '  case "$command" in'
    yield "    --) if [[ $before == -- ]]; then kind=-c; else kind=-f; fi;;"
    for command in COMMANDS:
        arguments = list(_arguments(command))
        yield f'    {command}) case "$before" in'
        yield from (
            f"      {'|'.join(each.flags)}) {reply(each)};;"
            for each in arguments
            if each.flags and each.takes
        )
        flags = " ".join(flag for each in arguments for flag in each.flags)
        positional = "".join(f"; {reply(each)}" for each in arguments if not each.flags)
        yield f"      *) flags='{flags}'{positional};;"
        yield "    esac;;"
    yield "  esac"
    yield f"  ((COMP_CWORD == 1)) && words='{' '.join(COMMANDS)}'"
    yield '  if [[ $word == -* && $flags ]]; then words="$flags" kind=; fi'
    yield "  [[ $kind ]] && compopt -o filenames 2>/dev/null"
    yield "  COMPREPLY=()"
    yield '  while IFS= read -r each; do COMPREPLY+=("$each"); done < <(compgen $kind -W "$words" -- "$word")'
    yield "}"
    yield "complete -F _mockrun mockrun"


def _zsh() -> Iterator[str]:
    def specifications(argument: Argument) -> Iterator[str]:
        actions = {
            "files": "_files",
            "folders": "_files -/",
            "words": f"({argument.words})",
            "text": " ",
        }
        value = f":value:{actions[argument.takes]}" if argument.takes else ""
        described = argument.help.replace("[", "\\[").replace("]", "\\]")
        for flag in argument.flags:
            yield f"*{flag}{'=' if value and flag.startswith('--') else ''}[{described}]{value}"
        if not argument.flags:
            yield f"*{value}" if argument.takes == "files" else f":{value}"

    yield "#compdef mockrun"
    yield "_mockrun() {"
    yield "  local command=run"
    yield "  local -a summaries=("
    yield from (f"    {shlex.quote(f'{name}:{summary}')}" for name, summary in COMMANDS.items())
    yield "  )"
    yield "  if (( CURRENT == 2 )); then"
    yield "    [[ $PREFIX == -* ]] || _describe command summaries"
    yield f"  elif [[ $words[2] == ({'|'.join(COMMANDS)}) ]]; then"
    yield "    command=$words[2]; shift words; (( CURRENT-- ))"
    yield "  fi"
    yield "  local dashes=${words[(i)--]}"
    yield f"  if [[ $command == ({'|'.join(_TAKES_A_PROGRAM)}) ]] && (( dashes < CURRENT )); then"
    yield "    shift $dashes words; (( CURRENT -= dashes )); _normal; return"
    yield "  fi"
    yield "  case $command in"
    for command in COMMANDS:
        listed = (
            shlex.quote(each)
            for argument in _arguments(command)
            for each in specifications(argument)
        )
        yield f"    {command}) _arguments \\\n      " + " \\\n      ".join(listed) + ";;"
    yield "  esac"
    yield "}"
    yield 'if [[ $funcstack[1] == _mockrun ]]; then _mockrun "$@"; else compdef _mockrun mockrun; fi'


def _fish() -> Iterator[str]:
    def quoted(text: str) -> str:
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"

    yield "function __mockrun_in"
    yield "    set -l words (commandline -opc)"
    yield "    set -l command run"
    yield f'    contains -- "$words[2]" {" ".join(COMMANDS)}; and set command $words[2]'
    yield "    contains -- -- $words; and set command program"
    yield "    test $command = $argv[1]"
    yield "end"
    yield "complete -c mockrun -e"
    yield "complete -c mockrun -f"
    yield "complete -c mockrun -n '__mockrun_in program' -F -a '(__fish_complete_command)'"
    for command, summary in COMMANDS.items():
        yield f"complete -c mockrun -n 'test (count (commandline -opc)) = 1' -a {command} -d {quoted(summary)}"
        for argument in _arguments(command):
            values = {
                "files": "-F",
                "folders": "-f -a '(__fish_complete_directories)'",
                "text": "-f",
            }
            parts = [
                f"-l {flag[2:]}" if flag.startswith("--") else f"-s {flag[1:]}"
                for flag in argument.flags
            ]
            parts += (
                [f"-d {quoted(argument.help)}", *(["-r"] if argument.takes else [])]
                if argument.flags
                else []
            )
            parts += (
                [values.get(argument.takes, f"-f -a {quoted(argument.words)}")]
                if argument.takes
                else []
            )
            yield f"complete -c mockrun -n '__mockrun_in {command}' {' '.join(parts)}"
