"""What this kernel can enforce. Each mechanism is tried for real, in a child that then exits."""

import contextlib
import errno
import os
import re
import socket
import sys
from collections.abc import Callable

from mockrun.isolation.enforcement import Enforcement
from mockrun.isolation.linux import kernel, landlock, memory, ptrace, seccomp, sockets
from mockrun.isolation.linux.calling_thread import status_of
from mockrun.isolation.linux.canaries import expect_denial, list_the_top_folder
from mockrun.isolation.policy import CANARY
from mockrun.model.problem import Unsafe

assert sys.platform == "linux"

_ANOTHER_WATCHER = "another watcher already has this process, such as a debugger or mockrun"
_REASONS = {
    errno.ENOSYS: "the kernel lacks it, or a container's filter hides it",
    errno.EOPNOTSUPP: "it is switched off at boot",
    errno.EPERM: "a container's filter forbids it",
    errno.EBUSY: "another listener already has this process, as with WSL's mirrored networking",
}
_TRACING_FORBIDDEN = "a container's filter or kernel.yama.ptrace_scope forbids it"
_TRIAL_ANSWER = errno.EDOM  # no call of the trial can give it by itself


def probe() -> Enforcement:
    with (
        _Trial(_try_landlock) as landlock_trial,
        _Trial(_try_listener) as listener_trial,
    ):
        has_sock_diag = _sees_own_listeners()
        no_tracer = _why_not_tracing()
        no_landlock = landlock_trial.why_not()
        no_listener = listener_trial.why_not()
        if not memory.can_read(listener_trial.child):
            no_memory = "this system forbids reading a child's memory (kernel.yama.ptrace_scope)"
            no_tracer = no_tracer or no_memory
            no_listener = no_listener or no_memory
    abi = 0 if no_landlock else landlock.version()
    if abi == 1:
        abi = 0
        no_landlock = "its first version forbids moving files between folders"

    def with_watcher(name: str, why_not: str) -> Enforcement:
        gaps = []
        if no_landlock:
            gaps.append(f"Landlock is not available: {no_landlock}.")
        if why_not:
            gaps.append(f"{name} is not available: {why_not}.")
        elif not has_sock_diag:
            gaps.append("The kernel does not tell who listens on a port: it needs sock_diag.")
        return Enforcement(
            landlock=abi,
            watched=not why_not,
            gaps=tuple(gaps),
            sees_listeners=not why_not and has_sock_diag,
        )

    light = with_watcher("The seccomp listener of the light watch", no_listener)
    return with_watcher("Tracing, which the full watch needs,", no_tracer)._replace(if_light=light)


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


def _require_a_recent_kernel() -> None:
    if [int(part) for part in re.findall(r"\d+", os.uname().release)[:2]] < [5, 9]:
        raise OSError(0, "it needs Linux 5.9")


def _try_listener() -> None:
    _require_a_recent_kernel()
    if seccomp.install(seccomp.Filter(traces=False)) <= 2:
        raise OSError(0, "the kernel gave no listener")


def _try_traced_calls() -> None:
    """A listener of some outer program would take these first, and the tracer would see nothing."""
    _require_a_recent_kernel()
    seccomp.install(seccomp.Filter(traces=True))
    with socket.socket(socket.AF_UNIX) as trial:
        for call in (os.utime, trial.connect):
            try:
                call(CANARY)
            except OSError as error:
                if error.errno == _TRIAL_ANSWER:
                    continue
            raise OSError(0, _ANOTHER_WATCHER)


def _why_not_tracing() -> str:
    """Empty when a child can be traced, and its calls answered."""
    with _Trial(_try_traced_calls, waits=True) as trial:
        try:
            if status_of(trial.child).tracer:
                return _ANOTHER_WATCHER  # to try would fail a scenario that this runs in
            ptrace.seize(trial.child)
        except OSError:
            return _TRACING_FORBIDDEN
        trial.begin()
        while os.WIFSTOPPED(status := os.waitpid(trial.child, 0)[1]):
            if status >> 16 == ptrace.EVENT_SECCOMP:
                ptrace.request_of(trial.child)
                ptrace.skip_call(trial.child, -_TRIAL_ANSWER)
            ptrace.resume(trial.child, 0 if status >> 16 else os.WSTOPSIG(status))
        return trial.why_not()


class _Trial:
    """It runs in a child, beside the caller. The child stays until the end, to be looked at.

    One that `waits` runs only after `begin`, and then exits.
    """

    def __init__(self, trial: Callable[[], None], waits: bool = False) -> None:
        self._ours, theirs = socket.socketpair()
        self.child = os.fork()
        if self.child == 0:
            try:
                self._ours.close()
                if not waits or theirs.recv(1):
                    os.write(theirs.fileno(), _outcome(trial).encode())  # send() may be watched
                if not waits:
                    theirs.recv(1)
            finally:
                os._exit(0)
        theirs.close()

    def __enter__(self) -> "_Trial":
        return self

    def __exit__(self, *_: object) -> None:
        self._ours.close()
        with contextlib.suppress(ChildProcessError):
            os.waitpid(self.child, 0)

    def begin(self) -> None:
        self._ours.send(b"\n")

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
