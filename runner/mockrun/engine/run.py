"""A scenario in progress, as its steps and hooks see it."""

import contextlib
import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from mockrun import waits
from mockrun.engine.event_log import EventLog
from mockrun.engine.hooks import Hooks
from mockrun.engine.standstill import Standstill, Stillness
from mockrun.isolation.policy import Denial
from mockrun.isolation.sandbox import Sandbox
from mockrun.language.commands import Command, Surroundings
from mockrun.language.registry import Need, advice
from mockrun.language.values import spoken
from mockrun.model import events
from mockrun.model.problem import Location, StepFailed, Trouble
from mockrun.model.result import Doubt, StoredSnapshot
from mockrun.model.scenario import Scenario, Settings, Step
from mockrun.model.variables import define
from mockrun.processes.keepers import Keepers
from mockrun.terminal.listening import Listening
from mockrun.terminal.loop import Loop
from mockrun.terminal.program import Program
from mockrun.terminal.settling import Settling
from mockrun.terminal.terminal import Terminal
from mockrun.text.masking import Masker

Part = TypeVar("Part", bound=Hooks)


class Observation(NamedTuple):
    finding: Denial
    step: Step | None  # in progress when it was seen


class Variables:
    def __init__(self, secrets: Sequence[str], masker: Masker) -> None:
        """The value of each name in `secrets` goes to the masker as soon as it is known."""
        self.values: dict[str, str] = {}
        self.captured: set[str] = set()  # the names that steps have given values
        self._secrets = secrets
        self._masker = masker
        self._of_includes: dict[int, dict[str, str]] = {}

    def for_step(self, step: Step) -> Mapping[str, str]:
        """With those of the includes that it stands in."""
        known = self.values
        for include in step.scopes:
            if include.number not in self._of_includes:
                self._of_includes[include.number] = define(include.values, known)
                self.note_secrets(self._of_includes[include.number])
            known = known | self._of_includes[include.number]
        return known

    def capture(self, captures: Mapping[str, str], step: Step | None) -> None:
        """A capture wins over every other value of its name."""
        self.values.update(captures)
        self.captured.update(captures)
        self.note_secrets(captures)
        for include in step.scopes if step else ():
            for name in captures:
                self._of_includes[include.number].pop(name, None)

    def note_secrets(self, values: Mapping[str, str]) -> None:
        if self._secrets:
            self._masker.add(values[name] for name in self._secrets if name in values)


class Programs:
    """Iterating gives those that the wait loop still attends to."""

    def __init__(self, keepers: Keepers) -> None:
        self.keepers = keepers
        self.attended: list[Program] = []
        self.released: list[Program] = []  # only those that a verdict or an artifact needs
        self.named: dict[str, Terminal] = {}
        self.last_terminal: Terminal | None = None
        self.last_started: Program | None = None
        self.last_used: Program | None = None  # the one that a step last started or acted on
        self.last_command: Command | None = None
        self.harmless = {"mock"}  # commands that are part of mockrun, and so need no guard
        self.count = 0

    def __iter__(self) -> Iterator[Program]:
        return iter(self.attended)

    def every(self) -> list[Program]:
        """The released ones too, in the order in which they were started."""
        return sorted((*self.released, *self.attended), key=lambda program: program.number)

    def terminal(self, name: str | None) -> Terminal | None:
        """Without a name, the one that was started last."""
        return self.named.get(name) if name else self.last_terminal

    def is_within_reach(self, program: Program) -> bool:
        """Whether a later step can act on it."""
        return program is self.last_terminal or program in self.named.values()

    def owing_an_answer(self) -> list[Program]:
        """Those that have had input or a signal since they last settled."""
        return [each for each in self if each.disturbed_at > max(each.started_at, each.settled_at)]

    def members(self) -> list[int]:
        """Every live process of this scenario."""
        return [pid for program in self for pid in program.members()]


class Run:
    """What every step needs. A feature keeps its own state in its `part`."""

    def __init__(
        self, scenario: Scenario, settings: Settings, sandbox: Sandbox, keepers: Keepers, loop: Loop
    ) -> None:
        self.scenario = scenario
        self.settings = settings
        self.sandbox = sandbox
        self.loop = loop
        self.masker = Masker()
        self.log = EventLog(is_traced=settings.step_screens)
        self.variables = Variables(scenario.secrets, self.masker)
        self.programs = Programs(keepers)
        self.surroundings = Surroundings()  # the scenario's own `env` and `unset`
        self.hooks: list[Hooks] = []
        self.resources = contextlib.ExitStack()  # closed when all programs have ended
        self.observations: list[Observation] = []
        self.served_hosts: set[str] = set()  # no hint may open the way to the real ones
        self.snapshots: list[StoredSnapshot] = []

        self.phase: events.Phase = "set_up"
        self.place = scenario.location  # what a failure is blamed on
        self.step: Step | None = None
        self.step_number = 0  # its place in the result's `steps`
        self.terminal_name: str | None = None  # as the step gives it
        self.timeout = scenario.timeout
        self.deadline = 0.0
        self.stillness: Stillness | None = None  # why the last wait ended before the deadline
        self.step_began_at = 0.0
        self.last_step_began_at = 0.0
        self._parts: dict[type[Hooks], Hooks] = {}

    def part(self, kind: type[Part]) -> Part:
        """A feature's own state. It joins the hooks when it is first asked for."""
        if kind not in self._parts:
            self._parts[kind] = kind(self)
            self.hooks.append(self._parts[kind])
        part = self._parts[kind]
        assert isinstance(part, kind)
        return part

    @property
    def values(self) -> dict[str, str]:
        return self.variables.values

    def capture(self, captures: Mapping[str, str]) -> None:
        if captures:
            self.variables.capture(captures, self.step)

    def note(self, text: str) -> None:
        self.log.emit(events.Noted(time.monotonic(), text))

    def doubt(
        self,
        kind: str,
        message: str,
        hint: str,
        location: Location | None = None,
        terminal: Terminal | None = None,
    ) -> None:
        """A weak pass, of which the verdict makes a failure. By default it is the step's."""
        location = location or (self.step.location if self.step else self.scenario.location)
        program = terminal.number if terminal else None
        terminal = terminal or self.shown_terminal
        frame = terminal.frame() if terminal else None
        doubt = Doubt(kind, location, message, hint)
        self.log.emit(events.Doubted(time.monotonic(), doubt, self.phase, frame, program))

    def observe(self, denial: Denial) -> None:
        self.observations.append(Observation(denial, self.step))
        facts = (denial.outcome, denial.action, denial.path, denial.process)
        if denial.action:
            self.log.emit(events.Denied(time.monotonic(), *facts))

    def begin(self, step: Step, terminal_name: str | None, timeout: float) -> None:
        self.last_step_began_at = self.step_began_at
        self.step = step
        self.step_began_at = time.monotonic()
        self.terminal_name = terminal_name
        self.timeout = timeout
        self.restart_clock()
        for program in list(self.programs.attended):
            if program.is_gone and not self.programs.is_within_reach(program):
                self.release(program)

    def pass_over_step(self) -> None:
        """This step shows nothing of how far the programs have come: see `let_react`."""
        self.step_began_at = self.last_step_began_at

    def restart_clock(self) -> None:
        self.deadline = time.monotonic() + self.timeout
        self.stillness = None

    @property
    def within(self) -> str:
        """For the end of a sentence, such as "It did not exit"."""
        return "" if self.stillness else f" within {spoken(self.timeout)}"

    @property
    def chosen_terminal(self) -> Terminal | None:
        return self.programs.terminal(self.terminal_name)

    @property
    def shown_terminal(self) -> Terminal | None:
        """The one whose screen goes with a failure of this step."""
        terminal = self.chosen_terminal or self.programs.last_terminal
        return None if terminal and terminal.is_piped else terminal

    @property
    def terminal(self) -> Terminal:
        if (terminal := self.chosen_terminal) is None:
            named = f' named "{self.terminal_name}"' if self.terminal_name else ""
            raise StepFailed(f"No terminal{named} has been started.", advice(Need.TERMINAL))
        self.programs.last_used = terminal
        return terminal

    def wait_for(
        self, condition: Callable[[], object], poll: bool = False, from_outside: bool = False
    ) -> bool:
        """For the step's time, or until the programs stand still, unless it may come from outside.

        A condition that waits for a moment of its own must say so, with `loop.wake_at`.
        """
        if from_outside:
            return self.loop.wait_until(condition, self.deadline, poll)
        standstill = Standstill(self)

        def is_over() -> bool:
            if condition():
                return True
            self.stillness = standstill.look()
            return self.stillness is not None

        self.stillness = None
        return self.loop.wait_until(is_over, self.deadline, poll) and not self.stillness

    def await_exit_status(self, terminal: Terminal) -> None:
        """The end of output can come just before the exit status that explains it."""
        if terminal.output.ended and not terminal.was_hung_up:
            self.loop.wait_until(lambda: terminal.exit, time.monotonic() + waits.EXIT_STATUS)

    def settle(self, programs: Iterable[Program]) -> None:
        """Wait until they have finished reacting. The wait has a bound of its own."""
        settling = Settling(self.loop, lambda: programs)
        terminals = [each for each in programs if isinstance(each, Terminal)]

        def has_settled() -> bool:
            printed_at = max((each.last_activity for each in terminals), default=0.0)
            return settling.is_reached(max(printed_at, self.step_began_at))

        self.loop.wait_until(has_settled, math.inf)

    def let_react(self, programs: Iterable[Program]) -> None:
        """Before an act from outside: wait while they are busy with what the last step did.

        After any other step, the scenario has chosen its moment, and the act comes at once.
        """
        for program in programs:
            if isinstance(program, Terminal) and program.disturbed_at >= self.last_step_began_at:
                self.loop.wait_until(Listening(self.loop, program, None).is_over, math.inf)
                self.restart_clock()
        self.note_acting(programs)

    def note_acting(self, programs: Iterable[Program]) -> None:
        """Tells a trace where the answer to the step before ends."""
        for program in programs if self.log.is_traced else ():
            frame = program.frame() if isinstance(program, Terminal) else None
            self.log.emit(events.Acting(time.monotonic(), program.number, frame))

    def pause(self, seconds: float) -> None:
        self.loop.wait_until(lambda: False, time.monotonic() + seconds)

    def bounded(self) -> contextlib.AbstractContextManager[None]:
        """Around anything that tries the scenario's regex."""
        return self.loop.regex_bounded(self.deadline)

    def kill(self, programs: Iterable[Program]) -> None:
        self.note_acting(programs)
        for program in programs:
            program.kill()
        if not self.loop.wait_until(
            lambda: all(each.is_gone for each in programs), time.monotonic() + waits.KILL
        ):
            raise Trouble(
                f"A process was still there {spoken(waits.KILL)} after it was killed.",
                "It may be stuck on a disk or a network folder that does not answer.",
            )

    def release(self, program: Program) -> None:
        """Stop attending to a program of which nothing is left."""
        if not program.is_gone:
            return
        for hooks in reversed(self.hooks):
            hooks.before_release(program)
        if program.transcript.whole is not None or program.has_unexplained_exit:
            self.programs.released.append(program)
        program.close()
        self.programs.attended.remove(program)
        self.loop.sources.remove(program)
