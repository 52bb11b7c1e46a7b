"""A worker's half of a live session: a scenario that is given its steps as it goes."""

import dataclasses
import math
import time

from mockrun.engine.exits import crash_of, has_ended_badly, was_not_found
from mockrun.engine.explaining import printed
from mockrun.engine.session import Session, upcoming
from mockrun.engine.set_up import claim_ports
from mockrun.engine.view import View
from mockrun.language.registry import STEPS
from mockrun.live.messages import Look, Pause, Perform, Progress, Seen, UncheckedExit
from mockrun.model import events
from mockrun.model.result import Failure, ScenarioResult
from mockrun.model.scenario import Scenario, Step
from mockrun.processes.activity import Activity
from mockrun.processes.channel import Channel
from mockrun.terminal.loop import Handlers
from mockrun.terminal.piped import PipedProgram
from mockrun.terminal.terminal import Terminal

# A screen that keeps changing seems to answer for as long as the caller takes.
_LONGEST_FULL_SCREEN_ANSWER = 2.0


def serve(coming_secrets: frozenset[str], session: Session, channel: Channel) -> ScenarioResult:
    """A driver. Output is withheld until the `coming_secrets` are captured."""
    if session.open():
        _LivePlay(session, channel, coming_secrets).serve()
        session.conclude()
    return session.close()


class _LivePlay:
    def __init__(self, session: Session, channel: Channel, coming_secrets: frozenset[str]) -> None:
        self._session = session
        self._run = session.run
        self._channel = channel
        self._coming_secrets = coming_secrets
        self._step: Step | None = None  # the one in progress
        self._rulings_told = 0
        self._constants = set(session.run.scenario.constants)
        self._values_told: dict[str, str] = {}
        # The terminals whose exit no step has looked at: each one's name, and the last line
        # after which a step could still mean it.
        self._unchecked: dict[Terminal, tuple[str | None, int]] = {}
        # The terminal of the last step that passed, and what it would show in a replay at the
        # start of the next step.
        self._left: tuple[Terminal, str] | None = None
        self._run.loop.sources.append(self)

    def serve(self) -> None:
        """Until it is told to finish, or worse happens than a failed step."""
        self._channel.send(self._progress(None))
        while self._can_go_on():
            self._session.forgive()
            message = self._next_message()
            if isinstance(message, Perform):
                self._channel.send(self._perform(message.scenario))
            elif isinstance(message, Look):
                self._channel.send(Seen(self._look(message)))
            else:
                return

    def attend(self, readers: Handlers, writers: Handlers) -> None:
        """As a source of the wait loop, it answers a look while a step waits."""
        if self._step is None:
            return
        messages = self._channel.messages
        for look in [each for each in messages if isinstance(each, Look)]:
            messages.remove(look)
            location = self._step.location
            source = dict(location.excerpt).get(location.line, "").strip().removeprefix("- ")
            view = self._session.look(look.terminal, look.scrollback)
            progress = self._unknown_terminal(look.terminal) or Progress("passed", view=view)
            self._channel.send(Seen(self._masked(progress._replace(waiting_step=source))))

    def _can_go_on(self) -> bool:
        return self._session.status in ("passed", "failed")

    def _next_message(self) -> object:
        """The programs are read and watched meanwhile. What fails then is the next answer."""
        with self._session.judged():
            self._run.loop.wait_until(lambda: self._channel.messages, math.inf)
        if not self._can_go_on():
            return None
        return self._channel.receive()

    def _perform(self, scenario: Scenario) -> Progress:
        run = self._run
        program_before = run.programs.last_started
        pause = self._pause(is_waited_for=STEPS[scenario.steps[0].kind].asserts)
        passed = 0
        if self._session.status == "passed":
            passed = self._perform_until_a_failure(scenario)
            self._await_rest()
            self._session.settle()
        else:
            run.note("This failure came before the call, so none of its steps was done.")
        output = ""
        if (
            isinstance(run.programs.last_started, PipedProgram)
            and run.programs.last_started is not program_before
        ):
            output = printed(run, run.programs.last_started)
        view = self._session.look(run.terminal_name) or self._session.look()
        return self._progress(view, passed=passed, output=output)._replace(pause=pause)

    def _pause(self, is_waited_for: bool) -> Pause | None:
        """The caller may have waited for something that no step waits for."""
        if self._left is None:
            return None
        terminal, early = self._left
        screen = terminal.frame().text
        seconds = max(0.0, terminal.last_activity - terminal.disturbed_at)
        if terminal.display.on_alternate_screen:
            seconds = min(seconds, _LONGEST_FULL_SCREEN_ANSWER)
        pause = Pause(screen, seconds, screen != early and not is_waited_for)
        return self._run.masker.everywhere(pause)

    def _await_rest(self) -> None:
        """Input waits by itself for a program that is busy, but not for one that has a timer."""
        terminal = self._run.chosen_terminal
        if terminal is None or self._session.status != "passed":
            return
        deadline = time.monotonic() + terminal.settling_bound.seconds
        with self._session.judged():
            self._run.loop.wait_until(
                lambda: terminal.activity() is not Activity.BUSY, deadline, poll=True
            )
        self._note_screen()

    def _note_screen(self) -> None:
        if terminal := self._run.chosen_terminal:
            self._left = (terminal, terminal.frame().text)

    def _perform_until_a_failure(self, scenario: Scenario) -> int:
        """Return how many passed."""
        run = self._run
        run.scenario = dataclasses.replace(run.scenario, cleanup=scenario.cleanup)
        for name, value in scenario.constants.items():
            run.values.setdefault(name, value)
        self._constants.update(scenario.constants)
        with self._session.judged():
            claim_ports(run, scenario.ports)
        passed = 0
        for step in scenario.steps:
            self._step = step
            has_passed = self._session.do(step, upcoming(scenario.steps, passed))
            self._step = None
            if not has_passed:
                break
            self._follow_exits(step)
            self._note_screen()
            passed += 1
        return passed

    def _follow_exits(self, step: Step) -> None:
        run = self._run
        line = step.included_at or step.location.line
        if STEPS[step.kind].starts == "terminal":
            self._unchecked[run.terminal] = (run.terminal_name, line)
        elif STEPS[step.kind].checks_exit:
            self._unchecked.pop(run.terminal, None)
        for terminal, (name, _) in self._unchecked.items():
            if terminal is run.programs.terminal(name):
                self._unchecked[terminal] = (name, line)

    def _look(self, look: Look) -> Progress:
        self._session.settle()
        if self._session.status == "passed" and (unknown := self._unknown_terminal(look.terminal)):
            return self._masked(unknown._replace(unchecked_exits=self._unchecked_exits()))
        progress = self._progress(self._session.look(look.terminal, look.scrollback))
        return progress._replace(pause=self._pause(is_waited_for=True))

    def _unknown_terminal(self, name: str | None) -> Progress | None:
        if not name or name in self._run.programs.named:
            return None
        failure = Failure(
            self._run.scenario.location._replace(line=0, excerpt=()),
            f'No terminal is named "{name}".',
            f"Named so far: {', '.join(self._run.programs.named) or 'none'}.",
        )
        return Progress("failed", failure, self._session.look())

    def _progress(self, view: View | None, passed: int = 0, output: str = "") -> Progress:
        run = self._run
        rulings = run.log.rulings[self._rulings_told :]
        self._rulings_told = len(run.log.rulings)
        doubts = [each.doubt for each in rulings if isinstance(each, events.Doubted)]
        captures = []
        for name, value in run.values.items():
            if self._values_told.get(name) != value and name not in self._constants:
                captures.append((name, value))
        self._values_told = dict(run.values)
        progress = Progress(
            self._session.status,
            self._session.failure,
            view,
            passed,
            tuple(captures),
            output,
            () if self._session.is_strict else tuple(dict.fromkeys(doubts)),
            tuple(each.text for each in rulings if isinstance(each, events.Noted)),
            self._unchecked_exits(),
        )
        return self._masked(progress)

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

    def _masked(self, progress: Progress) -> Progress:
        masker = self._run.masker
        was_withholding = masker.is_withholding
        masker.is_withholding |= not self._coming_secrets <= self._run.variables.captured
        if masker.is_withholding:
            progress = progress._replace(output=masker.excerpt(progress.output))
        masked = masker.everywhere(progress)
        masker.is_withholding = was_withholding
        return masked
