"""The kernel's Landlock interface. See landlock(7)."""

import ctypes
import os
import stat
import sys

from mockrun.isolation.linux import kernel

assert sys.platform == "linux"

# These numbers are the same on x86-64 and aarch64.
_CREATE_RULESET = 444
_ADD_RULE = 445
_RESTRICT_SELF = 446

_CREATE_RULESET_VERSION = 1
_RULE_PATH_BENEATH = 1

EXECUTE = 1 << 0
WRITE_FILE = 1 << 1
READ_FILE = 1 << 2
READ_DIR = 1 << 3
MAKE_CHAR = 1 << 6
MAKE_BLOCK = 1 << 11
REFER = 1 << 13
TRUNCATE = 1 << 14
RESOLVE_UNIX = 1 << 16
SCOPE_SIGNAL = 1 << 1
SIGNAL_SCOPE_VERSION = 6
TRUNCATE_VERSION = 3

# By the version that brought them. Device ioctls (version 5) are left alone, because only harmless
# devices can be opened.
_RIGHTS = {1: REFER - 1, 2: REFER, 3: TRUNCATE, 9: RESOLVE_UNIX}
_FILE_RIGHTS = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | RESOLVE_UNIX


class _RulesetAttributes(ctypes.Structure):
    _fields_ = (
        ("access_fs", ctypes.c_uint64),
        ("access_net", ctypes.c_uint64),
        ("scoped", ctypes.c_uint64),
    )


class _PathBeneath(ctypes.Structure):
    # The kernel's structure is packed; it never reads the padding that follows the last field here.
    _fields_ = (("allowed_access", ctypes.c_uint64), ("parent_fd", ctypes.c_int32))


def version() -> int:
    return kernel.syscall(_CREATE_RULESET, None, 0, _CREATE_RULESET_VERSION)


def rights_of(abi: int) -> int:
    return sum(rights for since, rights in _RIGHTS.items() if since <= abi)


class Ruleset:
    """Whatever is `handled` is denied, except beneath the paths that allow it."""

    def __init__(self, handled: int, scoped: int = 0) -> None:
        self.handled = handled
        attributes = _RulesetAttributes(handled, 0, scoped)
        self.descriptor = kernel.syscall(
            _CREATE_RULESET, ctypes.byref(attributes), ctypes.sizeof(attributes), 0
        )

    def allow(self, path: str, rights: int) -> None:
        """An absent path gets no rule, and neither does a link: its target may lie anywhere."""
        try:
            descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return
        try:
            self.allow_open_file(descriptor, rights)
        finally:
            os.close(descriptor)

    def allow_open_file(self, descriptor: int, rights: int) -> None:
        mode = os.fstat(descriptor).st_mode
        rights &= self.handled
        if not stat.S_ISDIR(mode):
            rights &= _FILE_RIGHTS
        if rights and not stat.S_ISLNK(mode):
            rule = _PathBeneath(rights, descriptor)
            kernel.syscall(_ADD_RULE, self.descriptor, _RULE_PATH_BENEATH, ctypes.byref(rule), 0)

    def restrict_self(self) -> None:
        kernel.syscall(_RESTRICT_SELF, self.descriptor, 0)

    def close(self) -> None:
        os.close(self.descriptor)
