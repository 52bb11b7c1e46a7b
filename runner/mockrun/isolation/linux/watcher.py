"""Answers a confined program's calls by the policy, and tells of the ones that it denies."""

import errno
import os
import select
import sys
import time
from collections.abc import Callable

from mockrun.isolation import given
from mockrun.isolation.enforcement import Enforcement
from mockrun.isolation.ledger import Ledger
from mockrun.isolation.linux import (
    attempts,
    calls,
    ipc,
    kernel,
    memory,
    seccomp,
    sockets,
    stand_ins,
)
from mockrun.isolation.linux.calling_thread import CallingThread
from mockrun.isolation.linux.calls import Call
from mockrun.isolation.linux.objects import Objects
from mockrun.isolation.linux.seccomp import Notification
from mockrun.isolation.linux.servers import Servers
from mockrun.isolation.linux.shortcut import Shortcut
from mockrun.isolation.policy import MESSAGE_QUEUES, SHARED_MEMORY, Attempt, Denial, Policy, Ruling

assert sys.platform == "linux"

_CALLS = {call.number(kernel.MACHINE): call for call in calls.CALLS}
_ARCH = seccomp.AUDIT_ARCHES.get(kernel.MACHINE)
_MOST_TOLD_OF_AN_OUTCOME = 50
_IN_SHARED_MEMORY = SHARED_MEMORY + "/"
_HIDDEN = (errno.EACCES, errno.EPERM, errno.ENAMETOOLONG)


class Watcher:
    """Each `_judge` method returns True once it has answered the call. Otherwise it goes ahead."""

    def __init__(
        self,
        descriptor: int,
        policy: Policy,
        enforcement: Enforcement,
        tell: Callable[[Denial], None],
    ) -> None:
        self._listener = seccomp.Listener(descriptor)
        self._policy = policy
        self._enforcement = enforcement
        self._tell = tell
        self._told: dict[str, set[tuple[str, str]]] = {}
        self._servers = Servers(policy, os.getppid(), enforcement.sees_listeners)
        self._objects = Objects(policy)
        self._ledger = Ledger(policy.root)
        self._shortcut = Shortcut(policy)
        self._judges = {
            "open": self._judge_open,
            "file": self._judge_file_call,
            "socket": self._judge_socket_call,
            "queue": self._judge_queue_call,
            "ipc": self._judge_ipc_call,
        }
        self._last_id: int | None = None
        self._has_lost_a_call = False

    def fileno(self) -> int:
        return self._listener.descriptor

    def close(self) -> None:
        os.close(self.fileno())

    def answer_until(self, thread: int, patience: float) -> None:
        poller = select.poll()
        poller.register(self.fileno(), select.POLLIN)
        deadline = time.monotonic() + patience
        while (left := deadline - time.monotonic()) > 0:
            has_call = poller.poll(left * 1000) == [(self.fileno(), select.POLLIN)]
            if not has_call or self.answer() == thread:
                return

    def answer(self) -> int | None:
        """Answer one call, and give the thread that made it."""
        notification = self._listener.receive()
        if notification is None:
            return None
        self._notice_a_gap(notification.id)
        call = _CALLS.get(notification.number)
        if call is None or notification.arch != _ARCH:
            program = CallingThread(notification.thread).executable()
            action = "make 32-bit system calls, which cannot be watched, in"
            self._apply(notification, action, Ruling(errno.ENOSYS, "violation", program))
            return notification.thread
        try:
            is_plain = self._shortcut.allows(call, notification.thread, notification.arguments)
            if is_plain or not self._judges[call.group](notification, call):
                self._listener.proceed(notification)
        except OSError as error:
            self._answer_unread(notification, call, error.errno)
        except OverflowError:
            self._listener.fail(notification, errno.EFAULT)
        return notification.thread

    def _notice_a_gap(self, number: int) -> None:
        """Calls are numbered in turn. One that is missing was interrupted before it got here."""
        is_next = self._last_id is None or number == (self._last_id + 1) % 2**64
        self._last_id = number
        if not is_next and not self._has_lost_a_call and self._enforcement.loses_calls:
            self._has_lost_a_call = True
            self._tell(Denial("interrupted", "", "", "", 0))

    def _answer_unread(self, notification: Notification, call: Call, error: int | None) -> None:
        """What the call names could not be read."""
        if error == errno.ENOENT:
            self._listener.fail(notification, errno.EBADF)
        elif error not in _HIDDEN:
            self._listener.fail(notification, errno.EFAULT)
        # The program's file is unreadable, which closes its memory, or its folder is too deep.
        elif self._enforcement.landlock and not call.changes_metadata:
            self._apply(notification, "hide its paths", Ruling(0, "note", "from the watcher"))
            self._listener.proceed(notification)  # Landlock still judges its files
        else:
            ruling = Ruling(errno.EACCES, "note", "a path that it hides")
            self._apply(notification, f"call {call.name} on", ruling)

    def _judge_open(self, notification: Notification, call: Call) -> bool:
        thread = notification.thread
        flags = attempts.open_flags(call, thread, notification.arguments)
        attempt = attempts.of_open(call, thread, notification.arguments, flags)
        if attempt and attempt.path in stand_ins.PATHS:
            descriptor = stand_ins.open_stand_in(attempt, flags, thread, self._policy)
            if descriptor is not None:
                self._listener.answer_with_file(notification, descriptor, flags)
                return True
        return self._judge_attempt(notification, attempt)

    def _judge_file_call(self, notification: Notification, call: Call) -> bool:
        for argument in call.paths:
            attempt = attempts.of_argument(argument, notification.thread, notification.arguments)
            if self._judge_attempt(notification, attempt):
                return True
        return False

    def _judge_attempt(self, notification: Notification, attempt: Attempt | None) -> bool:
        if attempt is None:
            return False
        is_mkdir = attempt.action == "create the folder"
        if not self._policy.allows(attempt):
            ruling = self._policy.judge(attempt, CallingThread(notification.thread))
        elif is_mkdir and given.is_first_mkdir(attempt.path, self._ledger):
            self._listener.answer_with_number(notification, 0)
            return True
        elif attempt.path.startswith(_IN_SHARED_MEMORY):
            ruling = self._objects.judge_file(attempt)
        else:
            return False
        return self._apply(notification, attempt.action, ruling)

    def _judge_socket_call(self, notification: Notification, call: Call) -> bool:
        if call.name == "listen":  # it takes a port by itself, if nothing was bound
            self._servers.claim(_socket_of(notification))
            return False
        thread = notification.thread
        (argument,) = call.paths
        for packed in attempts.socket_addresses(call, thread, notification.arguments):
            address = sockets.parse_address(packed)
            if isinstance(address, str):
                attempt = attempts.of_path(address, argument, thread, notification.arguments)
                if self._judge_attempt(notification, attempt):
                    return True
            elif address and self._judge_address(notification, call, address):
                return True
        return False

    def _judge_address(
        self, notification: Notification, call: Call, address: sockets.Address
    ) -> bool:
        if CallingThread(notification.thread).has_own_namespace("net"):
            return False
        protocol = sockets.protocol_of(_socket_of(notification))
        if call.name == "bind" or protocol != "TCP":  # a sender of datagrams can be answered
            self._servers.claim(_socket_of(notification))
        if call.name == "bind":
            ruling = self._servers.judge_bind(protocol, address)
            return self._apply(notification, "listen on", ruling)
        ruling = self._servers.judge_contact(protocol, address)
        return self._apply(notification, call.paths[0].action, ruling)

    def _judge_queue_call(self, notification: Notification, call: Call) -> bool:
        if CallingThread(notification.thread).has_own_namespace("ipc"):
            return False
        attempt = attempts.of_queue(call, notification.thread, notification.arguments)
        ruling = self._objects.judge_queue(attempt)
        if ruling or call.name == "mq_unlink":
            return self._apply(notification, attempt.action, ruling)
        # Landlock has no rule for a queue, and would deny the program its own.
        _, flags, mode, address, *_ = notification.arguments
        attributes = None
        if address and flags & os.O_CREAT:
            attributes = memory.read(notification.thread, address, ipc.QUEUE_ATTRIBUTES_SIZE)
        name = attempt.path.removeprefix(MESSAGE_QUEUES + "/")
        try:
            descriptor = ipc.open_queue(name, attempts.signed(flags), mode & 0o777, attributes)
        except OSError as error:
            self._listener.fail(notification, error.errno or errno.EINVAL)
        else:
            self._listener.answer_with_file(notification, descriptor, os.O_CLOEXEC)
        return True

    def _judge_ipc_call(self, notification: Notification, call: Call) -> bool:
        if CallingThread(notification.thread).has_own_namespace("ipc"):
            return False
        family = ipc.FAMILIES[call.name[:3]]
        first = attempts.signed(notification.arguments[0])
        flags_or_command = attempts.signed(notification.arguments[call.extra])
        if call.name.endswith("ctl") and family.only_looks(flags_or_command):
            return False
        if not call.name.endswith("get"):
            return self._apply(notification, "use", self._objects.judge_number(family, first))
        try:
            made = self._objects.create(family, first, notification.arguments[1], flags_or_command)
            if made is None:
                ruling = self._objects.judge_number(family, family.find(first))
                return self._apply(notification, "use", ruling)
            self._listener.answer_with_number(notification, made)
        except OSError as error:  # the program's own call would have failed in the same way
            self._listener.fail(notification, error.errno or errno.EINVAL)
        return True

    def _apply(self, notification: Notification, action: str, ruling: Ruling | None) -> bool:
        if ruling is None:
            return False
        # Told first, so that the scenario knows before it sees anything that the program does next.
        self._report(notification.thread, action, ruling)
        if ruling.error:
            self._listener.fail(notification, ruling.error)
        return bool(ruling.error)

    def _report(self, thread: int, action: str, ruling: Ruling) -> None:
        told = self._told.setdefault(ruling.outcome, set())
        is_new = (action, ruling.path) not in told and len(told) < _MOST_TOLD_OF_AN_OUTCOME
        if is_new and ruling.outcome != "silent":
            told.add((action, ruling.path))
            name, pid = CallingThread(thread).name_and_pid()
            self._tell(Denial(ruling.outcome, action, ruling.path, name, pid, ruling.foreign))


def _socket_of(notification: Notification) -> str:
    """The link in /proc to the socket that is the call's first argument."""
    return f"/proc/{notification.thread}/fd/{attempts.signed(notification.arguments[0])}"
