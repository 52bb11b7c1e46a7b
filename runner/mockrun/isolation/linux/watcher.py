"""Judges a confined program's calls by the policy, and tells of the ones that it denies.

The tracer and the listener both bring their calls here, and carry out the answer.
"""

import errno
import os
import sys
from collections.abc import Callable

from mockrun.isolation import given
from mockrun.isolation.actions import Action
from mockrun.isolation.enforcement import Enforcement
from mockrun.isolation.ledger import Ledger
from mockrun.isolation.linux import (
    attempts,
    calls,
    ipc,
    seccomp,
    signals,
    sockets,
    stand_ins,
    terminals,
)
from mockrun.isolation.linux.calling_thread import CallingThread
from mockrun.isolation.linux.calls import Call
from mockrun.isolation.linux.objects import Objects
from mockrun.isolation.linux.seccomp import CallRequest
from mockrun.isolation.linux.servers import ServerGuard
from mockrun.isolation.linux.shortcut import Shortcut
from mockrun.isolation.linux.stand_ins import StandIn
from mockrun.isolation.policy import SHARED_MEMORY, Attempt, Denial, Policy, Ruling

assert sys.platform == "linux"

_MOST_TOLD_OF_A_KIND = 50
_MOST_UNREADABLE_TOLD = 1000  # one that the scenario names fails it, and must not be crowded out
_IN_SHARED_MEMORY = SHARED_MEMORY + "/"
_HIDDEN = (errno.EACCES, errno.EPERM, errno.ENAMETOOLONG)

# None lets the call go ahead. A number is its result, and for an error the negative errno.
Answer = int | StandIn | None


class Watcher:
    def __init__(
        self, policy: Policy, enforcement: Enforcement, tell: Callable[[Denial], None]
    ) -> None:
        self._policy = policy
        self._enforcement = enforcement
        self._tell = tell
        self._told: dict[tuple[str, str], set[tuple[str, str]]] = {}
        self._worker = os.getppid()
        self._servers = ServerGuard(policy, self._worker, enforcement.sees_listeners)
        self._objects = Objects(policy)
        self._ledger = Ledger(policy.root)
        self._shortcut = Shortcut(policy)
        self._judges: dict[calls.Group, Callable[[CallRequest, Call], Answer]] = {
            "open": self._judge_open,
            "file": self._judge_file_call,
            "socket": self._judge_socket_call,
            "queue": self._judge_queue_call,
            "ipc": self._judge_ipc_call,
            "signal": self._judge_signal,
            "ioctl": self._judge_ioctl,
        }

    def judge(self, request: CallRequest) -> Answer:
        thread, number, arch, arguments = request
        if arch != calls.ARCH or number >= seccomp.X32_CALLS:
            ruling = Ruling(errno.ENOSYS, "violation", CallingThread(thread).executable())
            return self._apply(thread, Action.CALL_32_BIT, ruling)
        call = calls.BY_NUMBER.get(number)
        if call is None:  # a filter of the program's own has asked for a tracer
            return -errno.ENOSYS
        try:
            if self._shortcut.allows(call, thread, arguments):
                return None
            return self._judges[call.group](request, call)
        except OSError as error:
            return self._judge_unread(thread, call, error.errno)
        except OverflowError:
            return -errno.EFAULT

    def _judge_unread(self, thread: int, call: Call, error: int | None) -> Answer:
        """What the call names could not be read."""
        if error == errno.ENOENT:
            return -errno.EBADF
        if error not in _HIDDEN:
            return -errno.EFAULT
        # The program's file is unreadable, which closes its memory, or its folder is too deep.
        is_left_to_landlock = self._enforcement.landlock and call.is_judged_by_landlock
        ruling = Ruling(0 if is_left_to_landlock else errno.EACCES, "note", "from the watcher")
        return self._apply(thread, Action.HIDE_PATHS, ruling)

    def _judge_open(self, request: CallRequest, call: Call) -> Answer:
        thread = request.thread
        flags = attempts.open_flags(call, thread, request.arguments)
        attempt = attempts.of_open(call, thread, request.arguments, flags)
        # openat2 can be told to stay below a folder, where the stand-in does not lie.
        if attempt and attempt.path in stand_ins.PATHS and call.name != "openat2":
            stand_in = stand_ins.for_open(attempt, flags, thread, self._policy)
            if stand_in:
                return stand_in
        return self._judge_attempt(thread, attempt)

    def _judge_file_call(self, request: CallRequest, call: Call) -> Answer:
        for argument in call.paths:
            attempt = attempts.of_argument(argument, request.thread, request.arguments)
            answer = self._judge_attempt(request.thread, attempt)
            if answer is not None:
                return answer
        return None

    def _judge_attempt(self, thread: int, attempt: Attempt | None) -> Answer:
        if attempt is None:
            return None
        if terminals.PATH.fullmatch(attempt.path):
            ruling = terminals.judge(self._policy, self._worker, attempt.path, thread)
        elif not self._policy.allows(attempt):
            ruling = self._policy.judge(attempt, CallingThread(thread))
        elif attempt.action is Action.MKDIR and given.is_first_mkdir(attempt.path, self._ledger):
            return 0
        elif attempt.path.startswith(_IN_SHARED_MEMORY):
            ruling = self._objects.judge_file(attempt)
        else:
            return None
        return self._apply(thread, attempt.action, ruling)

    def _judge_socket_call(self, request: CallRequest, call: Call) -> Answer:
        thread, _, _, arguments = request
        ruling = self._servers.judge_call(call.name, thread, arguments)
        if ruling or not call.paths:
            return self._apply(
                thread, call.paths[0].action if call.paths else Action.LISTEN, ruling
            )
        messages = sockets.messages(call.name, thread, arguments, with_data=False)
        for address in dict.fromkeys(message.address for message in messages):
            if isinstance(address, str):
                attempt = attempts.of_path(address, call.paths[0], thread, arguments)
                answer = self._judge_attempt(thread, attempt)
                if answer is not None:
                    return answer
        return None

    def _judge_queue_call(self, request: CallRequest, call: Call) -> Answer:
        if CallingThread(request.thread).has_own_namespace("ipc"):
            return None
        attempt = attempts.of_queue(call, request.thread, request.arguments)
        return self._apply(request.thread, attempt.action, self._objects.judge_queue(attempt))

    def _judge_ipc_call(self, request: CallRequest, call: Call) -> Answer:
        thread, _, _, arguments = request
        if CallingThread(thread).has_own_namespace("ipc"):
            return None
        family = ipc.FAMILIES[call.name[:3]]
        first = attempts.signed(arguments[0])
        flags_or_command = attempts.signed(arguments[call.extra])
        if call.name.endswith("ctl") and family.only_looks(flags_or_command):
            return None
        if not call.name.endswith("get"):
            return self._apply(thread, Action.USE, self._objects.judge_number(family, first))
        try:
            made = self._objects.create(family, first, arguments[1], flags_or_command)
            if made is not None:
                return made
            ruling = self._objects.judge_number(family, family.find(first))
        except OSError as error:  # the program's own call would have failed in the same way
            return -(error.errno or errno.EINVAL)
        return self._apply(thread, Action.USE, ruling)

    def _judge_signal(self, request: CallRequest, call: Call) -> Answer:
        ruling = signals.judge(self._policy, self._worker, call, request.thread, request.arguments)
        return self._apply(request.thread, Action.SIGNAL, ruling)

    def _judge_ioctl(self, request: CallRequest, call: Call) -> Answer:
        descriptor, command, flags = map(attempts.signed, request.arguments[:3])
        if command in calls.SET_SIGNAL_OWNER:
            return self._judge_signal(request, call)
        if command != calls.TIOCGPTPEER:
            return self._judge_file_call(request, call)
        # The other side of a terminal that the program has made. Landlock has no rule for it.
        path = terminals.of_master(request.thread, descriptor)
        return StandIn(path, flags) if path else None

    def _apply(self, thread: int, action: Action, ruling: Ruling | None) -> int | None:
        if ruling is None:
            return None
        # Told first, so that the scenario knows before it sees anything that the program does next.
        told = self._told.setdefault((ruling.outcome, ruling.foreign), set())
        most = _MOST_UNREADABLE_TOLD if ruling.outcome == "unreadable" else _MOST_TOLD_OF_A_KIND
        is_new = (action, ruling.path) not in told and len(told) < most
        if is_new and ruling.outcome != "silent":
            told.add((action, ruling.path))
            self._tell(ruling.denial(action, *CallingThread(thread).name_and_pid()))
        return -ruling.error if ruling.error else ruling.result
