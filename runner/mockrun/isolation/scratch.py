"""Scratch roots: making them, removing them without following links, and sweeping after a crash.

A root in use is locked by its maker, and holds a marker that names it. A later run removes a root
only if the marker is right and the lock is free. A kept root has no marker.
"""

import contextlib
import os
import stat
import sys
from typing import NamedTuple

from mockrun.isolation.ledger import PREFIX, Ledger
from mockrun.isolation.paths import lies_in
from mockrun.isolation.real_home import Caller
from mockrun.model.problem import Trouble, Unsafe

MARKER = ".mockrun"
HOME_FOLDERS = (".config", ".cache", ".local", ".local/bin", ".local/share", ".local/state")
_FOLDER_ITSELF = getattr(os, "O_DIRECTORY", 0) | getattr(os, "O_NOFOLLOW", 0)
# Every root is this long, so that a table or a paragraph that holds it is laid out alike anywhere.
# It leaves room for the path of a socket below it, which may have only about 100 bytes.
ROOT_LENGTH = 32
_MOST_DIGITS = 8
_FEWEST_DIGITS = 4
_PADDING = "x"  # constant, so that a path whose start is cut off reads the same each time
ROOT_NAME = f"{PREFIX}[0-9a-f]{{{_FEWEST_DIGITS},{_MOST_DIGITS}}}{_PADDING}*"  # as a regex


class Root(NamedTuple):
    """Enough to remove a root from another process, if it is still the folder that was made."""

    path: str
    inode: int

    def remove(self) -> None:
        try:
            if os.lstat(self.path).st_ino != self.inode:
                return
        except FileNotFoundError:
            return
        self.remove_shared_objects()
        _remove_tree(self.path)

    def remove_shared_objects(self) -> None:
        """Those that the scenario made outside its root, in /dev/shm for example."""
        ledger = Ledger(self.path)
        if not os.path.isdir(ledger.folder):
            return
        if sys.platform == "linux":
            from mockrun.isolation.linux.objects import remove_made

            remove_made(ledger, _remove_tree)
        _remove_tree(ledger.folder)


class Scratch:
    def __init__(self, parent: str, keep: bool) -> None:
        self.path = _new_folder(parent)
        self.root = Root(self.path, os.lstat(self.path).st_ino)
        self.keep = keep
        self.home = os.path.join(self.path, "home")
        self.work = os.path.join(self.path, "work")
        self.temp = os.path.join(self.path, "tmp")
        self.runtime = os.path.join(self.path, "run")
        self.bin = os.path.join(self.path, "bin")
        self.held = contextlib.ExitStack()  # what lasts as long as the root
        self._lock: int | None = None
        try:
            if not keep:
                self._lock = os.open(os.path.join(self.path, MARKER), os.O_RDWR | os.O_CREAT, 0o600)
                _lock(self._lock, wait=True)
                os.write(self._lock, _marker_text(self.root))
            for folder in (self.home, self.work, self.temp, self.runtime, self.bin):
                os.mkdir(folder, 0o700)
            for name in HOME_FOLDERS:
                os.mkdir(f"{self.home}/{name}", 0o700)
        except OSError:
            self.keep = False
            self.close()
            raise

    def close(self) -> None:
        if sys.platform == "win32":
            self._unlock()  # an open file cannot be deleted there
        try:
            self.held.close()
            if self.keep:
                self.root.remove_shared_objects()
            else:
                self.root.remove()
        finally:
            self._unlock()  # only now, or another run's sweep would get in our way

    def _unlock(self) -> None:
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None


def _new_folder(parent: str) -> str:
    """As tempfile.mkdtemp, which takes longer to import than a short scenario takes to play."""
    room = _room_for_name(parent)
    if room < _FEWEST_DIGITS:
        room = _MOST_DIGITS  # the person chose this folder, so the root is longer than others
    while True:
        name = os.urandom(_MOST_DIGITS // 2).hex()[:room].ljust(room, _PADDING)
        path = os.path.join(parent, PREFIX + name)
        with contextlib.suppress(FileExistsError):
            os.mkdir(path, 0o700)
            return path


def _room_for_name(parent: str) -> int:
    return ROOT_LENGTH - len(os.path.join(parent, PREFIX))


def _can_hold_roots(folder: str) -> bool:
    """It is tried, since a sandbox around mockrun may allow only its own temporary folder."""
    if sys.platform == "win32":
        return False
    try:
        os.rmdir(_new_folder(folder))
    except OSError:
        return False
    # Stubs and the mock's launcher are programs, and lie in the root.
    return not os.statvfs(folder).f_flag & getattr(os, "ST_NOEXEC", 0)


def scratch_parent(chosen: str | None, caller: Caller) -> str:
    """The folder in which roots are made: `--root`, else the system's temporary folder."""
    system = _system_temp(caller)
    if chosen is None:
        is_too_long = _room_for_name(system) < _FEWEST_DIGITS
        is_in_a_scenario = "MOCKRUN_ROOT" in caller.environ  # there, even a trial would be unsafe
        if is_too_long and not is_in_a_scenario and _can_hold_roots("/tmp"):
            return os.path.realpath("/tmp")
        return system
    parent = os.path.realpath(chosen)
    homes = [home for home in caller.real_home if lies_in(parent, home, caller.identify)]
    if lies_in(parent, system, caller.identify):  # the temporary folder may lie in the home
        homes = [home for home in homes if not lies_in(system, home, caller.identify)]
    if homes:
        raise Unsafe(
            f"--root {chosen} lies in your real home, so mockrun refuses to work there.",
            f"Leave --root out, or choose a folder outside your home, such as {system}.",
        )
    try:
        os.makedirs(parent, exist_ok=True)
    except OSError as error:
        raise Trouble(
            f"The folder {chosen} cannot be made: {error.strerror}.", "Choose another --root."
        ) from error
    return parent


def _system_temp(caller: Caller) -> str:
    # tempfile.gettempdir() would fall back on the current folder, and remember its first answer.
    for folder in (*map(caller.environ.get, ("TMPDIR", "TEMP", "TMP")), "/tmp", "/var/tmp"):
        if folder and os.path.isdir(folder) and os.access(folder, os.W_OK):
            return os.path.realpath(folder)
    return os.path.realpath("/tmp")


def sweep_stale_roots(parent: str) -> None:
    with contextlib.suppress(OSError), os.scandir(parent) as entries:
        for entry in entries:
            if entry.name.startswith(PREFIX):
                with contextlib.suppress(OSError):
                    _sweep(entry.path)


def _sweep(path: str) -> None:
    status = os.lstat(path)
    if not stat.S_ISDIR(status.st_mode):
        return
    if sys.platform != "win32" and status.st_uid != os.geteuid():
        return
    marker_path = os.path.join(path, MARKER)
    if not stat.S_ISREG(os.lstat(marker_path).st_mode):
        return
    with open(marker_path, "r+b") as marker:
        _lock(marker.fileno(), wait=False)
        is_stale = marker.read(8192) == _marker_text(Root(path, status.st_ino))
    if is_stale:
        _end_survivors(path)
        # Its shared objects stay: by now, their names and numbers may be someone else's.
        _remove_tree(path)


def _end_survivors(root: str) -> None:
    """A daemon outlives a kill of mockrun, worker and keeper at once. It still names its root."""
    import psutil

    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.pid != os.getpid() and process.environ().get("MOCKRUN_ROOT") == root:
                process.kill()


def _marker_text(root: Root) -> bytes:
    return b"mockrun scratch root %d %s" % (root.inode, os.fsencode(root.path))


def _lock(descriptor: int, wait: bool) -> None:
    if sys.platform == "win32":
        import msvcrt

        mode = msvcrt.LK_LOCK if wait else msvcrt.LK_NBLCK
        msvcrt.locking(descriptor, mode, 1)
    else:
        import fcntl

        mode = fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB
        fcntl.flock(descriptor, mode)


def _remove_tree(path: str) -> None:
    """Other processes may be removing the same tree, so what is already gone is no error."""
    with contextlib.suppress(OSError, RecursionError):
        if os.rmdir in os.supports_dir_fd:
            _remove_mostly_empty(path)
        else:
            from shutil import rmtree

            rmtree(path)
        return
    # Left are folders without write permission, and trees too deep for recursion or for one path.
    # Each folder is opened up and its subfolders are moved to the top, so no path grows long.
    waiting = [path]
    while waiting:
        folder = waiting.pop()
        with contextlib.suppress(FileNotFoundError):
            os.chmod(folder, 0o700)
            for name in os.listdir(folder):
                with contextlib.suppress(FileNotFoundError):
                    waiting += _remove_or_lift(os.path.join(folder, name), path)
            if folder != path:
                os.rmdir(folder)
    with contextlib.suppress(FileNotFoundError):
        os.rmdir(path)


def _remove_mostly_empty(name: str, parent: int | None = None) -> None:
    """Like shutil.rmtree, in half the time: it opens a folder only if rmdir fails on it."""
    folder = os.open(name, os.O_RDONLY | _FOLDER_ITSELF, dir_fd=parent)
    try:
        for entry in os.listdir(folder):
            try:
                os.rmdir(entry, dir_fd=folder)
            except NotADirectoryError:
                os.unlink(entry, dir_fd=folder)
            except OSError:
                _remove_mostly_empty(entry, folder)
    finally:
        os.close(folder)
    os.rmdir(name, dir_fd=parent)


def _remove_or_lift(entry: str, top: str) -> list[str]:
    status = os.lstat(entry)
    is_junction = bool(getattr(status, "st_reparse_tag", 0))
    if not stat.S_ISDIR(status.st_mode) or is_junction:
        if sys.platform == "win32" and not is_junction:
            os.chmod(entry, stat.S_IWRITE)  # Windows does not delete a read-only file
        os.unlink(entry)
        return []
    os.chmod(entry, 0o700)
    lifted = os.path.join(top, os.urandom(8).hex())
    os.rename(entry, lifted)
    return [lifted]
