"""Confining one program on Linux, and proving it with canaries before the program starts."""

import contextlib
import errno
import functools
import os
import sys
from collections.abc import Callable, Iterable, Iterator

from mockrun.isolation.enforcement import Confinement, Enforcement
from mockrun.isolation.linux import kernel, landlock, seccomp
from mockrun.isolation.linux.canaries import expect_denial, list_the_top_folder, make_and_remove
from mockrun.isolation.linux.watcher import Watcher
from mockrun.isolation.paths import is_within, parents
from mockrun.isolation.policy import (
    CANARY,
    DEVICES,
    NAME_SERVICES,
    SHARED_MEMORY,
    SYSTEM_FOLDERS,
    Denial,
    Policy,
)
from mockrun.model.problem import Unsafe

assert sys.platform == "linux"

_READ = landlock.EXECUTE | landlock.READ_FILE | landlock.READ_DIR
_WRITE = ~(landlock.MAKE_CHAR | landlock.MAKE_BLOCK)
_USE_DEVICE = landlock.READ_FILE | landlock.READ_DIR | landlock.WRITE_FILE | landlock.TRUNCATE


class LinuxConfinement(Confinement):
    is_of_a_thread = True

    def __init__(self, policy: Policy, enforcement: Enforcement) -> None:
        self._policy = policy
        self._enforcement = enforcement
        self._ruleset: landlock.Ruleset | None = None
        if enforcement.landlock:
            self._ruleset = _ruleset(policy, enforcement.landlock)

    def enter(self, hand_over: Callable[[int], None]) -> None:
        try:
            kernel.give_up_privileges()
            if self._ruleset:
                self._ruleset.restrict_self()
                expect_denial(list_the_top_folder)
                beside_root = self._policy.root + "-canary"
                if self._policy.zone(beside_root) != "write":
                    expect_denial(lambda: make_and_remove(beside_root))
            if self._enforcement.watched:
                hand_over(seccomp.install(is_light=self._policy.rules.watch == "light"))
                # Landlock does not see this call, so only the watcher can deny it.
                expect_denial(lambda: os.utime(CANARY))
        except OSError as error:
            if error.errno in (errno.EAGAIN, errno.ENOMEM):
                raise  # a shortage, which says nothing about isolation
            raise Unsafe(
                f"The program could not be confined ({error.strerror}), so it was not started."
            ) from error

    def make_last_call(self) -> None:
        with contextlib.suppress(OSError):
            os.utime(CANARY)

    def watch(self, listener: int, tell: Callable[[Denial], None]) -> Watcher:
        return Watcher(listener, self._policy, self._enforcement, tell)

    def close(self) -> None:
        if self._ruleset:
            self._ruleset.close()


def _ruleset(policy: Policy, abi: int) -> landlock.Ruleset:
    ruleset = landlock.Ruleset(landlock.rights_of(abi))
    above_a_home = {folder for home in policy.real_home for folder in parents(home)}
    for rights, paths in (
        (_READ, (*_present(SYSTEM_FOLDERS), *policy.readable)),
        (_USE_DEVICE, DEVICES),
        (landlock.RESOLVE_UNIX, _present(NAME_SERVICES)),
        (_WRITE, (SHARED_MEMORY, *policy.writable)),
    ):
        for path in paths:
            parts: Iterable[str] = [path]
            if path in above_a_home:
                parts = _around(path, [home for home in policy.real_home if home != path])
            for part in parts:
                ruleset.allow(part, rights)
    return ruleset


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
