"""What a program does on Linux, read from /proc. See proc_pid_stat(5).

1. A look walks every thread below the keeper. One that can run, or waits for a disk, is busy.
2. The keeper counts too: it runs while it answers a call, and while it reaps. A traced thread
   whose stop its tracer has yet to hear of is busy.
3. A thread can wake another that the walk has already passed. So all are read a second time, and
   the look holds only if none has run in between. Then there was an instant when all were asleep.
4. Where the kernel hides a thread's call, as for a setuid program, the fallback answers instead.
"""

import fcntl
import functools
import math
import os
import sys
import time

from mockrun.processes import blocked_calls
from mockrun.processes.activity import Activity, Look, Monitor

assert sys.platform == "linux"

_TIOCGPTN = 0x80045430  # ioctl_tty(2): the number of a pseudo-terminal
_MOST_KEPT_OPEN = 48
_LONGEST_FILE = 1 << 16
_ASLEEP = b"S"
_RUNNING = b"R"
_TRACED = b"t"
_EXIT_CODE = (
    49  # among the fields after the name; it holds the cause of a stop until a wait takes it
)
_BUSY_STATES = b"RD"
_STOPPED_STATES = b"Tt"
_DEAD_STATES = b"ZX"
_BUSY = Look(Activity.BUSY)
_LISTENING = Look(Activity.LISTENING, timer_at=math.inf)

# Opening a file in /proc costs more than reading it. All monitors share one allowance.
_kept_open: dict[str, int] = {}


@functools.cache
def is_available() -> bool:
    """A kernel can be built without these files, or leave the scheduler's counts at zero."""
    try:
        for name in ("syscall", "children"):
            os.stat(f"/proc/thread-self/{name}")
        with open("/proc/thread-self/schedstat", "rb") as counts:
            return blocked_calls.IS_KNOWN_MACHINE and counts.read().split()[2] != b"0"
    except OSError:
        return False


def _read(path: str) -> bytes:
    descriptor = _kept_open.get(path)
    if descriptor is None:
        if len(_kept_open) >= _MOST_KEPT_OPEN:
            os.close(_kept_open.popitem()[1])
        descriptor = os.open(path, os.O_RDONLY)
        _kept_open[path] = descriptor
    try:
        return os.pread(descriptor, _LONGEST_FILE, 0)
    except OSError:
        os.close(_kept_open.pop(path))  # a later thread may get the same number
        raise


def _close_kept() -> None:
    while _kept_open:
        os.close(_kept_open.popitem()[1])


def _is_socket(name: str) -> bool:
    return name.startswith("socket:")


class _Thread:
    def __init__(self, folder: str, born_after: float) -> None:
        self.folder = folder
        self.state = b""
        self.delay = 0.0  # seconds spent waiting for a processor
        self._stat = b""
        self._counts = b""
        self._read_at = born_after
        self._ran_after = born_after
        self._wait: blocked_calls.Wait | None = None

    def refresh(self) -> bool:
        """Whether it has run since the last time, or can run now."""
        now = time.monotonic()
        stat = _read(self.folder + "/stat")
        counts = _read(self.folder + "/schedstat")
        self._stat = stat[stat.rindex(b")") + 2 :]  # the name before it can hold anything
        state = self._stat[:1]
        if state == _TRACED and self._stat.split()[_EXIT_CODE] != b"0":
            state = _RUNNING
        has_run = counts != self._counts or state != self.state or state in _BUSY_STATES
        if has_run:
            self.state = state
            self.delay = int(counts.split()[1]) / 1e9
            self._counts = counts
            self._ran_after = self._read_at
            self._wait = None
        self._read_at = now
        return has_run

    def has_siblings(self) -> bool:
        return self._stat.split(None, 18)[17] != b"1"

    def controlling_terminal(self) -> str:
        device = int(self._stat.split(None, 5)[4])
        return f"/dev/pts/{os.minor(device)}" if device else ""

    def children(self) -> list[int]:
        return [int(pid) for pid in _read(self.folder + "/children").split()]

    def wait(self) -> blocked_calls.Wait | None:
        """None if it has just woken."""
        if self._wait is None:
            line = _read(self.folder + "/syscall")
            if not line.startswith(b"running"):
                self._wait = blocked_calls.decode(self.folder, line, self._ran_after)
        return self._wait


class ProcMonitor:
    def __init__(self, keeper: int, master: int | None, began: float, fallback: Monitor) -> None:
        """`master` is our side of its terminal or its input pipe. It started after `began`."""
        self.wakeups = 0
        self.starved = 0.0
        self._keeper = keeper
        self._fallback = fallback
        self._terminal = None
        if master is not None and not os.isatty(master):
            self._terminal = os.readlink(f"/proc/self/fd/{master}")
        elif master is not None:
            number = int.from_bytes(fcntl.ioctl(master, _TIOCGPTN, bytes(4)), sys.byteorder)
            self._terminal = f"/dev/pts/{number}"
        self._threads: dict[int, _Thread] = {}
        self._keepers_own: list[_Thread] = []
        self._walked_at = began
        self._lone: int | None = None  # the only thread below the keeper, at the last walk

    def look(self) -> Look:
        try:
            return self._look()
        except (FileNotFoundError, ProcessLookupError):
            # A thread has just ended. The next walk finds out which.
            self.wakeups += 1
            self._lone = None
            return _BUSY
        except (OSError, OverflowError):
            _close_kept()  # the cause may be a shortage of descriptors
            return self._fallback.look()

    def close(self) -> None:
        _close_kept()

    def _look(self) -> Look:
        wakeups = self.wakeups
        if self._is_lone_reader():
            return _LISTENING
        threads = self._walk()
        if threads is None:
            return _BUSY
        look = self._judge(threads[len(self._keepers_own) :])
        if self.wakeups != wakeups and any(self._refresh(thread) for thread in threads):
            return _BUSY
        return look

    def _is_lone_reader(self) -> bool:
        """A short cut for the commonest case, with half as many reads.

        One thread that waits for nothing but the terminal stays asleep while we look around it.
        """
        if self._lone is None:
            return False
        thread = self._threads[self._lone]
        self._refresh(thread)
        wait = thread.wait() if thread.state == _ASLEEP else None
        if wait is None or wait.reads != {self._terminal} or wait.timer_at != math.inf:
            return False
        if thread.has_siblings() or thread.children():
            return False
        return [pid for each in self._keepers_own for pid in each.children()] == [self._lone]

    def _walk(self) -> list[_Thread] | None:
        """The keeper's threads, then every thread below it. None as soon as one is busy."""
        began = time.monotonic()
        found = {}
        processes = [self._keeper]
        for pid in processes:
            numbers = [pid]
            for number in numbers:
                thread = self._threads.get(number)
                if thread is None:
                    thread = _Thread(f"/proc/{pid}/task/{number}", self._walked_at)
                    self._threads[number] = thread
                self._refresh(thread)
                if thread.state in _BUSY_STATES:
                    return None
                found[number] = thread
                processes += thread.children()
                if number == pid and thread.has_siblings():
                    numbers += {int(name) for name in os.listdir(f"/proc/{pid}/task")} - {pid}
            if pid == self._keeper:
                self._keepers_own = list(found.values())
        self._threads = found
        self._lone = None
        if len(found) == len(self._keepers_own) + 1:
            self._lone = processes[1]
        self._walked_at = began
        return list(found.values())

    def _refresh(self, thread: _Thread) -> bool:
        delay = thread.delay
        has_run = thread.refresh()
        if has_run:
            self.wakeups += 1
            self.starved += thread.delay - delay
        return has_run

    def _judge(self, threads: list[_Thread]) -> Look:
        if all(thread.state in _DEAD_STATES for thread in threads):
            return _BUSY  # the keeper has yet to tell how it ended
        timer_at = math.inf
        is_listening = False
        is_stopped = False
        awaits_network = False
        for thread in threads:
            if thread.state in _STOPPED_STATES:
                is_stopped = True
            elif thread.state not in _DEAD_STATES:
                wait = thread.wait()
                if wait is None:
                    return _BUSY
                timer_at = min(timer_at, wait.timer_at)
                awaits_network = awaits_network or any(map(_is_socket, wait.reads))
                is_listening = is_listening or self._reads_terminal(thread, wait)
        if is_listening:
            return Look(Activity.LISTENING, timer_at, awaits_network)
        if is_stopped and timer_at == math.inf:
            return Look(Activity.STOPPED, timer_at, awaits_network)
        return Look(Activity.RESTING, timer_at, awaits_network)

    def _reads_terminal(self, thread: _Thread, wait: blocked_calls.Wait) -> bool:
        if self._terminal in wait.reads:
            return True
        return "/dev/tty" in wait.reads and thread.controlling_terminal() == self._terminal
