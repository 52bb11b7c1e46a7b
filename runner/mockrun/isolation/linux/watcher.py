"""Answers a confined program's file calls by the policy, and tells of the ones that it denies."""

import contextlib
import errno
import os
import sys
from collections.abc import Callable

from mockrun.isolation.linux import calls, kernel, seccomp
from mockrun.isolation.linux.attempts import attempts, open_flags
from mockrun.isolation.policy import Attempt, Denial, Policy, Ruling

assert sys.platform == "linux"

_CALLS = {call.number(kernel.MACHINE): call for call in calls.CALLS}
_MOST_FINDINGS_OF_A_KIND = 50


class Watcher:
    def __init__(
        self, descriptor: int, policy: Policy, tell: Callable[[Denial], None], has_landlock: bool
    ) -> None:
        self._listener = seccomp.Listener(descriptor)
        self._policy, self._tell, self._has_landlock = policy, tell, has_landlock
        self._told: dict[str, set[tuple[str, str]]] = {}

    def fileno(self) -> int:
        return self._listener.descriptor

    def close(self) -> None:
        os.close(self.fileno())

    def answer(self) -> None:
        if notification := self._listener.receive():
            with contextlib.suppress(FileNotFoundError):
                self._answer(notification)

    def _answer(self, notification: seccomp.Notification) -> None:
        thread = notification.thread
        call = _CALLS.get(notification.number)
        if call is None or notification.arch != seccomp.AUDIT_ARCHES[kernel.MACHINE]:
            foreign = Ruling(errno.ENOSYS, "violation", _link(thread, "exe"))
            return self._deny(
                notification, "make 32-bit system calls, which cannot be watched, in", foreign
            )
        try:
            attempted = list(attempts(call, thread, notification.arguments))
        except OSError as error:
            if error.errno in (errno.EACCES, errno.EPERM, errno.ENAMETOOLONG):
                return self._answer_blind(notification, call)
            return self._listener.fail(
                notification, errno.EBADF if error.errno == errno.ENOENT else errno.EFAULT
            )
        except OverflowError:
            return self._listener.fail(notification, errno.EFAULT)
        for attempt in attempted:
            if denial := self._policy.judge(attempt, _Actor(thread)):
                if not self._lend_temporary_file(notification, call, attempt):
                    self._deny(notification, attempt.action, denial)
                return None
        return self._listener.proceed(notification)

    def _answer_blind(self, notification: seccomp.Notification, call: calls.Call) -> None:
        """The program's file is unreadable, which closes its memory, or its folder is too deep to name."""
        if self._has_landlock and not call.paths[0].action.startswith("change"):
            self._report(
                notification.thread, "hide its paths", Ruling(0, "note", "from the watcher")
            )  # Landlock judges
            self._listener.proceed(notification)
        else:
            self._deny(
                notification,
                f"call {call.name} on",
                Ruling(errno.EACCES, "note", "a path that it hides"),
            )

    def _lend_temporary_file(
        self, notification: seccomp.Notification, call: calls.Call, attempt: Attempt
    ) -> bool:
        """C's tmpfile() ignores TMPDIR. Its file has no name, so one from the scratch root serves as well."""
        if call.special != "open" or attempt.path not in ("/tmp", "/var/tmp"):
            return False
        try:
            flags = open_flags(call, notification.thread, notification.arguments) & 0x7FFFFFFF
            if flags & os.O_TMPFILE != os.O_TMPFILE:
                return False
            descriptor = os.open(self._policy.temp, flags | os.O_NOFOLLOW, 0o600)
            try:
                self._listener.answer_with(notification, descriptor, flags)
            finally:
                os.close(descriptor)
        except OSError:
            return False
        return True

    def _deny(self, notification: seccomp.Notification, action: str, denial: Ruling) -> None:
        # Told first, so that the scenario knows before it sees anything that the program does next.
        self._report(notification.thread, action, denial)
        self._listener.fail(notification, denial.error)

    def _report(self, thread: int, action: str, denial: Ruling) -> None:
        told = self._told.setdefault(denial.outcome, set())
        if (
            denial.outcome != "silent"
            and (action, denial.path) not in told
            and len(told) < _MOST_FINDINGS_OF_A_KIND
        ):
            told.add((action, denial.path))
            self._tell(Denial(denial.outcome, action, denial.path, *_name_and_pid(thread)))


class _Actor:
    def __init__(self, thread: int) -> None:
        self._thread = thread

    def working_folder(self) -> str:
        return _link(self._thread, "cwd")

    def command_line(self) -> str:
        with contextlib.suppress(OSError), open(f"/proc/{self._thread}/cmdline", "rb") as words:
            return os.fsdecode(words.read(1 << 16))
        return ""


def _link(thread: int, name: str) -> str:
    try:
        return os.readlink(f"/proc/{thread}/{name}")
    except OSError:
        return ""


def _name_and_pid(thread: int) -> tuple[str, int]:
    try:
        with open(f"/proc/{thread}/status", "rb") as status:
            pid = next(int(line.split()[1]) for line in status if line.startswith(b"Tgid:"))
        with open(f"/proc/{pid}/comm", errors="replace") as name:
            return name.read().strip(), pid
    except (OSError, StopIteration):
        return "a process that has ended", thread
