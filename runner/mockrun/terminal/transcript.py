"""What passed between mockrun and a program, kept for a trace or for a failure's artifacts."""

import time
from collections import deque
from collections.abc import Callable

from mockrun.model.events import Event, Input, OutputRead, Resized, Stream
from mockrun.model.scenario import Size
from mockrun.terminal.spool import Spool

LONGEST = 8 << 20
_MOST_EVENTS = 100_000


class Transcript:
    """It keeps nothing until it is told to."""

    def __init__(self, root: str) -> None:
        self.program = 0  # its number in the scenario
        self.emit: Callable[[Event], None] = lambda event: None
        self.is_traced = False  # input and output are events too
        self.whole: dict[Stream, Spool] | None = None  # all that it printed
        self.cast: Cast | None = None
        self._root = root

    def add_input(self, data: bytes | memoryview) -> None:
        if self.is_traced:
            self.emit(Input(time.monotonic(), self.program, bytes(data)))

    def add_output(self, stream: Stream, data: bytes) -> None:
        if self.is_traced:
            self.emit(OutputRead(time.monotonic(), self.program, stream, data))
        if self.whole is not None:
            if stream not in self.whole:
                self.whole[stream] = Spool(self._root)
            self.whole[stream].append(data)
        if self.cast:
            self.cast.add(data)

    def add_resize(self, size: Size) -> None:
        if self.is_traced:
            self.emit(Resized(time.monotonic(), self.program, size))
        if self.cast:
            self.cast.add(size)

    def close(self) -> None:
        for spool in (self.whole or {}).values():
            spool.close()


class Cast:
    """The last of a terminal's output, with its timing."""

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
