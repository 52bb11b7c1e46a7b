"""A scenario in progress, as its steps see it."""

import contextlib
import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from mockrun.isolation.policy import Denial
from mockrun.isolation.sandbox import Sandbox
from mockrun.language.commands import Command
from mockrun.language.values import spoken
from mockrun.model import events
from mockrun.model.problem import Explained, Location, StepFailed, Trouble
from mockrun.model.result import Doubt, StoredSnapshot
from mockrun.model.scenario import Scenario, Settings, Step
from mockrun.model.variables import define
from mockrun.processes.keepers import Keepers
from mockrun.runtime.event_log import EventLog
from mockrun.runtime.scope import Scope
from mockrun.terminal.listening import Listening
from mockrun.terminal.loop import Loop
from mockrun.terminal.program import Program
from mockrun.terminal.settling import Settling
from mockrun.terminal.terminal import Terminal
from mockrun.vt.masking import Masker

KILL_PATIENCE = 20.0
_EXIT_STATUS_PATIENCE = 0.5
# Starting is mockrun's own work, so a step's short timeout does not apply.
START_PATIENCE = 30.0


class Observation(NamedTuple):
    finding: Denial
    step: Step | None  # in progress when it was seen


class ScenarioRun:
    """What every step needs. A feature keeps its own state in `scope`."""

    def __init__(
        self,
        scenario: Scenario,
        settings: Settings,
        scope: Scope,
        sandbox: Sandbox,
        keepers: Keepers,
        loop: Loop,
    ) -> None:
        self.scenario = scenario
        self.settings = settings
        self.scope = scope
        self.sandbox = sandbox
        self.keepers = keepers
        self.loop = loop
        self.masker = Masker()
        self.log = EventLog(is_traced=settings.step_screens)
        self.is_strict = scenario.strict or settings.strict
        self.phase: events.Phase = "set_up"
        self.programs: list[Program] = []
        self.terminals: dict[str, Terminal] = {}
        self.last_terminal: Terminal | None = None
        self.last_program: Program | None = None
        self.last_command: Command | None = None
        self.last_used: Program | None = None  # the one that a step last started or acted on
        self.released: list[Program] = []  # only those that a verdict or an artifact needs
        self.observations: list[Observation] = []
        self.snapshots: list[StoredSnapshot] = []
        self.captured: set[str] = set()  # the names that steps have given values
        # These may still fail the scenario, or doubt it. The second kind runs before `cleanup`.
        self.after_step: list[Callable[[], None]] = []
        self.after_last_step: list[Callable[[], None]] = []
        self.before_release: list[Callable[[Program], None]] = []
        self.step: Step | None = None
        self.step_began_at = 0.0
        self.last_step_began_at = 0.0
        self.terminal_name: str | None = None
        self.timeout = scenario.timeout
        self.deadline = 0.0
        self._kinds = {step.kind for step in (*scenario.steps, *scenario.cleanup)}
        self._is_live = not scenario.steps
        self._included: dict[int, dict[str, str]] = {}

    @property
    def values(self) -> dict[str, str]:
        return self.scope.variables

    def values_for(self, step: Step) -> Mapping[str, str]:
        """With those of the includes that it stands in."""
        known = self.values
        for include in step.scopes:
            if include.number not in self._included:
                self._included[include.number] = define(include.values, known)
                self.note_secrets(self._included[include.number])
            known = known | self._included[include.number]
        return known

    def capture(self, captures: Mapping[str, str]) -> None:
        """A capture wins over every other value of its name."""
        if not captures:
            return
        self.values.update(captures)
        self.captured.update(captures)
        self.note_secrets(captures)
        for include in self.step.scopes if self.step else ():
            for name in captures:
                self._included[include.number].pop(name, None)

    def note_secrets(self, values: Mapping[str, str]) -> None:
        if self.scenario.secrets:
            self.masker.add(values[name] for name in self.scenario.secrets if name in values)

    def will_use(self, *kinds: str) -> bool:
        """Whether such a step may come, so that what it needs must be kept."""
        return self._is_live or not self._kinds.isdisjoint(kinds)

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
        terminal = terminal or self.chosen_terminal or self.last_terminal
        frame = terminal.frame() if terminal else None
        doubt = Doubt(kind, location, message, hint)
        self.log.emit(events.Doubted(time.monotonic(), doubt, self.phase, frame, program))

    def observe(self, denial: Denial) -> None:
        self.observations.append(Observation(denial, self.step))
        facts = (denial.outcome, denial.action, denial.path, denial.process)
        if denial.action:
            self.log.emit(events.Denied(time.monotonic(), *facts))

    def begin(self, step: Step, terminal_name: str | None, timeout: float) -> None:
        # An `expect_not` without `for` shows nothing of how far the program has come.
        if self.step is None or self.step.kind != "expect_not" or "for" in self.step.fields:
            self.last_step_began_at = self.step_began_at
        self.step = step
        self.step_began_at = time.monotonic()
        self.terminal_name = terminal_name
        self.timeout = timeout
        self.restart_clock()
        for program in [each for each in self.programs if each.is_gone]:
            if not self.is_within_reach(program):
                self.release(program)

    def is_within_reach(self, program: Program) -> bool:
        """Whether a later step can act on it."""
        return program is self.last_terminal or program in self.terminals.values()

    def all_programs(self) -> list[Program]:
        """The released ones too, in the order in which they were started."""
        return sorted((*self.released, *self.programs), key=lambda program: program.number)

    def restart_clock(self) -> None:
        self.deadline = time.monotonic() + self.timeout

    @property
    def within(self) -> str:
        return f"within {spoken(self.timeout)}"

    @property
    def chosen_terminal(self) -> Terminal | None:
        return self.terminals.get(self.terminal_name) if self.terminal_name else self.last_terminal

    @property
    def terminal(self) -> Terminal:
        if (terminal := self.chosen_terminal) is None:
            named = f' named "{self.terminal_name}"' if self.terminal_name else ""
            raise StepFailed(
                f"No terminal{named} has been started.", 'Put a "spawn" step before this one.'
            )
        self.last_used = terminal
        return terminal

    def wait_until(
        self, condition: Callable[[], object], or_fail: Callable[[], Explained], poll: bool = False
    ) -> None:
        if not self.loop.wait_until(condition, self.deadline, poll):
            raise or_fail()

    def await_exit_status(self, terminal: Terminal) -> None:
        """The end of output can come just before the exit status that explains it."""
        if terminal.output.ended and not terminal.was_hung_up:
            self.loop.wait_until(lambda: terminal.exit, time.monotonic() + _EXIT_STATUS_PATIENCE)

    def settle(self, programs: Sequence[Program]) -> None:
        """Wait until they have finished reacting. The wait has a bound of its own."""
        settling = Settling(self.loop, lambda: programs)
        terminals = [each for each in programs if isinstance(each, Terminal)]

        def has_settled() -> bool:
            printed_at = max((each.last_activity for each in terminals), default=0.0)
            return settling.is_reached(max(printed_at, self.step_began_at))

        self.loop.wait_until(has_settled, math.inf)

    def let_react(self, programs: Sequence[Program]) -> None:
        """Before an act from outside: wait while they are busy with what the last step did.

        After any other step, the scenario has chosen its moment, and the act comes at once.
        """
        for program in programs:
            if isinstance(program, Terminal) and program.disturbed_at >= self.last_step_began_at:
                self.loop.wait_until(Listening(self.loop, program, None).is_over, math.inf)
                self.restart_clock()
        self.note_acting(programs)

    def note_acting(self, programs: Sequence[Program]) -> None:
        """Tells a trace where the answer to the step before ends."""
        for program in programs if self.log.is_traced else ():
            frame = program.frame() if isinstance(program, Terminal) else None
            self.log.emit(events.Acting(time.monotonic(), program.number, frame))

    def owing_an_answer(self) -> list[Program]:
        """The programs that have had input or a signal since they last settled."""
        return [
            each
            for each in self.programs
            if each.disturbed_at > max(each.started_at, each.settled_at)
        ]

    def pause(self, seconds: float) -> None:
        self.loop.wait_until(lambda: False, time.monotonic() + seconds)

    def bounded(self) -> contextlib.AbstractContextManager[None]:
        """Around anything that tries the scenario's regex."""
        return self.loop.regex_bounded(self.deadline)

    def members(self) -> list[int]:
        """Every live process of this scenario."""
        return [pid for program in self.programs for pid in program.members()]

    def kill(self, programs: list[Program]) -> None:
        self.note_acting(programs)
        for program in programs:
            program.kill()
        if not self.loop.wait_until(
            lambda: all(each.is_gone for each in programs), time.monotonic() + KILL_PATIENCE
        ):
            raise Trouble(
                f"A process was still there {spoken(KILL_PATIENCE)} after it was killed.",
                "It may be stuck on a disk or a network folder that does not answer.",
            )

    def release(self, program: Program) -> None:
        """Stop attending to a program of which nothing is left."""
        if program.is_gone:
            for judge in self.before_release:
                judge(program)
            if program.whole is not None or program.has_unexplained_exit:
                self.released.append(program)
            program.close()
            self.programs.remove(program)
            self.loop.sources.remove(program)
