"""What the inspection asks of a process, straight from /proc. See proc_pid(5).

psutil gives the same answers, but every run would pay for importing it.
"""

import contextlib
import os
import stat
from typing import NamedTuple

_DELETED = " (deleted)"


class OpenFile(NamedTuple):
    path: str
    mode: str


class ProcessFacts:
    """The methods are named as psutil's are. They raise OSError once the process has ended."""

    def __init__(self, pid: int) -> None:
        self._folder = f"/proc/{pid}"

    def name(self) -> str:
        return self._read("comm").rstrip("\n")

    def cwd(self) -> str:
        return os.readlink(f"{self._folder}/cwd").removesuffix(_DELETED)

    def environ(self) -> dict[str, str]:
        # A program that writes its title there ends the variables with an empty one.
        block = self._read("environ").partition("\0\0")[0]
        pairs = (entry.partition("=") for entry in block.split("\0"))
        return {name: value for name, _, value in pairs}

    def open_files(self) -> list[OpenFile]:
        """The regular files that still have a name."""
        found = []
        for descriptor in os.listdir(f"{self._folder}/fd"):
            link = f"{self._folder}/fd/{descriptor}"
            with contextlib.suppress(OSError):  # it may be closed while we look
                path = os.readlink(link)
                if path.startswith("/") and os.path.isfile(path):
                    # The link's own permissions show how the file was opened.
                    is_written = os.lstat(link).st_mode & stat.S_IWUSR
                    found.append(OpenFile(path, "w" if is_written else "r"))
        return found

    def _read(self, name: str) -> str:
        with open(f"{self._folder}/{name}", "rb", buffering=0) as file:
            return os.fsdecode(file.read())
