"""A person's keyboard, window and signals, as one source of the wait loop."""

import contextlib
import math
import os
import re
import signal
import sys
import termios
import time
import tty
from collections.abc import Iterator
from typing import Any

from mockrun import waits
from mockrun.by_hand.keyboard import any_spelling, as_a_step_sends
from mockrun.by_hand.listener import LEAVE_KEY, LEAVE_PRESSES, InputListener
from mockrun.by_hand.mirror import Mirror
from mockrun.engine.run import Run
from mockrun.language.values import LARGEST_SIZE
from mockrun.model.problem import Interrupted
from mockrun.model.scenario import Size
from mockrun.processes.readiness import wait_ready
from mockrun.terminal.loop import Handlers
from mockrun.terminal.terminal import Terminal
from mockrun.text.search import Position

assert sys.platform != "win32"

_KEYBOARD, _SCREEN = 0, 1
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGWINCH)
_END_OF_INPUT = b"\x04"
_MOST_IGNORED_ENDS = 3
_LINE = re.compile(rb"[^\n]*\n?")


class Person:
    def __init__(self, listener: InputListener) -> None:
        self.stopped_by: int | None = None
        self._listener, self._mirror = listener, Mirror()
        self._run: Run | None = None
        self._terminal: Terminal | None = None
        self._is_live = os.isatty(_KEYBOARD)
        self._piped = b""
        self._input_ended = self._typed_the_end = self._has_left = self._has_output = False
        self._leave_presses = self._ignored_ends = 0
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> "Person":
        self._signals, self._signal_writer = os.pipe()
        os.set_blocking(self._signal_writer, False)
        signal.set_wakeup_fd(self._signal_writer, warn_on_full_buffer=False)
        wanted = [
            each
            for each in _SIGNALS
            if each != signal.SIGHUP or signal.getsignal(each) != signal.SIG_IGN
        ]
        self._handlers = {number: signal.signal(number, lambda *_: None) for number in wanted}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            # A closing window sends more than one, and what was done in it has yet to be saved.
            signal.signal(number, signal.SIG_IGN if number == signal.SIGHUP else handler)
        signal.set_wakeup_fd(-1)
        os.close(self._signals)
        os.close(self._signal_writer)

    @contextlib.contextmanager
    def at_the_terminal(self, run: Run) -> Iterator[Size | None]:
        """Gives the window's size. However it ends, the terminal is left as it was found."""
        modes = termios.tcgetattr(_KEYBOARD) if self._is_live else None
        self._run = run
        try:
            if modes:
                tty.setraw(_KEYBOARD, termios.TCSADRAIN)
            yield _window_size()
        finally:
            self._run = self._terminal = None
            if os.isatty(_SCREEN):
                self._show(self._mirror.undoing())
            if modes:
                with contextlib.suppress(termios.error):  # the window has been closed
                    termios.tcsetattr(_KEYBOARD, termios.TCSADRAIN, modes)

    def use(self, terminal: Terminal) -> None:
        """Until the program exits, or the person leaves."""
        assert self._run
        loop, self._terminal = self._run.loop, terminal
        self._listener.started(terminal)
        try:
            loop.wait_until(lambda: terminal.exit or self._has_left, math.inf)
            if terminal.exit:
                loop.wait_until(lambda: terminal.output.ended, time.monotonic() + waits.LAST_OUTPUT)
        finally:
            if self._typed_the_end and terminal.device.holds_input():
                self._listener.take_back(_END_OF_INPUT)
            self._listener.ended(terminal)

    def attend(self, readers: Handlers, writers: Handlers) -> None:
        readers[self._signals] = self._hear_signals
        for program in self._run.programs if self._run else ():
            if isinstance(program, Terminal) and program.mirror is None:
                program.mirror = self._pass_output_on  # before its first output is read
        terminal = self._terminal
        if terminal is None or terminal.exit or not terminal.is_open:
            return
        terminal.output.consume(Position(terminal.output.spool.end))  # no step will read it
        if not self._is_live and (self._piped or self._input_ended):
            self._pass_piped_input_on(terminal)
        elif self._is_live or terminal.keyboard.is_idle:
            readers[_KEYBOARD] = lambda: self._hear_keyboard(terminal)

    def _pass_output_on(self, data: bytes) -> None:
        self._has_output = True
        if self._run:
            self._show(self._run.masker.raw(self._mirror.shown(data)))

    def _show(self, data: bytes) -> None:
        while data:
            try:
                data = data[os.write(_SCREEN, data) :]
            except BlockingIOError:
                wait_ready((), [_SCREEN])
            except OSError:  # nobody is looking any more
                self._has_left = True
                return

    def _hear_signals(self) -> None:
        for number in os.read(self._signals, 256):
            if number != signal.SIGWINCH:
                self.stopped_by = self.stopped_by or number
                raise Interrupted
            terminal, size = self._terminal, _window_size()
            if terminal and size and size != terminal.size:
                self._listener.resizing(terminal, size)
                terminal.resize(size)

    def _hear_keyboard(self, terminal: Terminal) -> None:
        try:
            data = os.read(_KEYBOARD, 1 << 16)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if not self._is_live:
            self._piped, self._input_ended = data, not data
            return
        data = as_a_step_sends(data)
        *earlier, last = re.split(any_spelling(LEAVE_KEY), data)
        for keys in earlier:
            self._leave_presses = 1 if keys else self._leave_presses + 1
        if last:
            self._leave_presses = 0
        self._has_left = not data or self._leave_presses >= LEAVE_PRESSES
        self._type(terminal, data)

    def _pass_piped_input_on(self, terminal: Terminal) -> None:
        assert self._run
        if self._piped and not self._listener.paces_input:
            data, self._piped = self._piped, b""
        else:
            due = terminal.last_activity + (
                waits.PIPED_TURN
                if self._has_output or terminal.keyboard.taken
                else waits.PIPED_FIRST_TURN
            )
            if (
                time.monotonic() < due
                or not terminal.keyboard.is_idle
                or terminal.device.holds_input()
            ):
                self._run.loop.wake_at(max(due, time.monotonic() + waits.PIPED_TURN / 10))
                return
            line = _LINE.match(self._piped)
            assert line
            data, self._piped = re.sub(rb"\r?\n", b"\r", line.group()), self._piped[line.end() :]
        if not data:
            # A pipe's end lasts. A terminal's is one key, which a program may take for another.
            self._ignored_ends += not terminal.device.line_modes().canonical
            self._has_left = self._ignored_ends > _MOST_IGNORED_ENDS
        if not self._has_left:
            self._typed_the_end = not data
            self._type(terminal, data or _END_OF_INPUT)
        self._run.loop.wake_at(0)

    def _type(self, terminal: Terminal, data: bytes) -> None:
        terminal.read()
        if data and terminal.is_open and (keys := self._listener.typing(terminal, data)):
            terminal.type(keys)


def _window_size() -> Size | None:
    with contextlib.suppress(OSError):
        columns, rows = os.get_terminal_size(_SCREEN)
        if columns > 1 and rows > 0:
            return Size(min(columns, LARGEST_SIZE.columns), min(rows, LARGEST_SIZE.rows))
    return None
