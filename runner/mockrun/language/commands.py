"""Reading a command or a script, so that each variable's value stays a text.

A command is split into words first, and then each word's variables are put in. A POSIX shell gets
the values as arguments, and its script only refers to them.
"""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from mockrun.language import cmd, sh, values
from mockrun.language.fields import (
    TEXT_TYPES,
    Reader,
    Values,
    field,
    one_of,
)
from mockrun.language.values import SOME_TEXT, encoded, system_text
from mockrun.model.problem import BadValue
from mockrun.model.quoting import in_quotes
from mockrun.model.variables import expand, references
from mockrun.processes.executables import SHELL

# shlex cannot tell a quoted `|` from a bare one, and keeps the backslash of "\$".
_PART = r"""(?sx)
    (?P<space>[ \t\r]+|\n) | \\\n | '(?P<single>[^']*)' | "(?P<double>(?:\\.|[^"\\])*+)"
    | \\(?P<escaped>.) | (?P<operator>&&|\|\||>>|[|<>;&`]|\$\()
    | (?P<plain>[^ \t\r\n'"\\|<>;&`$]+|[$\\]) | (?P<unclosed>['"])"""
# In arithmetic, bash looks a name up, and runs a $( ) in its subscript.
_ARITHMETIC = r"(?a)(?=.*\d)(?:0[xX][\da-fA-F]+|[\d\s()+*/%<>=!&|^~?:-])++"
_SHELL_SYNTAX = r"^$|^~|[\s*?$`|&;<>]"
_LONGEST_ARGUMENT = 30_000  # characters. Linux takes 128 KiB in one argument.
_MOST_IN_ARGUMENTS = 2 << 20
_ROOM_FOR_THE_ENVIRONMENT = 128 << 10


class Surroundings(NamedTuple):
    """What a step changes about the place in which its program starts."""

    env: Mapping[str, str] = {}
    unset: tuple[str, ...] = ()
    cwd: str | None = None


class Command(NamedTuple):
    argv: tuple[str, ...]
    script: str | None = None  # what `shell` said, with its values as a person would read them
    unsplit: tuple[str, ...] = ()  # bare variables whose values look meant for the shell to read

    def __str__(self) -> str:
        return self.script if self.script is not None else " ".join(self.argv)

    @property
    def name(self) -> str:
        return "The shell command" if self.script is not None else os.path.basename(self.argv[0])

    def called(self, name: str) -> list[str]:
        """The arguments of a POSIX shell whose $0 is `name`. Any that follow are its $1 and on."""
        return [*self.argv[: len(SHELL) + 1], name, *self.argv[len(SHELL) + 2 :]]


def split(line: str) -> list[str]:
    words: list[str] = []
    is_new = True
    has_ended = False
    for part in re.finditer(_PART, line):
        kind = part.lastgroup
        if kind == "operator":
            raise BadValue(
                f'"{part.group()}" only works in a shell, and a command is run without one.',
                f"Let a shell run it:  {{shell: {_as_script(line)}}}",
            )
        if kind == "unclosed":
            raise BadValue(
                f"The command opens a {part.group()} quote and never closes it.",
                "Add the closing quote.",
            )
        if kind == "space":
            is_new = True
            has_ended |= part.group() == "\n" and bool(words)
        elif kind and has_ended:
            raise BadValue(
                "In a shell each line is a command of its own, and a command is run without one.",
                'Let a shell run the lines, under "shell: |". '
                "To go on with one command, end its line with \\.",
            )
        elif kind:
            text = part[kind]
            if kind == "double":
                text = re.sub(r'\\(?:\n|([$`"\\]))', r"\1", text)
            if is_new:
                words.append("")
            words[-1] += text
            is_new = False
    return words


def _as_script(line: str) -> str:
    return in_quotes(line.strip(), prefer="'")


def read_command(raw: str | list[str], values: Values) -> Command:
    written = split(raw) if isinstance(raw, str) else raw
    words = tuple(system_text(expand(word, values)) for word in written)
    if not words or not words[0]:
        raise BadValue("The command is empty.", "Name the program to start.")
    return Command(words)


def shell_command(script: str) -> Command:
    return Command((*SHELL, script), script)


def read_shell(raw: Any, values: Values) -> Command:
    """The `shell` of a step or of a stub."""
    shown = system_text(expand(raw, values))
    marked = expand(raw, values, lambda _: sh.MARK)
    names = references(raw)
    if sys.platform == "win32":
        return shell_command(cmd.with_values(marked, names, values))
    script = sh.read_script(marked)
    _refuse_idle_negation(script)
    unsplit = []
    for name, place in zip(names, script.places, strict=True):
        if place is sh.ShellPlace.ARITHMETIC:
            _require_a_number(name, values[name])
        elif place is sh.ShellPlace.BARE and re.search(_SHELL_SYNTAX, values[name]):
            unsplit.append(name)
    text = f"set -e; {script.text}" if "\n" in marked.strip() else script.text
    return Command((*SHELL, *_handing_over(text, names, values)), shown, tuple(unsplit))


def _handing_over(marked: str, names: Sequence[str], values: Values) -> list[str]:
    """The script and its arguments. It moves them to variables, which it does not export."""
    if not names:
        return [marked]
    variables = {name: f"_mockrun_{index}" for index, name in enumerate(dict.fromkeys(names))}
    arguments: list[str] = []
    opening = ""
    for name, variable in variables.items():
        opening += f"{variable}="
        for start in range(0, len(values[name]), _LONGEST_ARGUMENT):
            arguments.append(values[name][start : start + _LONGEST_ARGUMENT])
            opening += f"${{{len(arguments)}}}"
        opening += "; "
    _refuse_too_much(arguments)
    remaining = iter(names)
    text = re.sub(sh.MARK, lambda _: f"${{{variables[next(remaining)]}}}", marked)
    return [f"{opening}shift {len(arguments)}; {text}", SHELL[0], *arguments]


def _refuse_too_much(arguments: list[str]) -> None:
    limit = _MOST_IN_ARGUMENTS
    if sys.platform != "win32":
        limit = min(limit, os.sysconf("SC_ARG_MAX"))
    limit -= _ROOM_FOR_THE_ENVIRONMENT
    if sum(len(encoded(each)) for each in arguments) > limit:
        raise BadValue(
            f"The values in this script are over the system's limit of {limit >> 10:,} KiB.",
            'Put the text in a file with "write_file", or pass it as "stdin".',
        )


def _refuse_idle_negation(script: "sh.ShellScript") -> None:
    if script.idle_negation is not None:
        line = script.idle_negation.replace(sh.MARK, "${...}")
        raise BadValue(
            f'A shell never stops at a line that starts with "!", so this one cannot fail:  {line}',
            'Add " || exit 1" to the end of its command, or give it a step of its own.',
        )


def _require_a_number(name: str, value: str) -> None:
    if not re.fullmatch(_ARITHMETIC, value):
        error = BadValue(
            f"${{{name}}} stands in $(( )), but its value is not a whole number.",
            'Give it a number. To let the shell read the value as code, use "eval".',
        )
        error.variables = [name]
        raise error


_WORD = {"type": TEXT_TYPES, "role": "command"}
COMMAND = Reader(
    {"type": ["array", *TEXT_TYPES], "minLength": 1, "minItems": 1, "items": _WORD},
    read_command,
)


def _command_or_shell(
    command: Command | None = field(
        COMMAND,
        "The program and its arguments: a list, or one line that is split into words. "
        "No shell is run.",
        "mock echo",
        ["git", "commit", "-m", "First commit"],
    ),
    shell: Command | None = field(
        Reader(SOME_TEXT | {"role": "script"}, read_shell),
        "A command line for /bin/sh (cmd on Windows), for pipes and redirection. "
        "A variable's value stays one text, with or without quotes. "
        "Of several lines, the first that fails ends it.",
        "ls | sort > names.txt",
    ),
) -> Command | None:
    return command or shell


COMMAND_OR_SHELL = one_of(_command_or_shell)


ENV = field(
    values.ENVIRONMENT,
    "Environment variables. Few others are passed on: see the page on isolation.",
    {"NO_COLOR": "1"},
    default={},
)
UNSET = field(
    values.ENVIRONMENT_NAMES,
    "Environment variables to leave out. One that points into the scratch root must stay.",
    ["LANG"],
    default=(),
)
