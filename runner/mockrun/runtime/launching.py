"""The one way in which a program is started, for every step and every face."""

import errno
import os
import time
from typing import TypeVar

from mockrun.isolation.inspection import inspect
from mockrun.language.commands import Command
from mockrun.model.problem import StepFailed, Trouble, Unsafe, did_you_mean
from mockrun.model.scenario import Size
from mockrun.processes.executables import UNSTARTABLE, command_line, locate
from mockrun.processes.messages import Launch, NotStarted
from mockrun.runtime.run import START_PATIENCE, ScenarioRun
from mockrun.terminal.piped import PipedProgram
from mockrun.terminal.program import Program
from mockrun.terminal.terminal import Terminal

_READY_VARIABLE = "MOCKRUN_MOCK_READY"
_MOCK_NAMES = ("mock", "mockrun-mock", "mock.cmd", "mockrun-mock.exe")
_MOCK_FILE_ARGUMENTS = {"pwd": 2, "envvar": 3}

Started = TypeVar("Started", bound=Program)


def start_terminal(
    run: ScenarioRun,
    command: Command,
    env: dict[str, str] | None,
    cwd: str | None,
    size: Size | None,
) -> Terminal:
    ready = (
        os.path.join(run.sandbox.scratch.path, f".ready-{os.urandom(4).hex()}")
        if _is_mock(command)
        else None
    )
    env = {**(env or {}), _READY_VARIABLE: ready} if ready else env
    launch = _launch(run, command, env, cwd, size or run.scenario.size)
    terminal = _start(
        run, Terminal(launch, run.keepers, run.observe, run.loop, bool(run.settings.artifacts))
    )
    run.last_terminal = terminal
    if run.terminal_name:
        run.terminals[run.terminal_name] = terminal
    if ready:
        patience = time.monotonic() + max(run.timeout, START_PATIENCE)
        if not run.loop.wait_until(
            lambda: terminal.exit or os.path.exists(ready), patience, poll=True
        ):
            raise StepFailed(
                "The mock did not get ready for input.",
                "Start it directly, as in:  spawn: mock echo",
            )
    inspect(terminal.members(), run.sandbox)
    return terminal


def run_to_exit(
    run: ScenarioRun,
    command: Command,
    env: dict[str, str] | None = None,
    cwd: str | None = None,
    stdin: bytes = b"",
) -> PipedProgram:
    """Its `exit` is None if the step's time ran out."""
    program = _start(
        run, PipedProgram(_launch(run, command, env, cwd, None), run.keepers, run.observe, stdin)
    )
    run.loop.wait_until(lambda: program.exit, run.deadline)
    inspect(program.members(), run.sandbox)
    return program


def find_program(run: ScenarioRun, name: str, path: str, cwd: str | None = None) -> str | None:
    if name.startswith("~/"):
        name = run.sandbox.scratch.home + name[1:]
    folders = [run.sandbox.scratch.work, run.sandbox.project]
    if not os.path.dirname(name):
        return locate([os.path.join(folders[0], each, name) for each in path.split(os.pathsep)])
    candidates = [os.path.join(folder, name) for folder in ([cwd, *folders] if cwd else folders)]
    return next(
        (locate([each]) or each for each in candidates if locate([each]) or os.path.exists(each)),
        None,
    )


def _is_mock(command: Command) -> bool:
    words = command.argv if command.script is None else command.script.removeprefix("exec ").split()
    return bool(words) and os.path.basename(words[0]) in _MOCK_NAMES


def runs_only_the_mock(command: Command, mock: str) -> bool:
    return command.argv[0] in ("mock", mock)


def _launch(
    run: ScenarioRun,
    command: Command,
    env: dict[str, str] | None,
    cwd: str | None,
    size: Size | None,
) -> Launch:
    sandbox = run.sandbox
    folder = sandbox.readable(cwd) if cwd else sandbox.scratch.work
    if not os.path.isdir(folder):
        raise StepFailed(
            f"The folder {cwd or folder} does not exist.",
            'Make it under "files", or in an earlier step.',
        )
    environment = sandbox.environment({**run.env, **(env or {})}, folder)
    name = command.argv[0]
    executable = find_program(run, name, environment["PATH"], folder)
    if executable is None:
        raise StepFailed(
            f'The program "{name}" was not found.', _where_to_find(run, name, environment["PATH"])
        )
    if not sandbox.enforcement.blocks:
        refuse_unless_allowed_unblocked(run, command)
        position = (
            _MOCK_FILE_ARGUMENTS.get(command.argv[1])
            if _is_mock(command) and command.argv[1:]
            else None
        )
        if position and command.argv[position:]:
            sandbox.writable(os.path.join(folder, command.argv[position]))
    argv = (executable if os.path.dirname(name) else name, *command.argv[1:])
    root = None if sandbox.scratch.keep else sandbox.scratch.root
    line = command_line(executable, argv, command.script, run.values["mock"])
    return Launch(
        executable, argv, environment, folder, size, sandbox.policy, sandbox.enforcement, root, line
    )


def refuse_unless_allowed_unblocked(run: ScenarioRun, command: Command) -> None:
    """Where nothing blocks, only the mock is known to be harmless."""
    if run.settings.isolation != "checked" and not runs_only_the_mock(command, run.values["mock"]):
        reasons = " ".join(run.sandbox.enforcement.gaps)
        raise Unsafe(
            f"Nothing here can keep a program away from your real files, so only the mock may run. {reasons}",
            "To run it anyway, with its folders moved and checked but nothing blocked, pass --isolation checked.",
        )


def _where_to_find(run: ScenarioRun, name: str, path: str) -> str:
    if os.path.dirname(name):
        return 'A relative path is looked for in ${work}, then in ${project}. Check it, or add the file under "files".'
    if "=" in name:
        return 'To set a variable for the program, use "env".'
    if " " in name:
        return "In a list, the program and each of its arguments is an item of its own."
    if any(
        os.path.isfile(os.path.join(folder, name))
        for folder in (run.sandbox.scratch.work, run.sandbox.project)
    ):
        return f'There is a file of that name. To run it, write "./{name}".'
    if name in ("cd", "export", "source", "exit", "set", "alias"):
        return f'"{name}" is part of the shell. Use "shell", or the fields "cwd" and "env".'
    from difflib import get_close_matches

    known = [
        each
        for folder in path.split(os.pathsep)
        if os.access(folder, os.R_OK | os.X_OK) and os.path.isdir(folder)
        for each in os.listdir(folder)
    ]
    return did_you_mean(
        name, get_close_matches(name, known, cutoff=0.8), "Install it, or give its full path."
    )


def _start(run: ScenarioRun, program: Started) -> Started:
    run.last_program = program
    run.programs.append(program)
    run.loop.sources.append(program)
    if not run.loop.wait_until(
        lambda: program.pid or program.not_started, time.monotonic() + START_PATIENCE
    ):
        raise Trouble("The program's keeper does not answer.", "The machine may be overloaded.")
    if program.not_started:
        raise _explain(program.not_started, program.launch.executable)
    return program


def _explain(refusal: NotStarted, executable: str) -> Exception:
    if refusal.error == 0:
        return Unsafe(refusal.message, refusal.hint)
    if refusal.own_fault or refusal.error in (
        errno.EMFILE,
        errno.ENFILE,
        errno.ENOMEM,
        errno.EAGAIN,
    ):
        return Trouble(
            f"The system could not start another program: {refusal.message}.",
            "It is out of terminals, open files, processes or memory. Use a lower -j, or raise the limit (ulimit).",
        )
    hints = {
        errno.ENOENT: 'The interpreter that its first line names after "#!" was not found, or that line ends in CRLF.',
        errno.ENOEXEC: UNSTARTABLE,
        errno.EACCES: 'It must be an executable file: run "chmod +x" on it, or say "executable: true" under "files".',
    }
    return StepFailed(
        f"{executable} could not be started: {refusal.message}.", hints.get(refusal.error, "")
    )
