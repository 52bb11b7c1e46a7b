"""A program on pipes."""

from collections.abc import Callable
from functools import partial

from mockrun.isolation.policy import Denial
from mockrun.processes.keepers import Keeper, Keepers
from mockrun.processes.messages import Launch
from mockrun.terminal.device import Stream, open_pipes
from mockrun.terminal.loop import Handlers
from mockrun.terminal.output import Output
from mockrun.terminal.program import Program

_LARGEST_PIPE = 1 << 20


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
        self.keeps_input_open = stdin is None
        self._unsent = memoryview(stdin or b"")
        self._input: Stream | None = None
        self._outputs: dict[Stream, Output] = {}

    def _started(self, keeper: Keeper) -> None:
        self._input, stdout, stderr = open_pipes(keeper)
        self._outputs = {stdout: self.stdout, stderr: self.stderr}
        self._start_monitor(keeper, self._input.fileno() if self.keeps_input_open else None)
        self._write()

    def _exited(self) -> None:
        self.close_input()
        self.read_what_has_come()
        self.stdout.ended = self.stderr.ended = True

    def read_what_has_come(self) -> None:
        for stream, output in list(self._outputs.items()):
            limit = output.spool.end + _LARGEST_PIPE
            while self._read(stream) and output.spool.end <= limit:
                pass

    def attend(self, readers: Handlers, writers: Handlers) -> None:
        super().attend(readers, writers)
        for stream in self._outputs:
            readers[stream.fileno()] = partial(self._drain, stream)
        if self._input and self._unsent:
            writers[self._input.fileno()] = self._write

    def _drain(self, stream: Stream) -> None:
        if stream in self._outputs:
            self._read(stream)

    def _read(self, stream: Stream) -> bool:
        data = stream.read()
        if data is None:
            del self._outputs[stream]
            stream.close()
            if self.after_exit and not self._outputs:
                self.after_exit.ended = True
        elif data and not self._outputs[stream].ended:
            output = self._outputs[stream]
            self.transcript.add_output("stdout" if output is self.stdout else "stderr", data)
            output.append(data)
        elif self.after_exit:
            self.after_exit.append(data)
            self.after_exit.forget(self.after_exit.spool.end)
        return bool(data)

    def send(self, data: bytes) -> None:
        self._unsent = memoryview(bytes(self._unsent) + data)
        self._write()

    def _write(self) -> None:
        count: int | None = 0
        if self._input and self._unsent:
            count = self._input.write(self._unsent[: 1 << 16])
        if count:
            self.transcript.add_input(self._unsent[:count])
            self._unsent = self._unsent[count:]
        if count is None or not (self._unsent or self.keeps_input_open):
            self.close_input()

    def close_input(self) -> None:
        if self._input:
            self._input.close()
            self._input = None

    def forget_output(self) -> None:
        for output in (self.stdout, self.stderr):
            output.forget(output.spool.end)

    def close(self) -> None:
        super().close()
        self.close_input()
        while self._outputs:
            self._outputs.popitem()[0].close()
        self.stdout.spool.close()
        self.stderr.spool.close()
        if self.after_exit:
            self.after_exit.ended = True
            self.after_exit.spool.close()
        self.forget_output()
