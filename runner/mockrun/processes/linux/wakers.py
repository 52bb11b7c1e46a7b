"""Whether a sleeping process can be woken by anything but the other processes of its scenario.

Only what is known to be harmless passes, so a kind of call or file that is new here means "yes".
Timeouts of calls are the monitor's to find, and timers that send a signal are the tracer's.
See proc_pid_fd(5), proc_pid_maps(5) and pidfd_getfd(2).
"""

import os
import socket
import stat
import sys
import termios

from mockrun.isolation.linux import kernel
from mockrun.isolation.paths import is_within
from mockrun.processes import blocked_calls
from mockrun.processes.tree import children

assert sys.platform == "linux"

_PIDFD_GETFD = 438  # the same on x86-64 and aarch64
_TIMEVAL_SIZE = 16
# Only who holds one of these can make it ready. The watcher keeps others' terminals away.
_PRIVATE_FILES = (
    "pipe:",
    "/dev/pts/",
    "anon_inode:[eventfd]",
    "anon_inode:[eventpoll]",
    "anon_inode:[signalfd]",
)
_QUIET_DEVICES = ("/dev/tty", "/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
_TRANSFERS = {"read": (0,), "readv": (0,), "write": (0,), "writev": (0,), "splice": (0, 2)}
_KERNEL_FOLDERS = ("/proc/", "/sys/")  # a program can wait for a change of these files


def may_be_woken(pid: int, root: str, has_private_sockets: bool) -> bool:
    """`has_private_sockets`: it is mockrun's own server, whose address only the scenario knows."""
    try:
        if b" /[aio]" in _read(f"/proc/{pid}/maps"):  # the kernel may be at work: io_submit(2)
            return True
        for thread in os.listdir(f"/proc/{pid}/task"):
            folder = f"/proc/{pid}/task/{thread}"
            state = _read(f"{folder}/stat").rpartition(b") ")[2][:1]
            if state == b"Z":
                continue
            if state != b"S" or _awaits_anyone(pid, folder):
                return True
            for number in os.listdir(f"{folder}/fd"):
                name = os.readlink(f"{folder}/fd/{number}")
                if name.startswith("socket:"):
                    is_private = has_private_sockets or _is_plain_pair(pid, int(number))
                else:
                    is_private = _is_private_file(folder, number, name, root)
                if not is_private:
                    return True
    except OSError:
        return True
    return False


def times_reads(terminal: int) -> bool:
    """Whether a read of this terminal ends by itself: VTIME in termios(3)."""
    if not os.isatty(terminal):
        return False
    *_, local_modes, _, _, special = termios.tcgetattr(terminal)
    return not local_modes & termios.ICANON and special[termios.VTIME] != 0


def _awaits_anyone(pid: int, folder: str) -> bool:
    """Whether a stranger could end the thread's call without any of its files."""
    name, arguments = blocked_calls.named(_read(f"{folder}/syscall"))
    if name in _TRANSFERS:  # a file on another machine can be slow to answer
        files = (f"{folder}/fd/{arguments[each] & 0xFFFFFFFF}" for each in _TRANSFERS[name])
        return any(map(os.path.isfile, files))
    if name == "futex":
        return not arguments[1] & blocked_calls.FUTEX_PRIVATE and _is_shared(folder, arguments[0])
    if name in ("pause", "rt_sigsuspend", "rt_sigtimedwait"):
        # In another thread it is only a handler. A shell waits for its children in this way.
        return folder.endswith(f"/task/{pid}") and not children(pid)
    return name in ("flock", "")


def _is_shared(folder: str, address: int) -> bool:
    for line in _read(f"{folder}/maps").splitlines():
        span, permissions = line.split()[:2]
        start, end = (int(each, 16) for each in span.split(b"-"))
        if start <= address < end:
            return permissions.endswith(b"s")
    return True


def _is_private_file(folder: str, number: str, name: str, root: str) -> bool:
    if name.startswith(_PRIVATE_FILES) or name in _QUIET_DEVICES:
        return name != "/dev/pts/ptmx"
    mode = os.stat(f"{folder}/fd/{number}").st_mode
    if is_within(name, root):
        return stat.S_ISREG(mode) or stat.S_ISDIR(mode)
    if not stat.S_ISREG(mode) or name.startswith(_KERNEL_FOLDERS):
        return False
    # A message queue looks like a file, but has no path. A lease tells when others open a file.
    is_ordinary = name.startswith("/memfd:") or os.path.exists(name)
    return is_ordinary and b"LEASE" not in _read(f"{folder}/fdinfo/{number}")


def _is_plain_pair(pid: int, number: int) -> bool:
    """Whether it is from socketpair(2), as event loops use to wake themselves, with no timeout."""
    process = os.pidfd_open(pid)
    try:
        copy = kernel.syscall(_PIDFD_GETFD, process, number, 0)
    finally:
        os.close(process)
    with socket.socket(fileno=copy) as end:
        if end.family != socket.AF_UNIX or end.getsockname() or end.getpeername():
            return False
        timeouts = (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO)
        return not any(
            any(end.getsockopt(socket.SOL_SOCKET, each, _TIMEVAL_SIZE)) for each in timeouts
        )


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()
