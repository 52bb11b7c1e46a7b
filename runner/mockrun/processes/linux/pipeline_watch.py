"""Finding, in the keeper, a command that fails before a "|" of a step's or a stub's shell.

The shell's own `pipefail` would not do: dash lacks it, and it changes what a script does.

1. A command is a child of that shell, or of a subshell: a fork that has not called exec.
2. It stands before a "|" if it has a pipe for output that its parent had not, and another command
   has that pipe for input. So the pipe of a `$( )`, which the shell reads itself, does not count.
3. It has not failed if it, or anything in it, got SIGPIPE: its reader had left.
4. A subshell that ends with the status of its last command is taken for that command.
"""

import sys
from collections.abc import Callable

from mockrun.isolation.linux.calling_thread import CallingThread
from mockrun.processes.executables import SHELL
from mockrun.processes.messages import Exited, Launch, PipelineFailed

assert sys.platform == "linux"

_STATUS_1_IS_AN_ANSWER = ("grep", "egrep", "fgrep", "diff", "cmp")


class _Command:
    def __init__(self, pid: int, parent: "_Command | None", inherited: set[str]) -> None:
        self.pid = pid
        self.parent = parent
        self.inherited = inherited  # its parent's pipes for output
        self.is_shell = True
        self.pipes: set[str] = set()  # its own
        self.has_lost_its_reader = False
        self.last_child: PipelineFailed | None = None


class PipelineWatch:
    """Follows each shell whose script the scenario wrote. A stub's may run inside a step's."""

    def __init__(self, launch: Launch, tell: Callable[[PipelineFailed], None]) -> None:
        self._stubs = launch.stubs
        self._awaits_the_steps_shell = launch.is_shell
        self._tell = tell
        self._scripts: list[_Script] = []

    def note_birth(self, parent: int, child: int) -> None:
        for script in self._scripts:
            script.note_birth(parent, child)

    def note_exec(self, pid: int) -> None:
        for script in self._scripts:
            script.note_exec(pid)
        if self._awaits_the_steps_shell:
            self._awaits_the_steps_shell = False
            self._scripts.append(_Script(pid, self._tell))
        elif self._stubs and (stub := _script_name(pid)) in self._stubs:
            self._scripts.append(_Script(pid, lambda ended: self._tell(ended._replace(stub=stub))))

    def note_lost_reader(self, thread: int) -> None:
        for script in self._scripts:
            script.note_lost_reader(thread)

    def note_end(self, thread: int, status: int) -> None:
        for script in self._scripts:
            script.note_end(thread, status)
        self._scripts = [script for script in self._scripts if script.is_running]


def _script_name(pid: int) -> str:
    """The $0 of `sh -c SCRIPT NAME`, which is how a stub runs its script."""
    words = CallingThread(pid).command_line().split("\0")
    is_a_script = tuple(words[: len(SHELL)]) == SHELL and len(words) > len(SHELL) + 1
    return words[len(SHELL) + 1] if is_a_script else ""


class _Script:
    def __init__(self, shell: int, tell: Callable[[PipelineFailed], None]) -> None:
        self._tell = tell
        self._commands = {shell: _Command(shell, None, set())}  # the one that each thread is in
        self._read_pipes: set[str] = set()
        self._unread: dict[str, PipelineFailed] = {}  # the reader may yet show itself

    @property
    def is_running(self) -> bool:
        return bool(self._commands)

    def note_birth(self, parent: int, child: int) -> None:
        command = self._commands.get(parent)
        if command and command.is_shell:
            self._commands[child] = _Command(child, command, _output_pipes(parent))
        elif command:
            self._commands[child] = command

    def note_exec(self, pid: int) -> None:
        command = self._commands.get(pid)
        if command and command.is_shell:
            command.is_shell = False
            self._look_at_pipes(command)  # now, since a program may close them before it ends

    def note_lost_reader(self, thread: int) -> None:
        if command := self._commands.get(thread):
            command.has_lost_its_reader = True

    def note_end(self, thread: int, status: int) -> None:
        command = self._commands.pop(thread, None)
        if command is None or command.pid != thread or command.parent is None:
            return
        if command.is_shell:
            self._look_at_pipes(command)
        ending = _ending(command, Exited.of(status))
        command.parent.last_child = ending
        if not command.pipes:
            command.parent.has_lost_its_reader |= command.has_lost_its_reader
        is_an_answer = ending.exit.code == 1 and ending.name in _STATUS_1_IS_AN_ANSWER
        if ending.exit.code == 0 or is_an_answer or command.has_lost_its_reader:
            return
        if command.pipes & self._read_pipes:
            self._tell(ending)
        else:
            self._unread.update(dict.fromkeys(command.pipes, ending))

    def _look_at_pipes(self, command: _Command) -> None:
        command.pipes = _output_pipes(command.pid) - command.inherited
        source = CallingThread(command.pid).file(0)
        self._read_pipes.add(source)
        if ending := self._unread.pop(source, None):
            self._tell(ending)


def _output_pipes(pid: int) -> set[str]:
    files = map(CallingThread(pid).file, (1, 2))
    return {file for file in files if file.startswith("pipe:")}


def _ending(command: _Command, ended: Exited) -> PipelineFailed:
    if not command.is_shell:
        name = CallingThread(command.pid).name_and_pid()[0] if ended.code != 0 else ""
        return PipelineFailed(name, ended)
    last = command.last_child
    if last and ended.code == (
        last.exit.code if last.exit.signal is None else 128 + last.exit.signal
    ):
        return last
    return PipelineFailed("", ended)
