"""The one way in which a program is started, for every step and every face."""

from __future__ import annotations

import errno
import os
import sys
import time
from collections.abc import Mapping
from typing import TypeVar

from mockrun import waits
from mockrun.engine.run import Run
from mockrun.isolation.inspection import inspect
from mockrun.language.commands import Command, Surroundings
from mockrun.language.registry import Need, advice
from mockrun.model import events
from mockrun.model.problem import ProgramNotFound, StepFailed, Trouble, Unsafe, did_you_mean
from mockrun.model.scenario import Size
from mockrun.processes.executables import UNSTARTABLE, command_line, locate
from mockrun.processes.messages import Launch, NotStarted
from mockrun.terminal import dialogue, piped
from mockrun.terminal.program import Program
from mockrun.terminal.terminal import Terminal
from mockrun.terminal.transcript import Cast
from mockrun.vt.display import Display

_READY_VARIABLE = "MOCKRUN_MOCK_READY"
_INSTALLED_MOCK = ("mockrun-mock", "mockrun-mock.exe")
_MOCK_FILE_ARGUMENTS = {"pwd": 2, "envvar": 3}
_SHORTAGES = (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EAGAIN)

Started = TypeVar("Started", bound=Program)


def start_terminal(
    run: Run,
    command: Command,
    surroundings: Surroundings = Surroundings(),
    size: Size | None = None,
) -> Terminal:
    ready = None
    if _is_mock(run, command):
        ready = os.path.join(run.sandbox.scratch.path, f".ready-{os.urandom(4).hex()}")
        surroundings = surroundings._replace(env={**surroundings.env, _READY_VARIABLE: ready})
    size = size or run.scenario.size
    launch = _launch(run, command, surroundings, size)
    display = Display(*size, run.scenario.emulate == "modern", run.scenario.theme)
    terminal = Terminal(launch, run.programs.keepers, run.observe, run.loop, size, display)
    _start_for_later_steps(run, terminal, command)
    if ready:
        _await_the_mock(run, terminal, ready)
    inspect(terminal.members(), run.sandbox)
    return terminal


def start_dialogue(run: Run, command: Command, surroundings: Surroundings) -> Terminal:
    launch = _launch(run, command, surroundings, None)
    size = run.scenario.size
    program = dialogue.Dialogue(launch, run.programs.keepers, run.observe, run.loop, size)
    _start_for_later_steps(run, program, command)
    inspect(program.members(), run.sandbox)
    return program


def _start_for_later_steps(run: Run, terminal: Terminal, command: Command) -> None:
    _start(run, terminal, command)
    run.programs.last_terminal = terminal
    if run.terminal_name:
        run.programs.named[run.terminal_name] = terminal


def _await_the_mock(run: Run, terminal: Terminal, ready: str) -> None:
    patience = time.monotonic() + max(run.timeout, waits.START)
    if not run.loop.wait_until(lambda: terminal.exit or os.path.exists(ready), patience, poll=True):
        raise StepFailed("The mock did not get ready for input.", advice(Need.DIRECT_START))


def start_on_pipes(
    run: Run, command: Command, surroundings: Surroundings, stdin: bytes | str | None
) -> piped.PipedProgram:
    """`stdin` is the input, the path of a file, or None for a pipe that stays open."""
    launch = _launch(run, command, surroundings, None)
    if isinstance(stdin, str):
        launch = launch._replace(stdin_path=stdin)
        stdin = b""
    program = piped.PipedProgram(launch, run.programs.keepers, run.observe, stdin)
    return _start(run, program, command)


def run_to_exit(
    run: Run,
    command: Command,
    surroundings: Surroundings = Surroundings(),
    stdin: bytes | str | None = b"",
) -> piped.PipedProgram:
    """`exit` is None if the step's time ran out."""
    program = start_on_pipes(run, command, surroundings, stdin)
    run.wait_for(lambda: program.exit)
    inspect(program.members(), run.sandbox)
    return program


def start_helper(run: Run, command: Command, env: Mapping[str, str]) -> piped.PipedProgram:
    """Start a part of the mock that stays, such as a server. No step acts on it."""
    launch = _launch(run, command, Surroundings(env), None)
    program = piped.PipedProgram(launch, run.programs.keepers, run.observe, b"")
    program.is_helper = True
    return _start(run, program, command)


def find_program(
    run: Run, name: str, path: str | None = None, cwd: str | None = None
) -> str | None:
    """By default on the scenario's own PATH."""
    work = run.sandbox.scratch.work
    path = path or run.sandbox.environment(run.surroundings.env, work)["PATH"]
    if name.startswith("~/"):
        name = run.sandbox.scratch.home + name[1:]
    if not os.path.dirname(name):
        return locate([os.path.join(work, each, name) for each in path.split(os.pathsep)])
    for folder in (cwd or work, work, run.sandbox.project):
        candidate = os.path.join(folder, name)
        if found := locate([candidate]):
            return found
        if os.path.exists(candidate):
            return candidate  # starting it will say what is wrong with it
    return None


def _is_mock(run: Run, command: Command) -> bool:
    """The scenario's own program may be called mock too."""
    words = command.argv if command.script is None else command.script.removeprefix("exec ").split()
    if not words:
        return False
    is_ours = words[0] in ("mock", "mock.cmd", run.values["mock"])
    return is_ours or os.path.basename(words[0]) in _INSTALLED_MOCK


def _launch(run: Run, command: Command, surroundings: Surroundings, size: Size | None) -> Launch:
    sandbox = run.sandbox
    folder = sandbox.readable(surroundings.cwd) if surroundings.cwd else sandbox.scratch.work
    if not os.path.isdir(folder):
        raise StepFailed(
            f"The folder {surroundings.cwd or folder} does not exist.",
            advice(Need.FOLDER),
        )
    shared = run.surroundings
    overrides = {**shared.env, **surroundings.env}
    unset = [name for name in shared.unset if name not in surroundings.env]
    environment = sandbox.environment(overrides, folder, (*unset, *surroundings.unset))
    path = environment.get("PATH") or sandbox.search_path(overrides, folder)
    name = command.argv[0]
    executable = find_program(run, name, path, folder)
    if executable is None:
        raise ProgramNotFound(
            f'The program "{name}" was not found.', _where_to_find(run, name, path)
        )
    refuse_if_unguarded(run, command)
    if not sandbox.enforcement.watched:
        _check_the_mocks_file(run, command, folder)
    argv = (executable if os.path.dirname(name) else name, *command.argv[1:])
    root = None if sandbox.scratch.keep else sandbox.scratch.root
    line = command_line(executable, argv, command.script, run.values["mock"])
    launch = Launch(
        executable, argv, environment, folder, size, sandbox.policy, sandbox.enforcement, root, line
    )
    launch = launch._replace(is_shell=command.script is not None)
    for hooks in run.hooks:
        launch = hooks.before_start(launch)
    return launch


def _check_the_mocks_file(run: Run, command: Command, folder: str) -> None:
    """Without the watcher, nothing would report that it tried to write a file outside."""
    if not _is_mock(run, command) or len(command.argv) < 2:
        return
    position = _MOCK_FILE_ARGUMENTS.get(command.argv[1])
    if position and command.argv[position:]:
        run.sandbox.writable(os.path.join(folder, command.argv[position]))


def refuse_if_unguarded(run: Run, command: Command) -> None:
    """Where a guard is missing, only the mock is known to be harmless."""
    refusal = run.sandbox.refusal
    is_harmless = command.argv[0] in run.programs.harmless
    if refusal and run.settings.isolation != "checked" and not is_harmless:
        raise refusal


def _where_to_find(run: Run, name: str, path: str) -> str:
    if os.path.dirname(name):
        return "A relative path is looked for in ${work}, then in ${project}. " + advice(
            Need.PROGRAM_FILE
        )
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


def _start(run: Run, program: Started, command: Command) -> Started:
    run.programs.count += 1
    program.name = command.name
    program.location = run.step.location if run.step else None
    size = program.launch.size
    transcript = program.transcript
    transcript.program = run.programs.count
    transcript.emit = run.log.emit
    transcript.is_traced = run.log.is_traced
    if run.settings.artifacts:
        transcript.whole = {}
        transcript.cast = Cast(size) if size else None
        run.resources.callback(transcript.close)
    name = run.terminal_name or ""
    facts = (program.number, str(command), size, name, run.scenario.emulate)
    run.log.emit(events.ProgramStarted(time.monotonic(), *facts))
    run.programs.attended.append(program)
    run.loop.sources.append(program)
    if not program.is_helper:
        run.programs.last_started = program
        run.programs.last_command = command
        run.programs.last_used = program
        program.hooks = run.hooks
        for hooks in run.hooks:
            hooks.program_started(program)
    if not run.loop.wait_until(
        lambda: program.pid or program.not_started, time.monotonic() + waits.START
    ):
        raise Trouble("The program's keeper does not answer.", "The machine may be overloaded.")
    if program.not_started:
        raise _explain(program.not_started, program.launch.executable)
    if sys.platform == "win32":
        # There each keeper is a fresh Python, whose slow start is not the program's time.
        now = time.monotonic()
        run.deadline += now - program.started_at
        program.started_at = now
        program.disturbed_at = now
    return program


def _explain(refusal: NotStarted, executable: str) -> Exception:
    if refusal.error == 0:
        return Unsafe(refusal.message, refusal.hint)
    if refusal.own_fault or refusal.error in _SHORTAGES:
        return Trouble(
            f"The system could not start another program: {refusal.message}.",
            "It is out of terminals, open files, processes or memory. "
            "Use a lower -j, or raise the limit (ulimit).",
        )
    hints = {
        errno.ENOENT: 'The interpreter that its first line names after "#!" was not found, '
        "or that line ends in CRLF.",
        errno.ENOEXEC: UNSTARTABLE,
        errno.E2BIG: advice(Need.SMALLER_ARGUMENTS),
        errno.EACCES: advice(Need.PERMISSION),
    }
    return StepFailed(
        f"{executable} could not be started: {refusal.message}.", hints.get(refusal.error, "")
    )
