"""The one shell in which a page's commands run.

It reads each command from its input, as the page spells it and with an empty line after it. The
command gets no input, and prints both its streams to the shell's output. Its status then comes on
the shell's error output, which nothing else can reach.
"""

import re

from mockrun.engine import launching
from mockrun.engine.run import Run
from mockrun.language.commands import Command, Surroundings
from mockrun.language.values import encoded
from mockrun.processes.executables import SHELL
from mockrun.text.text_view import as_text

MOST_OUTPUT = 10 << 20
# On one line, so that the shell's own errors name line 1. It keeps $? for the next command, and
# keeps its own work out of "set -x". Without "command", a syntax error would end a POSIX shell.
_LOOP = (
    "_mockrun_newline=$1; shift; _mockrun_status=0; exec 8<&0 9>&2 </dev/null 2>&1; "
    "while { _mockrun_command=; "
    'while IFS= read -r _mockrun_line <&8 && [ -n "$_mockrun_line" ]; do '
    "_mockrun_command=$_mockrun_command${_mockrun_line#??}$_mockrun_newline; done; "
    '[ -n "$_mockrun_command" ]; } 2>/dev/null; do '
    '{ (exit "$_mockrun_status") && :; } 2>/dev/null; '
    'command eval "$_mockrun_command" 8<&- 9>&-; '
    '{ _mockrun_status=$?; echo "[$_mockrun_status]" >&9; } 2>/dev/null; done'
)


class Shell:
    def __init__(self, run: Run, title: str) -> None:
        # Pages are written at a prompt of bash or zsh, with "source" and the like.
        argv: tuple[str, ...] = (*SHELL, _LOOP, "sh", "\n")
        if launching.find_program(run, "bash"):
            argv = ("bash", "--norc", "-O", "expand_aliases", "-c", _LOOP, "bash", "\n")
        self.program = launching.start_on_pipes(run, Command(argv, title), Surroundings(), None)
        self._run = run
        self._printed_at = 0
        self._status_at = 0

    @property
    def is_flooded(self) -> bool:
        return self.program.stdout.spool.end - self._printed_at > MOST_OUTPUT

    def enter(self, command: str) -> int | None:
        """Its status, or None if it has not ended in time, or has printed too much."""
        program = self.program
        self._status_at = program.stderr.spool.end
        program.send(encoded("$ " + command.replace("\n", "\n> ") + "\n\n"))
        self._run.wait_for(lambda: self._status() is not None or self.is_flooded)
        status = self._status()
        program.read_what_has_come()
        return None if self.is_flooded else status

    def take_output(self) -> str:
        output = self.program.stdout
        data = b""
        while self._printed_at < output.spool.end:
            block = output.spool.read(self._printed_at, MOST_OUTPUT)
            self._printed_at += len(block)
            data += block
        output.forget(self._printed_at)
        return as_text(data)

    def _status(self) -> int | None:
        said = self.program.stderr.spool.read(self._status_at, 1 << 16)
        if found := re.search(rb"(?m)^\[(\d+)\]\n", said):
            return int(found[1])
        if ended := self.program.exit:
            return 128 + ended.signal if ended.signal else ended.code
        return None
