"""A spawned program on pipes, which steps write to and read from as they do a terminal."""

import time
from collections.abc import Callable
from functools import partial

from mockrun.isolation.policy import Denial
from mockrun.model.scenario import Size
from mockrun.processes.keepers import Keeper, Keepers
from mockrun.processes.messages import Launch
from mockrun.terminal.device import Stream, open_pipes
from mockrun.terminal.loop import Handlers, Loop
from mockrun.terminal.output import Output
from mockrun.terminal.program import Program
from mockrun.terminal.terminal import Terminal
from mockrun.vt.display import Display

_MOST_AT_ONCE = 1 << 16


class Dialogue(Terminal):
    """It has no device and no keyboard, so only steps declared `on_pipes` may act on it.

    `output` is its standard output alone. Its display shows both streams, for a person or an agent.
    """

    def __init__(
        self,
        launch: Launch,
        keepers: Keepers,
        on_denial: Callable[[Denial], None],
        loop: Loop,
        shown_at: Size,
    ) -> None:
        super().__init__(launch, keepers, on_denial, loop, shown_at, Display(*shown_at))
        self.stdout = self.output
        self.stderr = Output(launch.policy.root)
        self.outputs = [self.stdout, self.stderr]
        self.unsent = memoryview(b"")
        self.is_input_closed = False  # by a step
        self._input: Stream | None = None
        self._streams: dict[Stream, Output] = {}

    @property
    def takes_input(self) -> bool:
        return self._input is not None

    def _started(self, keeper: Keeper) -> None:
        self._input, stdout, stderr = open_pipes(keeper)
        self._streams = {stdout: self.stdout, stderr: self.stderr}
        self.is_open = True
        self._start_monitor(keeper, self._input.fileno())

    def _has_traffic(self) -> bool:
        return Program._has_traffic(self)

    def attend(self, readers: Handlers, writers: Handlers) -> None:
        Program.attend(self, readers, writers)
        for stream in self._streams:
            readers[stream.fileno()] = partial(self._read, stream)
        if self._input and self.unsent:
            writers[self._input.fileno()] = self.write

    def raises_signal(self, data: bytes) -> bool:
        return False

    def unread_input(self) -> int:
        return len(self.unsent)

    def type(self, data: bytes) -> None:
        self.disturbed_at = time.monotonic()
        self.stderr.consume(self.stderr.end())  # it is no answer to this
        self.unsent = memoryview(data)
        self.write()

    def write(self) -> None:
        if not (self._input and self.unsent):
            return
        count = self._input.write(self.unsent[:_MOST_AT_ONCE])
        if count is None:
            self._drop_input()
        elif count:
            self.transcript.add_input(self.unsent[:count])
            self.unsent = self.unsent[count:]

    def close_input(self) -> None:
        self.disturbed_at = time.monotonic()
        self.is_input_closed = True
        self._drop_input()

    def _drop_input(self) -> None:
        if self._input:
            self._input.close()
            self._input = None

    def read(self) -> None:
        for stream in list(self._streams):
            self._read(stream)

    def _read(self, stream: Stream) -> None:
        if (output := self._streams.get(stream)) is None:
            return
        data = stream.read()
        if data is None:
            self._end_stream(stream)
        elif data:
            self.last_activity = time.monotonic()
            self.transcript.add_output("stdout" if output is self.stdout else "stderr", data)
            self.display.feed(data.replace(b"\n", b"\r\n"), self.last_activity)
            output.append(data)

    def _end_stream(self, stream: Stream) -> None:
        self._streams.pop(stream).ended = True
        stream.close()
        self.is_open = bool(self._streams) or self.exit is None

    def _exited(self) -> None:
        self._drop_input()
        self.read()
        self.is_open = bool(self._streams)

    def _end(self) -> None:
        self._drop_input()
        for stream in list(self._streams):
            self._end_stream(stream)
        self.is_open = False
        self.stdout.ended = self.stderr.ended = True

    def close(self) -> None:
        super().close()
        self.stderr.spool.close()
