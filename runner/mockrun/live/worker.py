"""A worker's half of a live session: after each call, it tells an agent all that has happened."""

import time

from mockrun import waits
from mockrun.engine.exits import crash_of, has_ended_badly, was_not_found
from mockrun.engine.explaining import printed
from mockrun.engine.session import Session
from mockrun.engine.view import View
from mockrun.language.registry import STEPS
from mockrun.live.messages import Pause, Progress, UncheckedExit
from mockrun.loading.open_scenario import Addition
from mockrun.model import events
from mockrun.model.scenario import Step
from mockrun.pool.messages import LookAt
from mockrun.pool.serving import SessionServer
from mockrun.processes.activity import Activity
from mockrun.processes.channel import Channel
from mockrun.terminal.piped import PipedProgram
from mockrun.terminal.terminal import Terminal
from mockrun.text.masking import WITHHELD


class LiveServer(SessionServer):
    def __init__(self, session: Session, channel: Channel, coming_secrets: frozenset[str]) -> None:
        super().__init__(session, channel, coming_secrets)
        self._rulings_told = 0
        self._constants = set(self.run.scenario.constants)
        self._values_told: dict[str, str] = {}
        # The terminals whose exit no step has looked at: each one's name, and the last line
        # after which a step could still mean it.
        self._unchecked: dict[Terminal, tuple[str | None, int]] = {}
        # The terminal of the last step that passed, and what it would show in a replay at the
        # start of the next step.
        self._left: tuple[Terminal, str] | None = None

    def state(self) -> Progress:
        return self._progress(None)

    def do(self, addition: Addition) -> Progress:
        run, session = self.run, self.session
        program_before = run.programs.last_started
        first = next((step for written in addition.written for step in written), None)
        pause = self._pause(is_waited_for=first is not None and STEPS[first.kind].asserts)
        self._constants.update(addition.constants)
        passed = self.perform(addition)
        self._await_rest()
        session.settle()
        if session.status != "passed":
            # What fails while the programs settle, such as a crash, is the last step's doing.
            passed = min(passed, len(addition.written) - 1)
        output = ""
        program = run.programs.last_started
        if isinstance(program, PipedProgram) and program is not program_before:
            output = WITHHELD if self._withholds() else printed(run, program)
        view = session.look(run.terminal_name) or session.look()
        return self._progress(view, passed, output)._replace(pause=pause)

    def passed(self, step: Step) -> None:
        self._follow_exits(step)
        self._note_screen()

    def look(self, look: LookAt) -> Progress:
        session = self.session
        if self.step is None:
            session.settle()
        view = session.look(look.terminal, look.scrollback)
        progress = Progress("passed", view=view)
        if unknown := self.unknown_terminal(look.terminal):
            progress = Progress("failed", unknown, session.look())
        if self.step:
            return self.masked(progress._replace(waiting_step=self.step.location.step_source))
        if unknown and session.status == "passed":
            return self.masked(progress._replace(unchecked_exits=self._unchecked_exits()))
        return self._progress(view)._replace(pause=self._pause(is_waited_for=True))

    def _withholds(self) -> bool:
        return self.awaits_a_secret() or self.run.masker.is_withholding

    def _pause(self, is_waited_for: bool) -> Pause | None:
        """The caller may have waited for something that no step waits for."""
        if self._left is None:
            return None
        terminal, early = self._left
        screen = terminal.frame().text
        seconds = max(0.0, terminal.last_activity - terminal.disturbed_at)
        if terminal.display.on_alternate_screen:
            seconds = min(seconds, waits.FULL_SCREEN_ANSWER)
        pause = Pause(screen, seconds, screen != early and not is_waited_for)
        return self.masked(pause)

    def _await_rest(self) -> None:
        """Input waits by itself for a program that is busy, but not for one that has a timer."""
        terminal = self.run.chosen_terminal
        if terminal is None or self.session.status != "passed":
            return
        deadline = time.monotonic() + terminal.settling_bound.seconds
        with self.session.judged():
            self.run.loop.wait_until(
                lambda: terminal.activity() is not Activity.BUSY, deadline, poll=True
            )
        self._note_screen()

    def _note_screen(self) -> None:
        if terminal := self.run.chosen_terminal:
            self._left = (terminal, terminal.frame().text)

    def _follow_exits(self, step: Step) -> None:
        run = self.run
        if STEPS[step.kind].starts == "terminal":
            self._unchecked[run.terminal] = (run.terminal_name, step.own_line)
        elif STEPS[step.kind].checks_exit:
            self._unchecked.pop(run.terminal, None)
        for terminal, (name, _) in self._unchecked.items():
            if terminal is run.programs.terminal(name):
                self._unchecked[terminal] = (name, step.own_line)

    def _progress(self, view: View | None, passed: int = 0, output: str = "") -> Progress:
        run = self.run
        rulings = run.log.rulings[self._rulings_told :]
        self._rulings_told = len(run.log.rulings)
        doubts = [each.doubt for each in rulings if isinstance(each, events.Doubted)]
        captures = []
        for name, value in run.values.items():
            if self._values_told.get(name) != value and name not in self._constants:
                captures.append((name, value))
        self._values_told = dict(run.values)
        progress = Progress(
            self.session.status,
            self.session.failure,
            view,
            passed,
            tuple(captures),
            output,
            () if self.session.is_strict else tuple(dict.fromkeys(doubts)),
            tuple(each.text for each in rulings if isinstance(each, events.Noted)),
            self._unchecked_exits(),
        )
        return self.masked(progress)

    def _unchecked_exits(self) -> tuple[UncheckedExit, ...]:
        exits = []
        for terminal, (name, line) in self._unchecked.items():
            terminal.intent.is_exit_checked = False  # A step that failed does not count.
            if not (terminal.exit and has_ended_badly(terminal)):
                continue
            # Nobody means these, so an export must go on failing for them.
            if not (crash_of(terminal) or was_not_found(terminal)):
                exits.append(UncheckedExit(terminal.exit, name, line))
        return tuple(exits)
