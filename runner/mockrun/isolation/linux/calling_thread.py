"""The thread that made a watched call, as /proc shows it. It may end at any moment."""

import contextlib
import os


class CallingThread:
    def __init__(self, thread: int) -> None:
        self._thread = thread

    def working_folder(self) -> str:
        return self._link("cwd")

    def executable(self) -> str:
        return self._link("exe")

    def command_line(self) -> str:
        with contextlib.suppress(OSError), open(f"/proc/{self._thread}/cmdline", "rb") as words:
            return os.fsdecode(words.read(1 << 16))
        return ""

    def name_and_pid(self) -> tuple[str, int]:
        try:
            with open(f"/proc/{self._thread}/status", "rb") as status:
                pid = next(int(line.split()[1]) for line in status if line.startswith(b"Tgid:"))
            with open(f"/proc/{pid}/comm", errors="replace") as name:
                return name.read().strip(), pid
        except (OSError, StopIteration):
            return "a process that has ended", self._thread

    def has_own_namespace(self, kind: str) -> bool:
        """In a network or IPC namespace of its own, nothing of this machine is within reach."""
        theirs = self._link(f"ns/{kind}")
        return bool(theirs) and theirs != os.readlink(f"/proc/self/ns/{kind}")

    def _link(self, name: str) -> str:
        try:
            return os.readlink(f"/proc/{self._thread}/{name}")
        except OSError:
            return ""
