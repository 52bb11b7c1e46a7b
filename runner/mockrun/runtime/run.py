"""A scenario in progress, as its steps see it."""

import contextlib
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

from mockrun.isolation.policy import Denial
from mockrun.isolation.sandbox import Sandbox
from mockrun.language.values import spoken
from mockrun.model.problem import Explained, StepFailed, Trouble
from mockrun.model.result import Doubt, StoredSnapshot
from mockrun.model.scenario import Scenario, Settings, Step
from mockrun.processes.keepers import Keepers
from mockrun.terminal.loop import Loop
from mockrun.terminal.program import Program
from mockrun.terminal.terminal import Terminal
from mockrun.vt.masking import Masker

KILL_PATIENCE = 20.0
_EXIT_STATUS_PATIENCE = 0.5
START_PATIENCE = 30.0  # starting is mockrun's own work, so a step's short timeout does not apply


class Observation(NamedTuple):
    finding: Denial
    step: Step | None  # in progress when it was seen


class ScenarioRun:
    def __init__(
        self,
        scenario: Scenario,
        settings: Settings,
        sandbox: Sandbox,
        keepers: Keepers,
        loop: Loop,
        masker: Masker,
    ) -> None:
        self.scenario, self.settings, self.sandbox = scenario, settings, sandbox
        self.keepers, self.loop, self.masker = keepers, loop, masker
        self.values: dict[str, str] = {}
        self.env: dict[str, str] = {}
        self.programs: list[Program] = []
        self.terminals: dict[str, Terminal] = {}
        self.last_terminal: Terminal | None = None
        self.last_program: Program | None = None
        self.observations: list[Observation] = []
        self.notes: list[str] = []
        self.doubts: list[Doubt] = []
        self.is_strict = scenario.strict or settings.strict
        self.snapshots: list[StoredSnapshot] = []
        self.home_as_made: Mapping[str, object] = {}
        self.step: Step | None = None
        self.terminal_name: str | None = None
        self.timeout = scenario.timeout
        self.deadline = 0.0

    def begin(self, step: Step, terminal_name: str | None, timeout: float) -> None:
        self.step, self.terminal_name, self.timeout = step, terminal_name, timeout
        self.restart_clock()
        in_use = (self.last_terminal, *self.terminals.values())
        for program in [each for each in self.programs if each.is_gone and each not in in_use]:
            self.release(program)  # no later step can name it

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

    def pause(self, seconds: float) -> None:
        self.loop.wait_until(lambda: False, time.monotonic() + seconds)

    def bounded(self) -> contextlib.AbstractContextManager[None]:
        """Around anything that tries the scenario's regex."""
        return self.loop.regex_bounded(self.deadline)

    def capture(self, captures: Mapping[str, str]) -> None:
        if captures:
            self.values.update(captures)
            self.note_secrets(captures)

    def note_secrets(self, values: Mapping[str, str]) -> None:
        if self.scenario.secrets:
            self.masker.add(values[name] for name in self.scenario.secrets if name in values)

    def observe(self, finding: Denial) -> None:
        self.observations.append(Observation(finding, self.step))

    def members(self) -> list[int]:
        """Every live process of this scenario."""
        return [pid for program in self.programs for pid in program.members()]

    def kill(self, programs: list[Program]) -> None:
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
            program.close()
            self.programs.remove(program)
            self.loop.sources.remove(program)
