"""The one wait loop. Whatever a step waits for, every program is read, answered and watched."""

import contextlib
import math
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from mockrun import waits
from mockrun.model.problem import StepFailed
from mockrun.processes.readiness import wait_ready
from mockrun.terminal.ticker import ticking

Handlers = dict[int, Callable[[], None]]


class LoopSource(Protocol):
    def attend(self, readers: Handlers, writers: Handlers) -> None:
        """Do what is due, and say which descriptors to wait for."""


def has_work(sources: Iterable[LoopSource]) -> bool:
    """Whether a turn would find something to read or to write for these."""
    readers: Handlers = {}
    writers: Handlers = {}
    for source in sources:
        source.attend(readers, writers)
    return any(wait_ready(readers, writers, timeout=0))


class Loop:
    def __init__(
        self, interrupts: LoopSource, after_turn: Callable[[], None] = lambda: None
    ) -> None:
        self.sources: list[LoopSource] = []
        self._after_turn = after_turn
        self._interrupts = interrupts  # its handlers raise to end a wait
        self.next_wake = math.inf  # the earliest `wake_at` since the last turn
        self.is_undisturbed = False

    def wake_at(self, moment: float) -> None:
        """End the next turn by then, at the latest."""
        self.next_wake = min(self.next_wake, moment)

    def turn(self, deadline: float = 0.0) -> None:
        if self.is_undisturbed:
            self._serve(self.sources, deadline)
        else:
            self._serve([*self.sources, self._interrupts], deadline)
            self._after_turn()

    @contextlib.contextmanager
    def undisturbed(self) -> Iterator[None]:
        """For teardown, which neither an interrupt nor a violation may cut short."""
        self.is_undisturbed = True
        try:
            yield
        finally:
            self.is_undisturbed = False

    def _serve(self, sources: list[LoopSource], deadline: float) -> None:
        readers: Handlers = {}
        writers: Handlers = {}
        for source in sources:
            source.attend(readers, writers)
        wake_at = min(deadline, self.next_wake)
        self.next_wake = math.inf
        readable, writable = wait_ready(readers, writers, wake_at - time.monotonic())
        for descriptor in readable:
            readers[descriptor]()
        for descriptor in writable:
            writers[descriptor]()

    def wait_until(
        self, condition: Callable[[], object], deadline: float, poll: bool = False
    ) -> bool:
        """`poll` is for a condition that no descriptor announces, such as a file's existence."""
        pause = waits.POLL_FIRST
        while not condition():
            now = time.monotonic()
            if now >= deadline:
                # On a busy machine, it may have come while we were not running.
                self.turn()
                return bool(condition())
            self.turn(min(deadline, now + pause) if poll else deadline)
            pause = min(pause * 1.5, waits.POLL_SLOWEST)
        return True

    @contextlib.contextmanager
    def regex_bounded(self, deadline: float) -> Iterator[None]:
        """A regex can run for ever, and any check can take long on a huge output."""
        limit = max(deadline, time.monotonic()) + waits.REGEX_GRACE
        # Our own processor time counts too, so that a busy machine alone never ends it.
        began = time.process_time()

        def look_up() -> None:
            self._serve([self._interrupts], 0.0)
            if time.monotonic() > limit and time.process_time() - began > waits.REGEX_GRACE / 4:
                raise StepFailed(
                    "This check takes too long on this output.",
                    "If it has a regex, make that simpler: a repeat inside a repeat, such as "
                    '"(a+)+", can run for ever. Otherwise raise the step\'s "timeout".',
                )

        with ticking(look_up):
            yield
