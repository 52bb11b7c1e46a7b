"""A spawned program on pipes, which steps write to and read from as they do a terminal."""

import time
from collections.abc import Callable

from mockrun.isolation.policy import Denial
from mockrun.model import events
from mockrun.model.scenario import Size
from mockrun.processes.keepers import Keeper, Keepers
from mockrun.processes.messages import Launch
from mockrun.terminal.loop import Handlers, Loop
from mockrun.terminal.output import Output
from mockrun.terminal.piped import Pipes
from mockrun.terminal.program import Program
from mockrun.terminal.terminal import Terminal
from mockrun.vt.display import Display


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
        self.stderr = Output(launch.policy.root)
        self.outputs = [self.output, self.stderr]
        self.pipes = Pipes(self.transcript, self._take_output)
        self.is_input_closed = False  # by a step

    def _started(self, keeper: Keeper) -> None:
        self._start_monitor(keeper, self.pipes.open(keeper))
        self.is_open = True

    def _has_traffic(self) -> bool:
        return Program._has_traffic(self)

    def attend(self, readers: Handlers, writers: Handlers) -> None:
        Program.attend(self, readers, writers)
        self.pipes.attend(readers, writers)

    def raises_signal(self, data: bytes) -> bool:
        return False

    def unread_input(self) -> int:
        return len(self.pipes.unsent)

    def type(self, data: bytes) -> None:
        self.disturbed_at = time.monotonic()
        self.stderr.consume(self.stderr.end())  # it is no answer to this
        self.pipes.unsent = memoryview(data)
        self.pipes.write()

    def close_input(self) -> None:
        self.disturbed_at = time.monotonic()
        self.is_input_closed = True
        self.pipes.close_input()

    def read(self) -> None:
        for name in list(self.pipes.outputs):
            self.pipes.read(name)

    def _take_output(self, name: events.Stream, data: bytes | None) -> None:
        output = self.output if name == "stdout" else self.stderr
        if data is None:
            output.ended = True
            self.is_open = bool(self.pipes.outputs) or self.exit is None
            return
        self.last_activity = time.monotonic()
        self.transcript.add_output(name, data)
        self.display.feed(data.replace(b"\n", b"\r\n"), self.last_activity)
        output.append(data)

    def _exited(self) -> None:
        self.pipes.close_input()
        self.read()
        self.is_open = bool(self.pipes.outputs)

    def _end(self) -> None:
        self.pipes.close()
        self.is_open = False
        self.output.ended = self.stderr.ended = True

    def close(self) -> None:
        super().close()
        self.stderr.spool.close()
