"""Finding out whether a program's last watched call was interrupted.

Before Linux 7.4, a signal can end a call before the watcher has received it. Calls are numbered,
so the next one shows the gap. But a program that exits on the error makes no next call. The
witness makes it: an idle process under the same filter, which waits until the program is over.
"""

import os
import signal
import sys

from mockrun.isolation.linux import calls, kernel
from mockrun.isolation.policy import CANARY

assert sys.platform == "linux"

_CLONE_PARENT = 0x8000


def start(cue: int) -> int:
    """In the keeper's child, once it is filtered. The witness calls when the pipe `cue` ends.

    It is the keeper's child, in a session of its own, so the program never meets it.
    """
    pid = kernel.syscall(calls.CLONE.own_number(), _CLONE_PARENT | signal.SIGCHLD, 0, 0, 0, 0)
    if pid:
        return pid
    try:
        os.setsid()
        os.dup2(cue, 0)
        os.closerange(1, 1 << 20)
        os.read(0, 1)
        os.utime(CANARY)
    finally:
        os._exit(0)
