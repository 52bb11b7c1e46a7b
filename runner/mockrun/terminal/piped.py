"""A program on pipes."""

from collections.abc import Callable
from functools import partial

from mockrun.isolation.policy import Denial
from mockrun.model import events
from mockrun.processes.keepers import Keeper, Keepers
from mockrun.processes.messages import Launch
from mockrun.terminal.device import Stream, open_pipes
from mockrun.terminal.loop import Handlers
from mockrun.terminal.output import Output
from mockrun.terminal.program import Program
from mockrun.terminal.transcript import Transcript

_LARGEST_PIPE = 1 << 20
_MOST_AT_ONCE = 1 << 16


class Pipes:
    """Our ends of a program's three pipes."""

    def __init__(
        self, transcript: Transcript, on_output: Callable[[events.Stream, bytes | None], None]
    ) -> None:
        """`on_output` gets what is read from a pipe, and None once that has ended."""
        self.input: Stream | None = None
        self.outputs: dict[events.Stream, Stream] = {}  # those that have not ended
        self.unsent = memoryview(b"")
        self.keeps_input_open = True  # when all has been sent
        self._transcript = transcript
        self._on_output = on_output

    def open(self, keeper: Keeper) -> int | None:
        """Return the descriptor of the input, if that stays open."""
        self.input, self.outputs["stdout"], self.outputs["stderr"] = open_pipes(keeper)
        return self.input.fileno() if self.keeps_input_open else None

    def attend(self, readers: Handlers, writers: Handlers) -> None:
        for name, stream in self.outputs.items():
            readers[stream.fileno()] = partial(self.read, name)
        if self.input and self.unsent:
            writers[self.input.fileno()] = self.write

    def read(self, name: events.Stream) -> None:
        data = self.outputs[name].read() if name in self.outputs else b""
        if data is None:
            self.outputs.pop(name).close()
        if data != b"":
            self._on_output(name, data)

    def write(self) -> None:
        count: int | None = 0
        if self.input and self.unsent:
            count = self.input.write(self.unsent[:_MOST_AT_ONCE])
        if count:
            self._transcript.add_input(self.unsent[:count])
            self.unsent = self.unsent[count:]
        if count is None or not (self.unsent or self.keeps_input_open):
            self.close_input()

    def close_input(self) -> None:
        if self.input:
            self.input.close()
            self.input = None

    def close(self) -> None:
        self.close_input()
        while self.outputs:
            self.outputs.popitem()[1].close()


class PipedProgram(Program):
    """Its output ends when it exits. What a daemon writes to the pipes after that is apart."""

    def __init__(
        self,
        launch: Launch,
        keepers: Keepers,
        on_denial: Callable[[Denial], None],
        stdin: bytes | None,
    ) -> None:
        """Without `stdin`, its input stays open for `send`."""
        super().__init__(launch, keepers, on_denial)
        self.stdout = Output(launch.policy.root)
        self.stderr = Output(launch.policy.root)
        self.outputs = [self.stdout, self.stderr]
        self.after_exit: Output | None = None  # both streams; without it they are dropped
        self.intent.is_exit_checked = True  # whoever runs it waits for that
        self.pipes = Pipes(self.transcript, self._take_output)
        self.pipes.unsent = memoryview(stdin or b"")
        self.pipes.keeps_input_open = stdin is None

    def _started(self, keeper: Keeper) -> None:
        self._start_monitor(keeper, self.pipes.open(keeper))
        self.pipes.write()

    def _exited(self) -> None:
        self.pipes.close_input()
        self.read_what_has_come()
        self.stdout.ended = self.stderr.ended = True

    def read_what_has_come(self) -> None:
        for name in list(self.pipes.outputs):
            spool = (self.stdout if name == "stdout" else self.stderr).spool
            limit = spool.end + _LARGEST_PIPE
            size = None
            while size != spool.end and spool.end <= limit:
                size = spool.end
                self.pipes.read(name)

    def attend(self, readers: Handlers, writers: Handlers) -> None:
        super().attend(readers, writers)
        self.pipes.attend(readers, writers)

    def _take_output(self, name: events.Stream, data: bytes | None) -> None:
        output = self.stdout if name == "stdout" else self.stderr
        if data and not output.ended:
            self.transcript.add_output(name, data)
            output.append(data)
        elif self.after_exit:
            self.after_exit.append(data or b"")
            self.after_exit.forget(self.after_exit.spool.end)
            self.after_exit.ended = not self.pipes.outputs

    def send(self, data: bytes) -> None:
        self.pipes.unsent = memoryview(bytes(self.pipes.unsent) + data)
        self.pipes.write()

    def forget_output(self) -> None:
        for output in self.outputs:
            output.forget(output.spool.end)

    def close(self) -> None:
        super().close()
        self.pipes.close()
        if self.after_exit:
            self.after_exit.ended = True
            self.after_exit.spool.close()
        self.stdout.spool.close()
        self.stderr.spool.close()
        self.forget_output()
