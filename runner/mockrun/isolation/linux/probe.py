"""What this kernel can enforce. Each mechanism is tried for real, in a child that then exits."""

import errno
import os
import re
import socket
import sys
from collections.abc import Callable

from mockrun.isolation.enforcement import Enforcement
from mockrun.isolation.linux import kernel, landlock, memory, seccomp, sockets
from mockrun.isolation.linux.canaries import expect_denial, list_the_top_folder
from mockrun.model.problem import Unsafe

assert sys.platform == "linux"

_REASONS = {
    errno.ENOSYS: "the kernel lacks it, or a container's filter hides it",
    errno.EOPNOTSUPP: "it is switched off at boot",
    errno.EPERM: "a container's filter forbids it",
    errno.EBUSY: "another watcher already has this process, as in WSL2 or inside mockrun",
}


def probe() -> Enforcement:
    with _Trial(_try_landlock) as landlock_trial, _Trial(_try_watcher) as watcher_trial:
        has_sock_diag = _sees_own_listeners()
        no_landlock = landlock_trial.why_not()
        no_watcher = watcher_trial.why_not()
        if not no_watcher and not memory.can_read(watcher_trial.child):
            no_watcher = "this system forbids reading a child's memory (kernel.yama.ptrace_scope)"
    abi = 0
    if not no_landlock:
        abi = landlock.version()
    if abi == 1 and not no_watcher:
        abi = 0
        no_landlock = "its first version forbids moving files between folders"
    is_watched = not no_watcher
    sees_listeners = is_watched and has_sock_diag
    gaps = []
    if no_landlock:
        gaps.append(f"Landlock is not available: {no_landlock}.")
    if no_watcher:
        gaps.append(f"The seccomp watcher is not available: {no_watcher}.")
    elif not sees_listeners:
        gaps.append("The kernel does not tell who listens on a port: it needs sock_diag.")
    return Enforcement(
        landlock=abi,
        watched=is_watched,
        gaps=tuple(gaps),
        sees_listeners=sees_listeners,
        loses_calls=is_watched and not seccomp.knows(seccomp.FLAG_RESTART_BEFORE_RECV),
    )


def _sees_own_listeners() -> bool:
    """The guard on servers takes silence for a free port, so prove that it sees a held one."""
    try:
        for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM):
            with socket.socket(socket.AF_INET, kind) as trial:
                trial.bind(("127.0.0.1", 0))
                if kind == socket.SOCK_STREAM:
                    trial.listen()
                protocol = sockets.protocol_of(f"/proc/self/fd/{trial.fileno()}")
                found = sockets.listeners(protocol, trial.getsockname()[1])
                if os.fstat(trial.fileno()).st_ino not in [each.inode for each in found]:
                    return False
    except OSError:
        return False
    return True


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


class _Trial:
    """It runs in a child, beside the caller. The child stays until the end, to be looked at."""

    def __init__(self, trial: Callable[[], None]) -> None:
        self._ours, theirs = socket.socketpair()
        self.child = os.fork()
        if self.child == 0:
            try:
                self._ours.close()
                theirs.sendall(_outcome(trial).encode())
                theirs.recv(1)
            finally:
                os._exit(0)
        theirs.close()

    def __enter__(self) -> "_Trial":
        return self

    def __exit__(self, *_: object) -> None:
        self._ours.close()
        os.waitpid(self.child, 0)

    def why_not(self) -> str:
        """Empty when the trial works."""
        outcome = self._ours.recv(4096).decode() or "the trial was killed"
        if outcome == "works":
            return ""
        return outcome


def _outcome(trial: Callable[[], None]) -> str:
    try:
        kernel.give_up_privileges()
        trial()
    except OSError as error:
        return _REASONS.get(error.errno or 0, str(error.strerror))
    except Unsafe:
        return "it did not deny a trial access"
    return "works"
