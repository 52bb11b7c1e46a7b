"""The keeper on Windows: a fresh process that joins a job, starts a program and relays its streams.

Windows can wait on sockets alone, so the worker gets sockets, and threads here copy to and from
them. When the worker goes away, the keeper ends the job's processes, removes the scratch root and
exits.
"""

import contextlib
import errno
import os
import socket
import sys
from typing import Protocol

from mockrun import waits
from mockrun.model.scenario import Size
from mockrun.processes.channel import Channel
from mockrun.processes.messages import (
    KILL,
    Emptied,
    Exited,
    Handles,
    Interrupt,
    Kill,
    Launch,
    MemberList,
    NotStarted,
    Resize,
    Started,
)
from mockrun.processes.readiness import wait_ready
from mockrun.processes.windows import job, win32, wine

assert sys.platform == "win32"


class Relay(Protocol):
    pid: int

    def exit_code(self) -> int | None: ...

    def is_drained(self, is_last: bool) -> bool:
        """Whether the worker has all that the program wrote. `is_last`: nothing can write more."""

    def resize(self, size: Size) -> None: ...

    def interrupt(self) -> None: ...


def main(worker: Channel) -> None:
    handles = worker.receive()
    launch = worker.receive()
    if not (isinstance(handles, Handles) and isinstance(launch, Launch)):
        return
    own_job = job.JobObject(handles.job)
    try:
        if relay := _start(worker, own_job, launch, handles):
            _attend(worker, own_job, relay)
        # An exit now could reset the connection, and lose the last message.
        while worker.receive() is not None:
            pass
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        _kill_all(own_job)
        if launch.root and worker.ended:
            # Another keeper's program may still write there. The last keeper succeeds.
            with contextlib.suppress(OSError):
                launch.root.remove()
        os._exit(0)


def _start(
    worker: Channel, own_job: job.JobObject, launch: Launch, handles: Handles
) -> Relay | None:
    is_prepared = False
    try:
        wine.start_desktop()
        own_job.join()
        own_job.take_all_as_own()
        streams = [socket.fromshare(each) for each in handles.streams]
        # Programs inherit both: Ctrl-C must reach them, and a crash must not open a dialog.
        win32.SetConsoleCtrlHandler(None, False)
        win32.SetErrorMode(win32.SEM_FAILCRITICALERRORS | win32.SEM_NOGPFAULTERRORBOX)
        relay: Relay
        if launch.size is None:
            from mockrun.processes.windows.pipes import PipeRelay

            is_prepared = True
            relay = PipeRelay(launch, streams)
        else:
            from mockrun.processes.windows.conpty import ConsoleRelay

            relay = console = ConsoleRelay(launch.size, streams, own_job.programs)
            own_job.take_all_as_own()
            is_prepared = True
            console.spawn(launch)
    except (OSError, ImportError) as error:
        reason = getattr(error, "strerror", None) or str(error)
        worker.send(NotStarted(errno.ENOEXEC, reason.rstrip(". \r\n"), own_fault=not is_prepared))
        return None
    win32.SetConsoleCtrlHandler(None, True)
    worker.send(MemberList(own=own_job.own))
    worker.send(Started(relay.pid))
    return relay


def _attend(worker: Channel, own_job: job.JobObject, relay: Relay) -> None:
    is_reported = False
    while not worker.ended:
        while worker.messages:
            message = worker.messages.popleft()
            if isinstance(message, Resize):
                relay.resize(message.size)
            elif isinstance(message, Interrupt):
                relay.interrupt()
            elif isinstance(message, Kill):
                _kill_all(own_job)
        if (code := relay.exit_code()) is not None:
            is_last = not own_job.programs()
            if relay.is_drained(is_last):
                if not is_reported:
                    worker.send(Exited(None, KILL) if code == job.KILLED else Exited(code))
                    is_reported = True
                if is_last:
                    worker.send(Emptied())
                    return
        if wait_ready([worker.fileno()], timeout=waits.WINDOWS_EXIT_POLL)[0]:
            worker.read()


def _kill_all(own_job: job.JobObject) -> None:
    while pids := own_job.programs():
        for pid in pids:
            own_job.kill(pid)
