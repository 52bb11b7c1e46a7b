"""`mockrun completion`: scripts made from the command line's own grammar."""

import argparse
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from mockrun.cli.arguments import COMMANDS, Parser, parser_for
from mockrun.loading.schemas import step_schemas
from mockrun.report.console import standard_output

_PATHS = {"FILE": "files", "PATH": "files", "SCENARIO": "files", "DIR": "folders"}

# The fixed part of each script. A @NAME@ is filled in from the grammar.
_BASH = """\
_mockrun() {
  local word="${COMP_WORDS[COMP_CWORD]}" before="${COMP_WORDS[COMP_CWORD-1]}" command=run
  local words= kind= flags= each index commands='@COMMANDS@'
  if ((COMP_CWORD > 1)) && [[ " $commands " == *" ${COMP_WORDS[1]} "* ]]; then
    command="${COMP_WORDS[1]}"
  fi
  if [[ $word == = ]]; then
    word=
  elif [[ $before == = ]]; then
    before="${COMP_WORDS[COMP_CWORD-2]}"
  fi
  for ((index = 2; index < COMP_CWORD; index++)); do
    [[ ${COMP_WORDS[index]} == -- ]] && command=--
  done
  case "$command" in
    --) if [[ $before == -- ]]; then kind=-c; else kind=-f; fi;;
@RULES@
  esac
  ((COMP_CWORD == 1)) && words="$commands"
  if [[ $word == -* && $flags ]]; then words="$flags" kind=; fi
  [[ $kind ]] && compopt -o filenames 2>/dev/null
  COMPREPLY=()
  while IFS= read -r each; do
    COMPREPLY+=("$each")
  done < <(compgen $kind -W "$words" -- "$word")
}
complete -F _mockrun mockrun
"""
_ZSH = """\
#compdef mockrun
_mockrun() {
  local command=run
  local -a names=(@COMMANDS@) with_program=(@WITH_PROGRAM@)
  local -a summaries=(@SUMMARIES@)
  if (( CURRENT == 2 )); then
    [[ $PREFIX == -* ]] || _describe command summaries
  elif (( ${names[(Ie)$words[2]]} )); then
    command=$words[2]; shift words; (( CURRENT-- ))
  fi
  local dashes=${words[(i)--]}
  if (( ${with_program[(Ie)$command]} && dashes < CURRENT )); then
    shift $dashes words; (( CURRENT -= dashes )); _normal; return
  fi
  case $command in
@RULES@
  esac
}
if [[ $funcstack[1] == _mockrun ]]; then _mockrun "$@"; else compdef _mockrun mockrun; fi
"""
_FISH = """\
function __mockrun_in
    set -l words (commandline -opc)
    set -l command run
    contains -- "$words[2]" @COMMANDS@; and set command $words[2]
    contains -- -- $words; and set command program
    test $command = $argv[1]
end
complete -c mockrun -e
complete -c mockrun -f
complete -c mockrun -n '__mockrun_in program' -F -a '(__fish_complete_command)'
@RULES@
"""


class Argument(NamedTuple):
    flags: tuple[str, ...]  # Empty for a positional argument.
    help: str
    takes: str  # files, folders, words, text that cannot be completed, or "" for nothing.
    words: str


def add_options(parser: Parser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))


def main(options: argparse.Namespace) -> int:
    shells = {"bash": (_BASH, _bash), "zsh": (_ZSH, _zsh), "fish": (_FISH, _fish)}
    script, rules_for = shells[options.shell]
    parsers = {command: parser_for(command) for command in COMMANDS}
    rules: list[str] = []
    for command, parser in parsers.items():
        rules += rules_for(command, _arguments(parser))
    parts = {
        "@COMMANDS@": " ".join(COMMANDS),
        "@WITH_PROGRAM@": " ".join(name for name in parsers if parsers[name].takes_program),
        "@SUMMARIES@": shlex.join(f"{name}:{summary}" for name, summary in COMMANDS.items()),
        "@RULES@": "\n".join(rules),
    }
    for name, part in parts.items():
        script = script.replace(name, part)
    standard_output().text(script)
    return 0


def _arguments(parser: argparse.ArgumentParser) -> list[Argument]:
    """With the options of its sub-commands, each flag once."""
    arguments = []
    for action in parser._actions:
        arguments.append(_argument(action))
        if isinstance(action, argparse._SubParsersAction):
            for subparser in action.choices.values():
                arguments += [each for each in _arguments(subparser) if each.flags]
    return list({each.flags or each: each for each in arguments}.values())


def _argument(action: argparse.Action) -> Argument:
    words = " ".join(action.choices or ())
    if action.metavar == "STEP":
        words = " ".join(step_schemas())
    if action.nargs == 0:
        takes = ""
    elif words:
        takes = "words"
    else:
        takes = _PATHS.get(str(action.metavar), "text")
    return Argument(tuple(action.option_strings), action.help or "", takes, words)


def _bash(command: str, arguments: list[Argument]) -> Iterator[str]:
    yield f'    {command}) case "$before" in'
    flags = " ".join(flag for argument in arguments for flag in argument.flags)
    otherwise = [f"flags='{flags}'"]
    for argument in arguments:
        replies = {"files": "kind=-f", "folders": "kind=-d"}
        reply = replies.get(argument.takes, f"words='{argument.words}'")
        if not argument.flags:
            otherwise.append(reply)
        elif argument.takes:
            yield f"      {'|'.join(argument.flags)}) {reply};;"
    yield f"      *) {'; '.join(otherwise)};;"
    yield "    esac;;"


def _zsh(command: str, arguments: list[Argument]) -> Iterator[str]:
    yield f"    {command}) _arguments \\"
    for argument in arguments:
        for specification in _zsh_specifications(argument):
            yield f"      {shlex.quote(specification)} \\"
    yield "    ;;"


def _zsh_specifications(argument: Argument) -> Iterator[str]:
    actions = {"files": "_files", "folders": "_files -/", "words": f"({argument.words})"}
    value = ""
    if argument.takes:
        value = f":value:{actions.get(argument.takes, ' ')}"
    meaning = argument.help.replace("[", "\\[").replace("]", "\\]")
    for flag in argument.flags:
        if value and flag.startswith("--"):
            flag += "="
        yield f"*{flag}[{meaning}]{value}"
    if not argument.flags:
        yield f"*{value}" if argument.takes == "files" else f":{value}"


def _fish(command: str, arguments: list[Argument]) -> Iterator[str]:
    is_first_word = "'test (count (commandline -opc)) = 1'"
    summary = _fish_quoted(COMMANDS[command])
    yield f"complete -c mockrun -n {is_first_word} -a {command} -d {summary}"
    for argument in arguments:
        parts = []
        for flag in argument.flags:
            parts.append(f"-l {flag[2:]}" if flag.startswith("--") else f"-s {flag[1:]}")
        if argument.flags:
            parts.append(f"-d {_fish_quoted(argument.help)}")
        if argument.flags and argument.takes:
            parts.append("-r")
        values = {
            "files": "-F",
            "folders": "-f -a '(__fish_complete_directories)'",
            "words": f"-f -a {_fish_quoted(argument.words)}",
            "text": "-f",
        }
        if argument.takes:
            parts.append(values[argument.takes])
        yield f"complete -c mockrun -n '__mockrun_in {command}' {' '.join(parts)}"


def _fish_quoted(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
