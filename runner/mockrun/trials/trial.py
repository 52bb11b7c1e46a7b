"""A scenario that is played to learn from it: observed, and perhaps with one fault put in."""

import time
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from mockrun.engine.hooks import Hooks
from mockrun.engine.session import Session, upcoming
from mockrun.language.registry import STEPS
from mockrun.model import events
from mockrun.model.observed import Observed, Outcome
from mockrun.model.result import ScenarioResult
from mockrun.model.scenario import Scenario, Step
from mockrun.model.variables import expand
from mockrun.processes.channel import Channel
from mockrun.processes.messages import Exited
from mockrun.terminal.program import Program
from mockrun.text.text_view import as_text
from mockrun.trials.observer import Observer
from mockrun.trials.pacing import Impatience, Pace, await_answer

FaultKind = Literal["silent", "exit", "input", "extra"]

_UNUSUAL_STATUS = 97  # not 1, which a scenario may allow beside 0
_EXTRA_LINE = b"\r\nwarning: this line is new\r\n"


class Fault(NamedTuple):
    kind: FaultKind
    step: int  # the one that starts the program, that is withheld, or whose answer gets more
    code: int = 0  # for `exit`: the program's own status

    @property
    def wrong_code(self) -> int:
        return 0 if self.code else _UNUSUAL_STATUS


class Trial(NamedTuple):
    scenario: Scenario
    fault: Fault | None = None
    seconds: tuple[float, ...] = ()  # with a fault: what each step took without it
    # Unless it is None, each input waits for the whole answer to the one before, by that step.
    paces: Mapping[int, Pace] | None = None

    def play(self, session: Session, _: Channel) -> ScenarioResult:
        """A driver, for the worker."""
        observed = _TrialPlayer(self, session).play() if session.open() else None
        result = session.close()
        if observed:
            outcomes = tuple(_with_pipes(each, result) for each in observed.outcomes)
            masker = session.run.masker
            if self.paces is not None:  # for a recording
                masker = masker.of_wholes()
            observed = masker.everywhere(observed._replace(outcomes=outcomes))
        return result._replace(extra=observed)


class _WrongExit(Hooks):
    """Changes the status of the programs that one step starts. One that retries starts several."""

    fault: Fault
    step: Step

    def program_exited(self, program: Program) -> None:
        if program.location is self.step.location and program.exit == Exited(self.fault.code):
            program.exit = Exited(self.fault.wrong_code)


class _TrialPlayer:
    def __init__(self, trial: Trial, session: Session) -> None:
        self._trial = trial
        self._session = session
        self._run = session.run
        self._silenced: Program | None = None
        self._last_action: int | None = None

    def play(self) -> Observed | None:
        """None unless all steps pass."""
        session = self._session
        steps = session.job.scenario.steps
        with session.judged():
            observer = self._run.part(Observer)
            if self._trial.fault:
                self._run.part(Impatience).seconds = self._trial.seconds
            for number, step in enumerate(steps):
                self._before(observer, step, number)
                if not self._do(step, number, upcoming(steps, number)):
                    return None
                self._after(observer, step, number)
            self._await_answer()
            session.conclude()
            if session.status == "passed":
                return observer.observed()
        return None

    def _before(self, observer: Observer, step: Step, number: int) -> None:
        run = self._run
        spec = STEPS[step.kind]
        if spec.starts or spec.redraws or spec.sends_input:
            self._await_answer()
        observer.begin_step(number)
        if spec.starts or _may_write_itself(step):
            observer.take_files()
        if self._silenced and spec.sends_input:
            name = expand(step.fields.get("terminal", ""), run.variables.for_step(step))
            terminal = run.programs.terminal(name)
            if terminal and terminal is self._silenced:
                # Whether typing fails depends on how soon a program exits, which proves nothing.
                terminal.typing.is_ready = True

    def _do(self, step: Step, number: int, later: Sequence[Step]) -> bool:
        fault = self._trial.fault
        if fault is None or fault.step != number:
            return self._session.do(step, later)
        if fault.kind == "input":
            self._session.skip(step)
            return True
        if fault.kind == "exit":
            wrong_exit = self._run.part(_WrongExit)
            wrong_exit.fault = fault
            wrong_exit.step = step
            return self._session.do(step, later)
        if fault.kind == "extra":
            return self._do_with_more_output(step, later)
        return self._do_silently(step, later)

    def _do_with_more_output(self, step: Step, later: Sequence[Step]) -> bool:
        if not self._session.do(step, later):
            return False
        terminal = self._run.terminal
        await_answer(self._run, terminal, None)
        terminal.display.feed(_EXTRA_LINE, time.monotonic())
        terminal.output.append(_EXTRA_LINE)
        return True

    def _do_silently(self, step: Step, later: Sequence[Step]) -> bool:
        fields = {key: value for key, value in step.fields.items() if key != "shell"}
        fields["command"] = ["${mock}", "exit", "0"]
        if not self._session.do(step._replace(fields=fields), later):
            return False
        program = self._run.programs.last_started
        assert program
        self._silenced = program
        self._run.loop.wait_until(lambda: program.is_gone, time.monotonic() + self._run.timeout)
        return True

    def _after(self, observer: Observer, step: Step, number: int) -> None:
        run = self._run
        spec = STEPS[step.kind]
        has_a_command = "command" in spec.record.properties  # which a fault can replace
        if spec.starts and has_a_command and run.programs.last_started:
            observer.after_start(run.programs.last_started)
        elif spec.starts or _may_write_itself(step):
            observer.after_own_write()
        elif spec.needs_terminal(step.fields) and run.chosen_terminal:
            observer.after_terminal_step(run.chosen_terminal, spec.reads_stream)
        if spec.starts == "terminal" or spec.redraws or spec.sends_input:
            self._last_action = number

    def _await_answer(self) -> None:
        paces = self._trial.paces
        terminal = self._run.chosen_terminal
        if paces is not None and terminal and self._last_action is not None:
            await_answer(self._run, terminal, paces.get(self._last_action))
        self._last_action = None


def _may_write_itself(step: Step) -> bool:
    spec = STEPS[step.kind]
    return not (spec.starts or spec.asserts or spec.needs_terminal(step.fields))


def _with_pipes(outcome: Outcome, result: ScenarioResult) -> Outcome:
    """A `run` step has let go of its output by its end, but the trace has it."""
    program = None
    for event in result.events:
        if isinstance(event, events.StepEnded) and event.number == outcome.step:
            program = event.program
    printed = {"stdout": bytearray(), "stderr": bytearray(), "terminal": bytearray()}
    for event in result.events:
        if isinstance(event, events.OutputRead) and event.program == program:
            printed[event.stream] += event.data
    # A pipe that holds only escape sequences is not empty.
    texts = {name: as_text(bytes(data)) or " " * bool(data) for name, data in printed.items()}
    return outcome._replace(stdout=texts["stdout"], stderr=texts["stderr"])
