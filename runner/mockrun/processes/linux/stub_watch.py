"""Stopping, in the keeper, a program that starts the real command in place of its stub.

1. A real command is an executable file outside the scratch root, started under a stub's name.
2. It may start if the scenario names its full path, or a step starts it directly.
3. All that it starts may then use commands of that name too, as git does with its own.
"""

import os
import sys
from collections.abc import Callable

from mockrun.isolation.linux import attempts, calls
from mockrun.isolation.linux.calling_thread import CallingThread
from mockrun.isolation.linux.seccomp import CallRequest
from mockrun.isolation.paths import is_within
from mockrun.processes.executables import SHELL
from mockrun.processes.messages import Launch, WentRoundStub

assert sys.platform == "linux"

_EXECS = {call.own_number(): call for call in calls.CALLS if call.name in ("execve", "execveat")}
_RUN_THE_STUBS = (SHELL[0], sys.executable)


class StubWatch:
    def __init__(self, launch: Launch, tell: Callable[[WentRoundStub], None]) -> None:
        self._launch = launch
        self._tell = tell
        self._is_first_exec = True
        self._passed: dict[int, frozenset[str]] = {}  # the stubs that each thread may go round
        self._refused: set[tuple[int, str]] = set()  # a PID and a stub

    def note_birth(self, parent: int, child: int) -> None:
        if parent in self._passed:
            self._passed[child] = self._passed[parent]
        else:
            self._passed.pop(child, None)  # its number may have been another's

    def refuses(self, request: CallRequest) -> bool:
        call = _EXECS.get(request.number)
        if call is None or request.arch != calls.ARCH:
            return False
        is_the_steps_own = self._is_first_exec
        self._is_first_exec = False
        try:
            attempt = attempts.of_argument(call.paths[0], request.thread, request.arguments)
        except (OSError, OverflowError):
            return False  # the watcher answers a call that cannot be read
        if attempt is None or attempt.named in _RUN_THE_STUBS:
            return False
        stub = os.path.basename(attempt.named)
        if stub not in self._launch.stubs or not self._is_real(attempt.path):
            return False
        name, pid = CallingThread(request.thread).name_and_pid()
        passed = self._passed.get(request.thread, frozenset())
        if is_the_steps_own or stub in passed or attempt.path in self._launch.real_commands:
            self._passed[pid] = passed | {stub}
            return False
        if (pid, stub) not in self._refused:  # it goes on to try each folder of its PATH
            self._refused.add((pid, stub))
            self._tell(WentRoundStub(name, stub, attempt.named))
        return True

    def _is_real(self, path: str) -> bool:
        is_program = os.path.isfile(path) and os.access(path, os.X_OK)
        return is_program and not is_within(path, self._launch.policy.root)
