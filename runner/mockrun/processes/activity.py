"""What a program's processes are doing, and the protocol behind which each platform finds out."""

import enum
from typing import NamedTuple, Protocol


class Activity(enum.Enum):
    BUSY = "busy"  # a thread can run, or its output or its exit status is still on the way
    RESTING = "resting"  # it waits for something else than the terminal: a timer, the network
    LISTENING = "listening"  # it waits for input from the terminal
    STOPPED = "stopped"  # by a signal
    ENDED = "ended"  # nothing is left of it, not even a daemon


class Look(NamedTuple):
    """All of a program's processes at one instant."""

    activity: Activity
    timer_at: float = 0.0  # no timer wakes it before this monotonic time; infinite without a timer
    awaits_network: bool = False  # a socket could wake it too
    is_exact: bool = True  # otherwise "listening" only means that it has been quiet for a moment


class Monitor(Protocol):
    wakeups: int  # grows whenever a look finds that the program has run
    starved: float  # seconds for which it was seen to wait for a processor

    def look(self) -> Look:
        """Never blocks."""

    def close(self) -> None: ...
