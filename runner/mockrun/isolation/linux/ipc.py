"""System V objects and POSIX message queues. See sysvipc(7) and mq_overview(7)."""

import ctypes
import errno
import os
import sys
from typing import NamedTuple

from mockrun.isolation.linux import calls, kernel

assert sys.platform == "linux"

PRIVATE = 0
CREATE = 0o1000
EXCLUSIVE = 0o2000
_REMOVE = 0
_STAT = 2
_INFO = 3
_VERSION_FLAG = 0x100  # IPC_64, which some C libraries add to a command

_status = ctypes.create_string_buffer(512)


class Family(NamedTuple):
    """One kind of System V object."""

    prefix: str  # of its calls
    words: str  # in a report
    listing_commands: tuple[int, ...]  # they take an index, as ipcs(1) uses them

    def get(self, key: int, size: int, flags: int) -> int:
        if self.prefix == "msg":
            return _call("msgget", key, flags)
        return _call(self.prefix + "get", key, size, flags)

    def find(self, key: int) -> int:
        return self.get(key, 0, 0)

    def exists(self, number: int) -> bool:
        try:
            self._control(number, _STAT)
        except OSError as error:
            return error.errno == errno.EACCES
        return True

    def remove(self, number: int) -> None:
        self._control(number, _REMOVE)

    def only_looks(self, command: int) -> bool:
        return command & ~_VERSION_FLAG in (_STAT, _INFO, *self.listing_commands)

    def _control(self, number: int, command: int) -> None:
        if self.prefix == "sem":
            _call("semctl", number, 0, command, _status)
        else:
            _call(self.prefix + "ctl", number, command, _status)


FAMILIES = {
    "shm": Family("shm", "System V shared memory", (13, 14, 15)),
    "sem": Family("sem", "System V semaphore set", (18, 19, 20)),
    "msg": Family("msg", "System V message queue", (11, 12, 13)),
}


def queue_exists(name: str) -> bool:
    try:
        os.close(_call("mq_open", os.fsencode(name), os.O_RDONLY))
    except OSError as error:
        return error.errno == errno.EACCES
    return True


def remove_queue(name: str) -> None:
    _call("mq_unlink", os.fsencode(name))


def _call(name: str, *arguments: object) -> int:
    call = next(call for call in calls.CALLS if call.name == name)
    return kernel.syscall(call.own_number(), *arguments)
