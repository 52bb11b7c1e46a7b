"""The files that programs write in the scratch root."""

import os
import re
import stat

from mockrun.checks.listing import Listing, list_folder
from mockrun.model.observed import WrittenFile
from mockrun.runtime.changes import files_now, fingerprints
from mockrun.runtime.files import open_to_read
from mockrun.runtime.run import ScenarioRun

_MOST_FILES_READ = 30
_LARGEST_READ = 1 << 20
# Caches, histories and the insides of tools' own folders are no result of a program.
_HOUSEKEEPING = re.compile(
    r"~/(?:\.cache|\.npm|\.dbus|\.local/share/nano|\.local/state/n?vim)/"
    r"|~/(?:.*/)?(?:[^/]*[._]|)(?:history|viminfo|lesshst|wget-hsts)\Z"
    r"|(?:.*/)?(?:\.git|__pycache__|node_modules|\.\w+_cache)/"
)


def housekeeping(path: str) -> str | None:
    """The file or folder of that kind which this path is, or lies in."""
    found = _HOUSEKEEPING.match(path)
    return found.group() if found else None


class WrittenFiles:
    def __init__(self, run: ScenarioRun) -> None:
        self._run = run
        self._before = fingerprints(run, self._listing())

    def take(self) -> tuple[WrittenFile, ...]:
        """What has changed since the last call. Folders are left out."""
        listing = self._listing()
        before = self._before
        now = fingerprints(self._run, listing)
        self._before = now
        files = []
        read = 0
        for path in sorted({*before, *now}, key=_work_first):
            if path.endswith("/") or before.get(path) == now.get(path):
                continue
            if path not in now:
                files.append(WrittenFile(path, "deleted"))
                continue
            file = WrittenFile(path, "modified" if path in before else "created")
            entry = listing[path]
            is_readable = stat.S_ISREG(entry.mode) and entry.size <= _LARGEST_READ
            if is_readable and read < _MOST_FILES_READ and not housekeeping(path):
                file = file._replace(data=self._read(path))
                read += 1
            files.append(file)
        return tuple(files)

    def _listing(self) -> Listing:
        """With what a program keeps directly under $FLEET_ROOT."""
        scratch = self._run.sandbox.scratch
        listing = files_now(self._run)
        made_by_mockrun = (scratch.home, scratch.work, scratch.temp, scratch.runtime, scratch.bin)
        for path, entry in list_folder(scratch.path).items():
            top = path.partition("/")[0]
            if not top.startswith(".") and os.path.join(scratch.path, top) not in made_by_mockrun:
                listing[f"../{path}"] = entry
        return listing

    def _read(self, path: str) -> bytes | None:
        try:
            with open_to_read(self._run.sandbox.readable(path)) as file:
                data = file.read(_LARGEST_READ)
        except OSError:
            return None
        return data


def _work_first(path: str) -> tuple[bool, int, str]:
    return path.startswith(("~/", "../")), path.count("/"), path
