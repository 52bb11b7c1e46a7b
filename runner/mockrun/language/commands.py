"""Reading a command: split into words first, then each word's variables are put in."""

import os
import re
from typing import Annotated, Any, NamedTuple

from mockrun.language.table import Field, OneOf, Values
from mockrun.language.values import system_text
from mockrun.model.problem import BadValue
from mockrun.model.variables import expand
from mockrun.processes.executables import SHELL
from mockrun.vt.matcher import single_quoted

# shlex cannot tell a quoted `|` from a bare one, and keeps the backslash of "\$".
_PART = re.compile(
    r"""(?P<space>[ \t\r]+|\n)|\\\n|'(?P<single>[^']*)'|"(?P<double>(?:\\.|[^"\\])*+)"|\\(?P<escaped>.)"""
    r"""|(?P<operator>&&|\|\||>>|[|<>;&`]|\$\()|(?P<plain>[^ \t\r\n'"\\|<>;&`$]+|[$\\])|(?P<unclosed>['"])""",
    re.DOTALL,
)


class Command(NamedTuple):
    argv: tuple[str, ...]
    script: str | None = None  # what `shell` said

    @property
    def name(self) -> str:
        return "The shell command" if self.script is not None else os.path.basename(self.argv[0])


def split(line: str) -> list[str]:
    words: list[str] = []
    is_new, has_ended = True, False
    for part in _PART.finditer(line):
        kind = part.lastgroup
        if kind == "operator":
            raise BadValue(
                f'"{part.group()}" only works in a shell, and a command is run without one.',
                f"Let a shell run it:  {{shell: {single_quoted(line.strip())}}}",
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
                'Let a shell run the lines, under "shell: |". To go on with one command, end its line with \\.',
            )
        elif kind:
            text = (
                re.sub(r'\\(?:\n|([$`"\\]))', r"\1", part[kind]) if kind == "double" else part[kind]
            )
            if is_new:
                words.append("")
            words[-1] += text
            is_new = False
    return words


def read_command(field: str, raw: Any, values: Values) -> Command:
    if field == "shell":
        script = system_text(expand(raw, values))
        return Command((*SHELL, script), script)
    words = tuple(
        system_text(expand(word, values)) for word in (split(raw) if isinstance(raw, str) else raw)
    )
    if not words or not words[0]:
        raise BadValue("The command is empty.", "Name the program to start.")
    return Command(words)


CommandOrShell = Annotated[Command, OneOf(("command", "shell"), read_command)]
OptionalCommand = Annotated[
    Command | None, Field(lambda raw, values: read_command("command", raw, values))
]
