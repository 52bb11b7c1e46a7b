"""What a scenario has made outside its scratch root, such as sockets and shared memory.

The worker and each keeper are separate processes, and any of them may have to clean up alone. So
the record is kept in the root, as one empty file for each entry.
"""

import contextlib
import os
import zlib

PREFIX = "mr-"  # of every scratch root
_FOLDER = ".mockrun-made"


def digest(name: str) -> str:
    """For a name that may be long or hold slashes, and need not be read back."""
    return f"{zlib.crc32(os.fsencode(name)):x}"


class Ledger:
    def __init__(self, root: str) -> None:
        self._root = root
        self.folder = os.path.join(root, _FOLDER)

    def add(self, kind: str, name: object) -> None:
        if self.has(kind, name):
            return
        # A program may have removed its root, or filled the disk. The watcher must go on.
        with contextlib.suppress(OSError):
            for folder in (self.folder, os.path.join(self.folder, kind)):
                with contextlib.suppress(FileExistsError):
                    os.mkdir(folder)
            os.close(os.open(self._entry(kind, name), os.O_CREAT | os.O_WRONLY, 0o600))

    def discard(self, kind: str, name: object) -> None:
        with contextlib.suppress(OSError):
            os.unlink(self._entry(kind, name))

    def has(self, kind: str, name: object) -> bool:
        return os.path.lexists(self._entry(kind, name))

    def names(self, kind: str) -> list[str]:
        try:
            return os.listdir(os.path.join(self.folder, kind))
        except OSError:
            return []

    def neighbours(self) -> list["Ledger"]:
        """The ledgers of the other scenarios that run now, in this run or in another."""
        parent = os.path.dirname(self._root)
        try:
            names = os.listdir(parent)
        except OSError:
            return []
        roots = [os.path.join(parent, name) for name in names if name.startswith(PREFIX)]
        return [Ledger(root) for root in roots if root != self._root]

    def _entry(self, kind: str, name: object) -> str:
        return os.path.join(self.folder, kind, str(name))
