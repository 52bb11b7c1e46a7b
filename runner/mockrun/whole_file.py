"""Writing a file whole or not at all. Every file outside a scratch root is written here."""

import contextlib
import errno
import os
import stat
import sys
from collections.abc import Iterable


def is_draft(path: str) -> bool:
    name = os.path.basename(path)
    return name.startswith(".mockrun-") and name.endswith(".tmp")


def write_whole(path: str, data: bytes | Iterable[bytes], *, replace: bool = True) -> None:
    """After a full disk or an interrupt, `path` is as it was. Missing folders are made.

    A link is followed, and a file that is replaced keeps its mode and owner. With `replace`
    off, anything that has the name already is kept, and FileExistsError is raised.
    """
    if not replace and os.path.lexists(path):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), path)
    old = _replaceable(path)
    target = os.path.realpath(path)
    folder = os.path.dirname(target)
    draft = os.path.join(folder, f".mockrun-{os.urandom(6).hex()}.tmp")
    try:
        _make_folders(folder)
        with open(draft, "xb") as file:
            if old:
                _keep_access(file.fileno(), old)
            file.writelines([data] if isinstance(data, bytes) else data)
        if not replace:
            open(target, "xb").close()  # Of two who want the name at once, only one gets it.
        os.replace(draft, target)
    except BaseException as error:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        if isinstance(error, OSError) and error.filename in (None, draft):
            error.filename = path  # The draft's name would mean nothing to the user.
        raise


def _make_folders(folder: str) -> None:
    """os.makedirs calls itself for each level, so a very deep tree would be too much for it."""
    missing = []
    while not os.path.lexists(folder) and folder != os.path.dirname(folder):
        missing.append(folder)
        folder = os.path.dirname(folder)
    for each in reversed(missing):
        with contextlib.suppress(FileExistsError):
            os.mkdir(each)


def _replaceable(path: str) -> os.stat_result | None:
    """A rename would also replace a device, a pipe or a read-only file, so those are refused."""
    try:
        old = os.stat(path)
    except FileNotFoundError:
        return None
    if stat.S_ISDIR(old.st_mode):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), path)
    if not stat.S_ISREG(old.st_mode):
        raise OSError(errno.EINVAL, "Not an ordinary file", path)
    if not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), path)
    return old


def _keep_access(descriptor: int, old: os.stat_result) -> None:
    if sys.platform != "win32":
        # Only root may give a file away, and some file systems have no owners or modes.
        with contextlib.suppress(OSError):
            os.fchown(descriptor, old.st_uid, old.st_gid)
        with contextlib.suppress(OSError):
            os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
