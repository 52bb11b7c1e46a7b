"""The last of a terminal's output, with its timing, kept for a failure's artifacts."""

import time
from collections import deque

from mockrun.model.scenario import Size

LONGEST = 8 << 20
_MOST_EVENTS = 100_000


class Recording:
    def __init__(self, size: Size) -> None:
        self.size = size  # at the first event that is kept
        self.events: deque[tuple[float, bytes | Size]] = deque()
        self._started = time.monotonic()
        self._bytes = 0

    def add(self, event: bytes | Size) -> None:
        self.events.append((time.monotonic() - self._started, event))
        self._bytes += len(event)
        while self._bytes > LONGEST or len(self.events) > _MOST_EVENTS:
            dropped = self.events.popleft()[1]
            self._bytes -= len(dropped)
            if isinstance(dropped, Size):
                self.size = dropped
