"""Which shared objects a scenario may use: names in /dev/shm, message queues and System V objects.

1. One that a program of the scenario creates is the scenario's, and is removed at its end.
2. One that `isolation.write` declares is free to use, and stays.
3. Using any other is refused.
4. A call that must fail anyway uses nothing: the object is absent, or was to be created anew.
"""

import contextlib
import errno
import os
import sys
from collections.abc import Callable

from mockrun.isolation.actions import Action
from mockrun.isolation.ledger import Ledger
from mockrun.isolation.linux import ipc
from mockrun.isolation.policy import MESSAGE_QUEUES, SHARED_MEMORY, Attempt, Policy, Ruling

assert sys.platform == "linux"

# Ledger entries. A name stays the scenario's after it deletes it, but is then no longer removed:
# by the end, someone else may have made an object of that name.
_FILE = "file"
_QUEUE = "queue"
_TO_REMOVE = "-to-remove"

_DELETING = (Action.DELETE, Action.MOVE)


class Objects:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._ledger = Ledger(policy.root)

    def judge_file(self, attempt: Attempt) -> Ruling | None:
        """For a path below /dev/shm. Its first name there decides whose it is."""
        name = attempt.path.removeprefix(SHARED_MEMORY + "/").partition("/")[0]
        top = f"{SHARED_MEMORY}/{name}"
        if self._policy.is_given(attempt.path) or self._policy.zone(attempt.path) != "write":
            if attempt.path != top and top in self._policy.writable:
                with contextlib.suppress(OSError):
                    os.mkdir(top)  # only now does it show that the declared name means a folder
            return None
        exists = os.path.lexists(attempt.path)
        if attempt.path == top:
            return self._judge_name(_FILE, name, attempt, exists)
        if self._ledger.has(_FILE, name) or not os.path.lexists(top):
            return None
        return self._judge_stranger(attempt, exists)

    def judge_queue(self, attempt: Attempt) -> Ruling | None:
        if self._policy.is_given(attempt.path):
            return None
        name = attempt.path.removeprefix(MESSAGE_QUEUES + "/")
        return self._judge_name(_QUEUE, name, attempt, ipc.queue_exists(name))

    def _judge_name(self, kind: str, name: str, attempt: Attempt, exists: bool) -> Ruling | None:
        creates = attempt.creation & os.O_CREAT
        if not self._ledger.has(kind, name) and (exists or not creates):
            return self._judge_stranger(attempt, exists)
        if creates:
            self._ledger.add(kind, name)
            self._ledger.add(kind + _TO_REMOVE, name)
        elif attempt.action in _DELETING and not os.path.isdir(attempt.path):
            self._ledger.discard(kind + _TO_REMOVE, name)
        return None

    def _judge_stranger(self, attempt: Attempt, exists: bool) -> Ruling | None:
        if exists and attempt.creation == os.O_CREAT | os.O_EXCL:
            return None
        if not exists and not attempt.creation & os.O_CREAT:
            return None
        return self._policy.refusal(errno.EACCES, attempt.path, "object")

    def create(self, family: ipc.Family, key: int, size: int, flags: int) -> int | None:
        """Create what a get call asks for, since only its maker learns the number.

        None if the call creates nothing.
        """
        if key != ipc.PRIVATE and not flags & ipc.CREATE:
            return None
        try:
            number = family.get(key, size, flags | ipc.EXCLUSIVE)
        except FileExistsError:
            if flags & ipc.EXCLUSIVE:
                raise
            return None
        self._ledger.add(family.prefix, number)
        return number

    def judge_number(self, family: ipc.Family, number: int) -> Ruling | None:
        if self._ledger.has(family.prefix, number) or not family.exists(number):
            return None
        return self._policy.refusal(errno.EACCES, f"{family.words} {number}", "object")


def remove_made(ledger: Ledger, remove_tree: Callable[[str], None]) -> None:
    for name in ledger.names(_FILE + _TO_REMOVE):
        path = f"{SHARED_MEMORY}/{name}"
        with contextlib.suppress(OSError):
            try:
                os.unlink(path)
            except IsADirectoryError:
                remove_tree(path)
    for name in ledger.names(_QUEUE + _TO_REMOVE):
        with contextlib.suppress(OSError):
            ipc.remove_queue(name)
    for family in ipc.FAMILIES.values():
        for number in ledger.names(family.prefix):
            with contextlib.suppress(OSError, ValueError):
                family.remove(int(number))
