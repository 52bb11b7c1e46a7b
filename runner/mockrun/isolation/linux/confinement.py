"""Confining one program on Linux, and proving it with canaries before the program starts."""

import contextlib
import errno
import functools
import os
import sys
from collections.abc import Callable, Iterable, Iterator

from mockrun.isolation.enforcement import Enforcement
from mockrun.isolation.linux import canaries, kernel, landlock, seccomp, terminals
from mockrun.isolation.paths import is_within, parents
from mockrun.isolation.policy import (
    CANARY,
    DEVICES,
    MESSAGE_QUEUES,
    SHARED_MEMORY,
    SYSTEM_FOLDERS,
    Policy,
)
from mockrun.model.problem import Unsafe

assert sys.platform == "linux"

_READ = landlock.EXECUTE | landlock.READ_FILE | landlock.READ_DIR
_WRITE = ~(landlock.MAKE_CHAR | landlock.MAKE_BLOCK)
_USE_DEVICE = landlock.READ_FILE | landlock.READ_DIR | landlock.WRITE_FILE | landlock.TRUNCATE

# See fsopen(2). These numbers are the same on x86-64 and aarch64.
_FSOPEN = 430
_FSCONFIG = 431
_FSMOUNT = 432
_FSCONFIG_CMD_CREATE = 6
_CLOEXEC = 1


class LinuxConfinement:
    """It binds only the thread that enters it, and what that thread starts."""

    def __init__(self, policy: Policy, enforcement: Enforcement) -> None:
        self._policy = policy
        if enforcement.watched and enforcement.landlock:
            granted = (*policy.writable, *policy.readable)
            if not canaries.grants_hold(granted, enforcement.landlock):
                enforcement = enforcement._replace(landlock=0)
        self.enforcement = enforcement
        self._filter = _filter(policy, enforcement.landlock)
        self._ruleset: landlock.Ruleset | None = None
        if enforcement.landlock:
            watching = (enforcement.watched, self._filter.sees_files)
            self._ruleset = _ruleset(policy, enforcement.landlock, *watching)

    @property
    def is_traced(self) -> bool:
        return self.enforcement.watched and self._filter.traces

    def allow(self, descriptor: int) -> None:
        """Let the program open this device or pipe again."""
        if self._ruleset:
            self._ruleset.allow_open_file(descriptor, _USE_DEVICE)

    def enter(self, hand_over: Callable[[int], None]) -> None:
        """Confine and prove it, or raise Unsafe. `hand_over` gets the light watch's listener."""
        try:
            kernel.give_up_privileges()
            if self._ruleset:
                self._ruleset.restrict_self()
                canaries.expect_denial(canaries.list_the_top_folder)
                beside_root = self._policy.root + "-canary"
                if self._policy.zone(beside_root) != "write":
                    canaries.expect_denial(lambda: canaries.make_and_remove(beside_root))
            if self.enforcement.watched:
                self._install_filter(hand_over)
        except OSError as error:
            if error.errno in (errno.EAGAIN, errno.ENOMEM):
                raise  # a shortage, which says nothing about isolation
            raise Unsafe(
                f"The program could not be confined ({error.strerror}), so it was not started."
            ) from error

    def _install_filter(self, hand_over: Callable[[int], None]) -> None:
        """Landlock does not see the canary's call, so only the filter can stop it."""
        listener = seccomp.install(self._filter)
        if self._filter.traces:
            # This thread has no tracer. Nor could the program start without one.
            canaries.expect_denial(lambda: os.utime(CANARY), errno.ENOSYS)
        else:
            hand_over(listener)
            canaries.expect_denial(lambda: os.utime(CANARY))

    def close(self) -> None:
        if self._ruleset:
            self._ruleset.close()


def _filter(policy: Policy, abi: int) -> seccomp.Filter:
    if policy.rules.watch == "full":
        return seccomp.Filter(traces=True, sees_walks=not abi)
    # Landlock can have no rule for a name that does not exist yet.
    awaits_a_name = any(
        is_within(path, SHARED_MEMORY) and not os.path.lexists(path) for path in policy.writable
    )
    return seccomp.Filter(
        traces=False,
        sees_files=not abi or awaits_a_name,
        sees_truncation=abi < landlock.TRUNCATE_VERSION,
    )


def _ruleset(policy: Policy, abi: int, is_watched: bool, sees_files: bool) -> landlock.Ruleset:
    """Shared memory, terminals and queues are open only where the watcher tells whose they are."""
    rules = landlock.Ruleset(landlock.rights_of(abi))
    devices = [path for path in DEVICES if path != terminals.FOLDER] + list(terminals.MASTERS)
    writable = list(policy.writable)
    if sees_files or not is_watched:
        devices.append(terminals.FOLDER)
        writable.append(SHARED_MEMORY)
    else:
        devices += terminals.held_by(os.getppid())
    above_a_home = {folder for home in policy.real_home for folder in parents(home)}
    for rights, paths in (
        (_READ, (*_present(SYSTEM_FOLDERS), *policy.readable)),
        (_USE_DEVICE, devices),
        (landlock.RESOLVE_UNIX, _present(policy.name_services)),
        (_WRITE, writable),
    ):
        for path in paths:
            parts: Iterable[str] = [path]
            if path in above_a_home:
                parts = _around(path, [home for home in policy.real_home if home != path])
            for part in parts:
                rules.allow(part, rights)
    if is_watched and (queues := _queue_folder()) is not None:
        rules.allow_open_file(queues, landlock.READ_FILE | landlock.WRITE_FILE)
    return rules


@functools.cache
def _present(paths: tuple[str, ...]) -> list[str]:
    """Most possible system folders are absent or links, and need no trying for each program."""
    return [path for path in paths if os.path.exists(path) and not os.path.islink(path)]


def _around(folder: str, holes: list[str]) -> Iterator[str]:
    """A rule covers all below it, so a folder that holds the home is granted entry by entry."""
    holes = [hole for hole in holes if is_within(hole, folder)]
    if not holes:
        yield folder
    elif folder not in holes:
        with contextlib.suppress(OSError):
            for name in os.listdir(folder):
                yield from _around(os.path.join(folder, name), holes)


@functools.cache
def _queue_folder() -> int | None:
    """A descriptor of the file system of message queues. Root can get one that is not mounted."""
    if os.path.ismount(MESSAGE_QUEUES):
        return os.open(MESSAGE_QUEUES, os.O_PATH)
    with contextlib.suppress(OSError):
        context = kernel.syscall(_FSOPEN, b"mqueue", _CLOEXEC)
        try:
            kernel.syscall(_FSCONFIG, context, _FSCONFIG_CMD_CREATE, None, None, 0)
            return kernel.syscall(_FSMOUNT, context, _CLOEXEC, 0)
        finally:
            os.close(context)
    return None
