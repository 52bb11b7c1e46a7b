"""A started program, as its keeper reports on it."""

import math
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from mockrun import waits
from mockrun.isolation.policy import Denial
from mockrun.model import events
from mockrun.model.problem import Location, StepFailed, Trouble
from mockrun.processes import status_monitor
from mockrun.processes.activity import Activity, Look, Monitor
from mockrun.processes.keepers import Keeper, Keepers
from mockrun.processes.messages import (
    Emptied,
    Exited,
    Finding,
    Kill,
    Launch,
    MemberList,
    NotStarted,
    Started,
    TimersSet,
)
from mockrun.processes.reaper import living
from mockrun.processes.tree import Process
from mockrun.terminal.loop import Handlers, has_work
from mockrun.terminal.output import Output
from mockrun.terminal.patience import Bound
from mockrun.terminal.transcript import Transcript

if sys.platform == "linux":
    from mockrun.processes import proc_monitor


class ProgramHooks(Protocol):
    """The part of the engine's hooks that a program calls."""

    def program_exited(self, program: "Program") -> None: ...
    def found(self, program: "Program", finding: Finding) -> None: ...
    def before_input(self, terminal: Any) -> None: ...


class Intent:
    """What the steps have asked of a program's end, by which that end is judged."""

    def __init__(self) -> None:
        self.was_interrupted = False  # the scenario told it to end, so any exit status is right
        self.signals_sent: set[int] = set()
        self.signals_expected: set[int] = set()  # also as 128 plus the number
        self.is_exit_checked = False


class Program:
    """Its exit, the end of its output and the end of all that it started are separate events."""

    def __init__(
        self, launch: Launch, keepers: Keepers, on_denial: Callable[[Denial], None]
    ) -> None:
        self.launch = launch
        self.pid: int | None = None
        self.not_started: NotStarted | None = None
        self.exit: Exited | None = None
        self.is_helper = False  # mockrun's own, and not under test
        self.has_timers_set = False  # as far as the tracer has told
        self.name = "The program"  # for messages
        self.location: Location | None = None  # of the step that started it
        self.outputs: list[Output] = []
        self.hooks: Sequence[ProgramHooks] = ()
        self.transcript = Transcript(launch.policy.root)
        self.intent = Intent()
        self.started_at = time.monotonic()
        self.disturbed_at = self.started_at  # by its start, input, a signal or a resize
        self.settled_at = 0.0
        self.settling_bound = Bound(waits.SETTLING, least=waits.QUIET)
        self._monitor: Monitor | None = None
        self._keepers = keepers
        self._on_denial = on_denial
        self._keeper: Keeper | None = keepers.take()
        self._keeper.channel.send(launch)

    @property
    def number(self) -> int:
        return self.transcript.program

    @property
    def is_piped(self) -> bool:
        return self.launch.size is None

    @property
    def is_gone(self) -> bool:
        """Nothing that it started is left."""
        return self._keeper is None

    @property
    def has_unexplained_exit(self) -> bool:
        """It has not ended well, and no step has looked at that. The scenario may be its cause."""
        return self.exit is not None and self.exit.code != 0 and not self.intent.is_exit_checked

    def members(self) -> list[int]:
        """None before it has started: until its exec, it is still a copy of the keeper."""
        return self._keeper.members() if self._keeper and self.pid else []

    def orphans(self) -> list[Process]:
        if self._keeper is None or self.pid is None:
            return []
        return living(self._keeper.orphans(None if self.exit else self.pid))

    @property
    def wakeups(self) -> int:
        return self._monitor.wakeups if self._monitor else 0

    @property
    def starved(self) -> float:
        return self._monitor.starved if self._monitor else 0.0

    @property
    def is_mid_update(self) -> bool:
        """Its screen holds back a synchronized update, and so is about to change."""
        return False

    def activity(self) -> Activity:
        """What the program and all that it started are doing now."""
        return self.look().activity

    def look(self) -> Look:
        if self._keeper is None:
            look = Look(Activity.ENDED, timer_at=math.inf)
        elif self._monitor is None:
            look = Look(Activity.BUSY)  # it is being started
        else:
            look = self._monitor.look()
        if look.activity is Activity.BUSY:
            return look
        may_be_reacting = time.monotonic() < self.disturbed_at + waits.PROCESSOR_CLOCK
        # Streams come second: what a program wrote before it fell asleep is there by now.
        if (may_be_reacting and not look.is_exact) or self._has_traffic():
            return look._replace(activity=Activity.BUSY)
        return look

    def _has_traffic(self) -> bool:
        """Whether the loop has something to read from the program, or to write to it."""
        return has_work([self])

    def _start_monitor(self, keeper: Keeper, terminal: int | None) -> None:
        """`terminal` is our side of its terminal, or of an input pipe that stays open."""
        self._monitor = status_monitor.StatusMonitor(self.members, terminal is not None)
        if sys.platform == "linux" and proc_monitor.is_available():
            self._monitor = proc_monitor.ProcMonitor(
                keeper.pid, terminal, self.started_at, fallback=self._monitor
            )

    def note_signal(self, number: int) -> None:
        """A step has sent it to one of its processes."""
        self.intent.signals_sent.add(number)
        self.intent.was_interrupted = True
        self.disturbed_at = time.monotonic()

    def kill(self) -> None:
        if self._keeper:
            self.intent.was_interrupted |= self.exit is None
            self._keeper.channel.send(Kill())

    def close(self) -> None:
        if self._monitor:
            self._monitor.close()
        if self._keeper:
            self._keepers.discard(self._keeper)
            self._keeper = None

    def attend(self, readers: Handlers, writers: Handlers) -> None:
        if self._keeper:
            readers[self._keeper.channel.fileno()] = self._hear_keeper

    def _started(self, keeper: Keeper) -> None:
        """Take the streams that came with the news."""

    def _exited(self) -> None:
        """The program itself has been reaped."""

    def _hear_keeper(self) -> None:
        keeper = self._keeper
        if keeper is None:
            return
        keeper.channel.read()
        failures = []
        while keeper.channel.messages:
            message = keeper.channel.messages.popleft()
            if isinstance(message, Denial):
                self._on_denial(message)
            elif isinstance(message, Finding):
                try:
                    for hooks in self.hooks:
                        hooks.found(self, message)
                except StepFailed as failure:
                    failures.append(failure)  # the messages after it would not be heard again
            elif isinstance(message, Started):
                self._started(keeper)
                self.pid = message.pid
            elif isinstance(message, TimersSet):
                self.has_timers_set = message.is_any
            elif isinstance(message, MemberList):
                keeper.note(message)
            elif isinstance(message, Exited):
                self.exit = message
                self._exited()
                for hooks in self.hooks:
                    hooks.program_exited(self)
                self.transcript.emit(events.ProgramEnded(time.monotonic(), self.number, *message))
            elif isinstance(message, Emptied | NotStarted):
                self.not_started = message if isinstance(message, NotStarted) else None
                self._keeper = None
                self._keepers.give_back(keeper)
        if keeper.channel.ended and self._keeper:
            Program.close(self)
            raise Trouble(
                "The process that keeps this scenario's program was killed. "
                "All that it kept has been ended.",
                "See whether the machine ran out of memory, "
                "or whether a step kills processes that are not its own.",
            )
        if failures:
            raise failures[0]
