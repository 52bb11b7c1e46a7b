"""Reading a command: split into words first, then each word's variables are put in."""

import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from mockrun.language.fields import TEXT_TYPES, Reader, Values, field, one_of
from mockrun.language.values import SOME_TEXT, system_text
from mockrun.model.problem import BadValue
from mockrun.model.quoting import in_quotes
from mockrun.model.variables import expand
from mockrun.processes.executables import SHELL

# shlex cannot tell a quoted `|` from a bare one, and keeps the backslash of "\$".
_PART = re.compile(
    r"""(?P<space>[ \t\r]+|\n) | \\\n | '(?P<single>[^']*)' | "(?P<double>(?:\\.|[^"\\])*+)"
    | \\(?P<escaped>.) | (?P<operator>&&|\|\||>>|[|<>;&`]|\$\()
    | (?P<plain>[^ \t\r\n'"\\|<>;&`$]+|[$\\]) | (?P<unclosed>['"])""",
    re.DOTALL | re.VERBOSE,
)


class Surroundings(NamedTuple):
    """What a step changes about the place in which its program starts."""

    env: Mapping[str, str] = {}
    unset: tuple[str, ...] = ()
    cwd: str | None = None


class Command(NamedTuple):
    argv: tuple[str, ...]
    script: str | None = None  # what `shell` said

    def __str__(self) -> str:
        return self.script if self.script is not None else " ".join(self.argv)

    @property
    def name(self) -> str:
        return "The shell command" if self.script is not None else os.path.basename(self.argv[0])


def split(line: str) -> list[str]:
    words: list[str] = []
    is_new = True
    has_ended = False
    for part in _PART.finditer(line):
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


def _read_shell(raw: Any, values: Values) -> Command:
    return shell_command(system_text(expand(raw, values)))


COMMAND = Reader(
    {"type": ["array", *TEXT_TYPES], "minLength": 1, "minItems": 1, "items": {"type": TEXT_TYPES}},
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
        Reader(SOME_TEXT, _read_shell),
        "A command line for /bin/sh (cmd on Windows), for pipes and redirection. "
        "Variables are put in unquoted.",
        "ls | sort > names.txt",
    ),
) -> Command | None:
    return command or shell


COMMAND_OR_SHELL = one_of(_command_or_shell)
