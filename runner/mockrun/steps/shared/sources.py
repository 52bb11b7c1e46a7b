"""The things that checks wait on: what a terminal shows, and what is on the disk."""

import time
from collections.abc import Callable
from typing import NamedTuple

from mockrun.engine import explaining
from mockrun.engine.hooks import Hooks
from mockrun.engine.run import Run
from mockrun.isolation.paths import is_within
from mockrun.language.values import spoken
from mockrun.model.frame import Frame
from mockrun.model.problem import StepFailed
from mockrun.processes.activity import Activity
from mockrun.steps.shared import hints
from mockrun.steps.shared.checking import CheckSource, State
from mockrun.terminal.piped import PipedProgram
from mockrun.terminal.program import Program
from mockrun.terminal.terminal import Terminal


class DisplayState(NamedTuple):
    frame: Frame
    title: str | None
    clipboard: str | None
    bells: int


def shown_by(terminal: Terminal, scrollback: bool = False) -> DisplayState:
    display = terminal.display
    return DisplayState(terminal.frame(scrollback), display.title, display.clipboard, display.bells)


class BeforeInput(Hooks):
    """What each terminal showed. It takes the emulator, so only checks of a screen ask for it."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.shown: dict[Terminal, DisplayState] = {}

    def before_input(self, terminal: Terminal) -> None:
        self.shown[terminal] = shown_by(terminal)


class TerminalSource(CheckSource[State]):
    def __init__(
        self, run: Run, part: Callable[[DisplayState], State], scrollback: bool = False
    ) -> None:
        self._scrollback = scrollback
        super().__init__(run)
        self._terminal = run.terminal
        self._part = part
        self._terminal.read()

    def state(self) -> State:
        return self._part(shown_by(self._terminal, self._scrollback))

    def is_final(self) -> bool:
        return self._terminal.output.ended

    def programs(self) -> list[Program]:
        """What was typed into another terminal may be on its way to this one."""
        return list(dict.fromkeys([self._terminal, *self.run.programs.owing_an_answer()]))

    def _is_silent_since_an_act_elsewhere(self) -> bool:
        moments = [each.disturbed_at for each in self.run.programs.owing_an_answer()]
        if isinstance(self.run.programs.last_started, PipedProgram):
            moments.append(self.run.programs.last_started.started_at)
        return self._terminal.last_activity < max(moments, default=0.0)

    def before_input(self, state: State) -> list[State]:
        if self._is_silent_since_an_act_elsewhere():
            return [state]
        shown = self.run.part(BeforeInput).shown.get(self._terminal)
        if shown is None:
            return []
        if self._scrollback:
            # The scrollback is too dear to draw at every input, so it may have been as it is now.
            return [state]
        return [self._part(shown)]

    def is_starting(self) -> bool:
        terminal = self._terminal
        return not terminal.output.spool.end and terminal.activity() is not Activity.LISTENING

    def explain(self, failure: StepFailed) -> None:
        self.run.await_exit_status(self._terminal)
        if self.is_final():
            failure.message += f"\n{explaining.ending(self._terminal)}."
        elif time.monotonic() >= self.run.deadline:
            failure.message += f"\nmockrun waited {spoken(self.run.timeout)}. "
            failure.message += explaining.state(self._terminal, "The program")
        failure.hint = failure.hint or hints.waiting_hint(self.run, self._terminal)


class DiskSource(CheckSource[State]):
    polls = True

    def __init__(
        self,
        run: Run,
        path: str,
        state: Callable[[], State],
        changed_at: Callable[[State], int],
    ) -> None:
        """`changed_at` gives the time of a state's last change, in nanoseconds since 1970."""
        super().__init__(run)
        self._is_ours = is_within(path, run.sandbox.scratch.path)
        self._state = state
        self._changed_at = changed_at

    def state(self) -> State:
        return self._state()

    def is_final(self) -> bool:
        return self._is_ours and all(program.is_gone for program in self.run.programs)

    def may_change_from_outside(self) -> bool:
        """Anyone may write outside the scratch root, where a link or "same_as" may lead too."""
        return not self._is_ours or bool(self.run.sandbox.grants.read)

    def before_input(self, state: State) -> list[State]:
        typed_into = [each for each in self.programs() if each.disturbed_at > each.started_at]
        if not typed_into:
            return []
        ago = time.monotonic() - max(each.disturbed_at for each in typed_into)
        is_older = self._changed_at(state) / 1e9 < time.time() - ago
        return [state] if is_older else []

    def explain(self, failure: StepFailed) -> None:
        if not self.is_final() and not self.run.stillness:
            failure.message += f"\nmockrun waited {spoken(self.run.timeout)}."
        failure.hint = failure.hint or hints.waiting_hint(self.run, None)
