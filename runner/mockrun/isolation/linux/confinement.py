"""Confining one program on Linux, and proving it with canaries before the program starts."""

import errno
import os
import sys
from collections.abc import Callable

from mockrun.isolation.enforcement import Enforcement
from mockrun.isolation.linux import canaries, grants, kernel, landlock, seccomp
from mockrun.isolation.paths import is_within
from mockrun.isolation.policy import CANARY, SHARED_MEMORY, Policy
from mockrun.model.problem import Unsafe

assert sys.platform == "linux"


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
            self._ruleset = grants.ruleset(policy, enforcement.landlock, *watching)

    @property
    def is_traced(self) -> bool:
        return self.enforcement.watched and self._filter.traces

    def allow(self, descriptor: int) -> None:
        """Let the program open this device or pipe again."""
        if self._ruleset:
            self._ruleset.allow_open_file(descriptor, grants.USE_DEVICE)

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
