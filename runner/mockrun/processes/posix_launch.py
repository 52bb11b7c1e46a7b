"""From the keeper's fork to the program's exec, where `starter` cannot be used."""

import os
import signal
import sys
from collections.abc import Callable
from typing import Any, NoReturn

import pexpect

from mockrun.isolation.enforcement import Confinement
from mockrun.model.scenario import Size
from mockrun.processes import forking, new_terminal
from mockrun.processes.channel import Channel
from mockrun.processes.messages import Launch, NotStarted

assert sys.platform != "win32"

SLAVE = "slave"


def fork_program(
    launch: Launch, confinement: Confinement, status: Channel
) -> tuple[int, list[int]]:
    """Give the PID and the worker's ends. The child reports on `status`, until its exec."""
    keep = [status.fileno()]

    def become() -> NoReturn:
        try:
            # This closes pexpect's error pipe too, so that the keeper need not wait in pexpect.
            forking.close_all_but(keep)
            _become_program(launch, confinement, status)
        finally:
            os._exit(127)

    if launch.size is None:
        return _fork_on_pipes(become)
    return _fork_on_terminal(launch.size, keep, become)


class _Spawn(pexpect.spawn):  # type: ignore[type-arg]
    """pexpect opens the terminal and makes it the child's own. `become` never returns to it."""

    def __init__(self, size: Size, keep: list[int], become: Callable[[], NoReturn]) -> None:
        self._keep = keep
        super().__init__(
            "/bin/sh", ["never run"], preexec_fn=become, dimensions=(size.rows, size.columns)
        )

    def _spawnpty(self, args: list[str], **options: Any) -> Any:
        return super()._spawnpty(args, pass_fds=self._keep, **options)  # type: ignore[misc]


def _fork_on_terminal(
    size: Size, keep: list[int], become: Callable[[], NoReturn]
) -> tuple[int, list[int]]:
    child: Any = _Spawn(size, keep, become)
    master = os.dup(child.child_fd)
    # Let go without pexpect's close, which sleeps and ends the program.
    child.ptyproc.closed = True
    child.ptyproc.fileobj.close()
    return child.pid, [master]


def _fork_on_pipes(become: Callable[[], NoReturn]) -> tuple[int, list[int]]:
    their_input, our_input = os.pipe()
    our_output, their_output = os.pipe()
    our_errors, their_errors = os.pipe()
    theirs = [their_input, their_output, their_errors]
    pid = os.fork()
    if pid == 0:
        try:
            os.setsid()
            for standard, descriptor in enumerate(theirs):
                os.dup2(descriptor, standard)
        finally:
            become()
    for descriptor in theirs:
        os.close(descriptor)
    return pid, [our_input, our_output, our_errors]


def _become_program(launch: Launch, confinement: Confinement, status: Channel) -> None:
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        if launch.size is not None:
            new_terminal.set_modes(0)
            status.send(SLAVE, [0])
        if launch.stdin_path is not None:
            os.dup2(os.open(launch.stdin_path, os.O_RDONLY), 0)
        os.chdir(launch.cwd)
        confinement.enter()
        executable, argv, env = confinement.command(launch.executable, launch.argv, launch.env)
        os.execve(executable, list(argv), env)
    except BaseException as error:  # silence would be taken for a start
        status.send(NotStarted.of(error))
