"""The thread that made a watched call, as /proc shows it. It may end at any moment."""

import contextlib
import os
from typing import NamedTuple


class Status(NamedTuple):
    """From proc_pid_status(5)."""

    name: str
    pid: int  # of the process that the thread belongs to
    parent: int
    tracer: int  # 0 if there is none


def status_of(thread: int) -> Status:
    """It raises OSError if the thread has gone, or is hidden."""
    with open(f"/proc/{thread}/status", "rb", buffering=0) as file:
        lines = file.read(1024).split(b"\n")
    fields = {key: value for key, _, value in (line.partition(b":\t") for line in lines)}
    numbers = (int(fields[key]) for key in (b"Tgid", b"PPid", b"TracerPid"))
    return Status(fields[b"Name"].decode(errors="replace"), *numbers)


def link_target(path: str) -> str:
    """Empty if it is no link."""
    try:
        return os.readlink(path)
    except OSError:
        return ""


class CallingThread:
    def __init__(self, thread: int) -> None:
        self._thread = thread

    def working_folder(self) -> str:
        return self._link("cwd")

    def executable(self) -> str:
        return self._link("exe")

    def file(self, descriptor: int) -> str:
        return self._link(f"fd/{descriptor}")

    def descriptors(self) -> list[int]:
        try:
            return [int(name) for name in os.listdir(f"/proc/{self._thread}/fd")]
        except OSError:
            return []

    def detail_of_file(self, descriptor: int | str, name: str) -> int | None:
        """A number in proc_pid_fdinfo(5)."""
        with (
            contextlib.suppress(OSError),
            open(f"/proc/{self._thread}/fdinfo/{descriptor}") as info,
        ):
            for line in info:
                key, _, value = line.partition(":")
                if key == name:
                    return int(value)
        return None

    def command_line(self) -> str:
        with contextlib.suppress(OSError), open(f"/proc/{self._thread}/cmdline", "rb") as words:
            return os.fsdecode(words.read(1 << 16))
        return ""

    def name_and_pid(self) -> tuple[str, int]:
        try:
            status = status_of(self._thread)
            if status.pid != self._thread:  # a thread can have a name of its own
                status = status_of(status.pid)
        except OSError:
            return "a process that has ended", self._thread
        return status.name, status.pid

    def has_own_namespace(self, kind: str) -> bool:
        """In a namespace of its own, nothing of that kind on this machine is within reach."""
        theirs = self._link(f"ns/{kind}")
        return bool(theirs) and theirs != os.readlink(f"/proc/self/ns/{kind}")

    def _link(self, name: str) -> str:
        return link_target(f"/proc/{self._thread}/{name}")
