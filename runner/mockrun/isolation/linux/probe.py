"""What this kernel can enforce. Each mechanism is tried for real, in a child that is thrown away."""

import errno
import os
import re
import socket
import sys
from collections.abc import Callable

from mockrun.isolation.enforcement import Enforcement
from mockrun.isolation.linux import kernel, landlock, seccomp
from mockrun.isolation.linux.attempts import can_read_memory
from mockrun.isolation.linux.confinement import expect_denial, list_the_top_folder
from mockrun.model.problem import Unsafe

assert sys.platform == "linux"

_REASONS = {
    errno.ENOSYS: "the kernel lacks it, or a container's filter hides it",
    errno.EOPNOTSUPP: "it is switched off at boot",
    errno.EPERM: "a container's filter forbids it",
    errno.EBUSY: "another watcher already has this process, as in WSL2 or inside mockrun",
}


def probe() -> Enforcement:
    no_landlock = _why_not(_try_landlock)
    no_watcher = _why_not(_try_watcher, needs_memory=True)
    abi = 0 if no_landlock else landlock.version()
    if abi == 1 and not no_watcher:
        abi, no_landlock = 0, "its first version forbids moving files between folders"
    gaps = {"Landlock": no_landlock, "The seccomp watcher": no_watcher}
    return Enforcement(
        landlock=abi,
        watched=not no_watcher,
        gaps=tuple(
            f"{name} is not available: {reason}." for name, reason in gaps.items() if reason
        ),
    )


def shield_bystanders(abi: int) -> None:
    """From now on this process, and all that it starts, can signal only one another."""
    if abi < landlock.SIGNAL_SCOPE_VERSION:
        return
    # Every layer denies REFER unless it grants it, and renames would fail with EXDEV.
    ruleset = landlock.Ruleset(landlock.REFER, landlock.SCOPE_SIGNAL)
    try:
        ruleset.allow("/", landlock.REFER)
        kernel.prctl(kernel.PR_SET_NO_NEW_PRIVS, 1)
        ruleset.restrict_self()
    finally:
        ruleset.close()


def _try_landlock() -> None:
    landlock.Ruleset(landlock.rights_of(landlock.version())).restrict_self()
    expect_denial(list_the_top_folder)


def _try_watcher() -> None:
    if [int(part) for part in re.findall(r"\d+", os.uname().release)[:2]] < [5, 9]:
        raise OSError(0, "it needs Linux 5.9")
    if seccomp.install() <= 2:
        raise OSError(0, "the kernel gave no listener")


def _why_not(trial: Callable[[], None], needs_memory: bool = False) -> str:
    """Empty when the trial works."""
    ours, theirs = socket.socketpair()
    child = os.fork()
    if child == 0:
        try:
            ours.close()
            theirs.sendall(_outcome(trial).encode())
            theirs.recv(1)  # stay, to be looked at
        finally:
            os._exit(0)
    theirs.close()
    with ours:
        outcome = ours.recv(4096).decode() or "the trial was killed"
        if outcome == "works" and needs_memory and not can_read_memory(child):
            outcome = "this system forbids reading a child's memory (kernel.yama.ptrace_scope)"
    os.waitpid(child, 0)
    return "" if outcome == "works" else outcome


def _outcome(trial: Callable[[], None]) -> str:
    try:
        kernel.give_up_privileges()
        trial()
    except OSError as error:
        return _REASONS.get(error.errno or 0, str(error.strerror))
    except Unsafe:
        return "it did not deny a trial access"
    return "works"
