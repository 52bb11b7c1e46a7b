"""A program on a live terminal: its output as a stream and as a screen, and its keyboard."""

import signal
import time
from collections.abc import Callable

from mockrun import waits
from mockrun.isolation.policy import Denial
from mockrun.model.frame import Frame
from mockrun.model.scenario import Size
from mockrun.processes.keepers import Keeper, Keepers
from mockrun.processes.messages import Launch
from mockrun.terminal.device import Device, open_device
from mockrun.terminal.keyboard import Keyboard
from mockrun.terminal.loop import Handlers, Loop
from mockrun.terminal.output import Output
from mockrun.terminal.patience import Bound
from mockrun.terminal.program import Program
from mockrun.vt.display import Display
from mockrun.vt.echo import LineModes

_PAUSE_OR_GO_ON = ("stop", "start", "signal")
_CTRL_C = b"\x03"
_CTRL_BACKSLASH = b"\x1c"
_INTERRUPTS = (_CTRL_C, _CTRL_BACKSLASH, b"\x1a")  # also for a program that reads them as keys
_LONGEST_PROMPT = 1024  # with its escape sequences


class Typing:
    """What the steps have typed into a terminal."""

    def __init__(self) -> None:
        self.count = 0  # how many times a step has typed or resized
        self.step: object = None  # the last one that typed
        self.last_byte = b""
        self.printed_before = 0  # the size of the output at the last input
        self.is_answered = False  # a check has passed on what the program did since
        self.bells_heard = 0  # before that step, or by a check since
        self.escape_is_pending = False  # the next input must not be read as part of it
        self.ahead_since = 0  # the line of the first step to type since it was seen to listen
        self.has_paused_output = False  # with Ctrl-S
        self.is_ready = False  # the wait before the next input is over
        # How long input waits for a program that does not listen.
        self.busy_bound = Bound(waits.INPUT_WHILE_BUSY)
        self.resting_bound = Bound(waits.INPUT_WHILE_RESTING)
        self.unread_bound = Bound(waits.INPUT_WHILE_RESTING)


class Terminal(Program):
    device: Device  # both from the moment that the program has started
    keyboard: Keyboard

    def __init__(
        self,
        launch: Launch,
        keepers: Keepers,
        on_denial: Callable[[Denial], None],
        loop: Loop,
        size: Size,
        display: Display,
    ) -> None:
        super().__init__(launch, keepers, on_denial)
        self.size = size
        self.output = Output(launch.policy.root)
        self.outputs = [self.output]
        self.display = display
        self.mirror: Callable[[bytes], None] | None = None  # shows the output to a person too
        self.is_open = False
        self.was_hung_up = False
        self.last_activity = time.monotonic()
        self.typing = Typing()
        self.modes_at_exit: LineModes | None = None
        self._loop = loop

    def frame(self, scrollback: bool = False) -> Frame:
        return self.display.frame(self.output.ended, time.monotonic(), scrollback)

    @property
    def is_mid_update(self) -> bool:
        until = self.display.held_until
        return self.is_open and until is not None and until > time.monotonic()

    def _started(self, keeper: Keeper) -> None:
        self.device = open_device(keeper)
        self.keyboard = Keyboard(self.device, self.output)
        self.is_open = True
        self._start_monitor(keeper, self.device.fileno())

    def _has_traffic(self) -> bool:
        # Output is held back until the echo has been found in it.
        return (self.is_open and self.keyboard.awaits_echo) or super()._has_traffic()

    def begin_input(self) -> None:
        """A step is about to type or resize. Replies to the program's own queries are not input."""
        for hooks in self.hooks:
            hooks.before_input(self)
        self.typing.count += 1

    def type(self, data: bytes) -> None:
        self.typing.is_ready = False
        self.keyboard.overlong_line = False
        if self.is_open:
            self.disturbed_at = time.monotonic()
            self.transcript.add_input(data)
            self.typing.last_byte = data[-1:]
            self.typing.printed_before = self.output.spool.end
            self.typing.is_answered = False
            if self.exit is None:
                # Input after an interrupt shows that the program was meant to go on.
                self.intent.was_interrupted = _CTRL_C in data or _CTRL_BACKSLASH in data
            if _CTRL_C in data:
                self.intent.signals_sent.add(signal.SIGINT)
            modes = self.device.line_modes()
            self._follow_pausing(data, modes)
            last = b"" if modes.canonical else self.output.last_bytes(_LONGEST_PROMPT)
            self.output.drawing.type(data, self.typing.count, modes, last)
            self.display.note_input(data, modes)
            self.keyboard.type(data)
            self.write()

    def _follow_pausing(self, data: bytes, modes: LineModes) -> None:
        for key in sorted(modes.special.keys() & data, key=data.rfind):
            if modes.special[key] in _PAUSE_OR_GO_ON:
                self.typing.has_paused_output = modes.special[key] == "stop"

    def raises_signal(self, data: bytes) -> bool:
        """Whether the terminal would turn this key into a signal."""
        return len(data) == 1 and self.device.line_modes().role(data) == "signal"

    def unread_input(self) -> int:
        return self.device.unread_input()

    def interrupts_work(self, data: bytes) -> bool:
        """Whether it is Ctrl-C or its like, for work that a check has seen under way."""
        return self.typing.is_answered and (data in _INTERRUPTS or self.raises_signal(data))

    def _exited(self) -> None:
        if self.is_open:
            self.modes_at_exit = self.device.line_modes()
            self.device.program_exited()
            self.read()

    def attend(self, readers: Handlers, writers: Handlers) -> None:
        super().attend(readers, writers)
        if not self.is_open:
            return
        if self.is_mid_update:  # no output tells when an abandoned update runs out
            self._loop.wake_at(self.display.held_until or 0.0)
        if not self.keyboard.is_idle:
            self.keyboard.give_up_on_a_lost_echo(self.read)
            if self.keyboard.is_idle or not self.is_open:
                self._loop.wake_at(0)
            else:
                self._loop.wake_at(self.keyboard.look_again_at)
        if self.is_open:
            readers[self.device.fileno()] = self.read
            if self.keyboard.wants_to_write:
                writers[self.device.fileno()] = self.write

    def write(self) -> None:
        if self.is_open and self.keyboard.wants_to_write:
            self.keyboard.write(self.read)
            self.last_activity = time.monotonic()

    def read(self) -> None:
        data = self.device.read() if self.is_open else b""
        if data is None:
            # On macOS the output ends with the program, before the keeper tells of its exit.
            self.modes_at_exit = self.modes_at_exit or self.device.line_modes()
            self._end()
        elif data:
            self.last_activity = time.monotonic()
            data, (printed, *after_echoed_lines) = self.device.views(data)
            self.transcript.add_output("terminal", data)
            replies = self.display.feed(data, self.last_activity)
            self.keyboard.receive(printed)
            for printed in after_echoed_lines:
                self.output.begin_line()
                self.keyboard.receive(printed)
            if self.mirror:
                self.mirror(data)
            if replies:
                self.keyboard.reply(replies)

    def resize(self, size: Size) -> None:
        self.read()  # what has come was drawn for the old size
        self.begin_input()
        self.size = size
        self.last_activity = time.monotonic()
        self.transcript.add_resize(size)
        self.disturbed_at = self.last_activity
        self.display.resize(*size)
        if self.is_open:
            self.device.resize(size)

    def hang_up(self) -> None:
        self.read()
        self.was_hung_up = True
        self.intent.was_interrupted |= self.exit is None
        self.disturbed_at = time.monotonic()
        self._end()

    def _end(self) -> None:
        if self.is_open:
            self.is_open = False
            self.keyboard.abandon()
            self.device.close()
        self.output.ended = True

    def close(self) -> None:
        super().close()
        self._end()
        self.output.spool.close()
