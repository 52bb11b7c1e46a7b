"""The files that programs write in the scratch root."""

import re
import stat

from mockrun.engine.run import Run
from mockrun.model.observed import WrittenFile
from mockrun.steps.shared.changes import compare, files_now, fingerprints, place_of
from mockrun.steps.shared.files import open_to_read

_MOST_FILES_READ = 30
_LARGEST_READ = 1 << 20
# Caches, histories, XDG_RUNTIME_DIR and the insides of tools' own folders are no results.
_HOUSEKEEPING = re.compile(
    r"~/(?:\.cache|\.npm|\.dbus|\.local/share/nano|\.local/state/n?vim)/"
    r"|~/(?:.*/)?(?:[^/]*[._]|)(?:history|viminfo|lesshst|wget-hsts)\Z"
    r"|\.\./run/"
    r"|(?:.*/)?(?:\.git|__pycache__|node_modules|\.\w+_cache)/"
)


def housekeeping(path: str) -> str | None:
    """The file or folder of that kind which this path is, or lies in."""
    found = _HOUSEKEEPING.match(path)
    return found.group() if found else None


class WrittenFiles:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._before = fingerprints(run, files_now(run))

    def take(self) -> tuple[WrittenFile, ...]:
        """What has changed since the last call. Folders are left out."""
        listing = files_now(self._run)
        now = fingerprints(self._run, listing)
        created, modified, deleted = compare(self._before, now)
        self._before = now
        changed = [WrittenFile(path, "created") for path in created]
        changed += [WrittenFile(path, "modified") for path in modified]
        changed += [WrittenFile(path, "deleted") for path in deleted]
        files = []
        read = 0
        for file in sorted(changed, key=_work_first):
            if file.path.endswith("/"):
                continue
            entry = listing.get(file.path)
            is_readable = entry and stat.S_ISREG(entry.mode) and entry.size <= _LARGEST_READ
            if is_readable and read < _MOST_FILES_READ and not housekeeping(file.path):
                file = file._replace(data=self._read(file.path))
                read += 1
            files.append(file)
        return tuple(files)

    def _read(self, path: str) -> bytes | None:
        try:
            with open_to_read(self._run.sandbox.readable(place_of(self._run, path))) as file:
                data = file.read(_LARGEST_READ)
        except OSError:
            return None
        return data


def _work_first(file: WrittenFile) -> tuple[bool, int, str]:
    return file.path.startswith(("~/", "../")), file.path.count("/"), file.path
