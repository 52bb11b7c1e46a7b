"""A scenario that is played to learn from it: observed, and perhaps with one fault put in."""

import dataclasses
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from mockrun.isolation.scratch import Root
from mockrun.model import events
from mockrun.model.observed import Observed, Outcome
from mockrun.model.result import ScenarioResult
from mockrun.model.scenario import Scenario, Step
from mockrun.model.variables import expand
from mockrun.play.host import Host
from mockrun.play.job import Job
from mockrun.play.observer import Observer
from mockrun.play.pacing import Impatience, Pace, await_answer
from mockrun.play.play import Play
from mockrun.play.stepping import step_result
from mockrun.processes.messages import Exited
from mockrun.steps import STEPS
from mockrun.terminal.loop import Source
from mockrun.terminal.program import Program
from mockrun.vt.text_view import as_text

FaultKind = Literal["silent", "exit", "input"]

_UNUSUAL_STATUS = 97  # not 1, which a scenario may allow beside 0


class Fault(NamedTuple):
    kind: FaultKind
    step: int  # the one that starts the program, or that is withheld
    code: int = 0  # for `exit`: the program's own status

    @property
    def wrong_code(self) -> int:
        return 0 if self.code else _UNUSUAL_STATUS


@dataclass(frozen=True)
class Trial(Scenario):
    fault: Fault | None = None
    seconds: tuple[float, ...] = ()  # with a fault: what each step took without it
    # Unless it is None, each input waits for the whole answer to the one before, by that step.
    paces: Mapping[int, Pace] | None = field(default=None, repr=False)

    @staticmethod
    def of(scenario: Scenario) -> "Trial":
        names = [each.name for each in dataclasses.fields(Scenario)]
        return Trial(**{name: getattr(scenario, name) for name in names})


@dataclass(frozen=True)
class TrialResult(ScenarioResult):
    observed: Observed | None = field(default=None, repr=False)  # if all its steps passed


class TrialPlay(Play):
    def __init__(
        self, host: Host, job: Job, interrupts: Source, on_root: Callable[[Root], None]
    ) -> None:
        super().__init__(host, job, interrupts, on_root)
        assert isinstance(job.scenario, Trial)
        self._trial = job.scenario
        self._observer: Observer | None = None
        self._observed: Observed | None = None
        self._silenced: Program | None = None
        self._last_action: int | None = None
        self._impatience = Impatience(self.run, self._trial.seconds)
        self.run.loop.sources.append(self._impatience)

    def set_up(self) -> bool:
        if super().set_up():
            with self.judged():
                self._observer = Observer(self.run)
        return self.status == "passed"

    def perform(self, step: Step, latest: float | None = None) -> bool:
        number = len(self.steps)
        if self.run.phase != "steps" or self._observer is None:
            return self._perform_impatiently(step, number, latest)
        with self.judged():
            self._before(self._observer, step, number)
        if self.status != "passed":
            return False
        fault = self._trial.fault
        if fault and fault.step == number:
            passed = self._perform_with_fault(step, fault)
        else:
            passed = self._perform_impatiently(step, number, latest)
        if passed:
            with self.judged():
                self._after(self._observer, step, number)
        return self.status == "passed"

    def _perform_impatiently(self, step: Step, number: int, latest: float | None = None) -> bool:
        spec = STEPS[step.kind]
        if self._trial.fault and (spec.asserts or spec.sends_input):
            self._impatience.begin(number, is_input=spec.sends_input)
        try:
            return super().perform(step, latest)
        finally:
            self._impatience.end()

    def _before(self, observer: Observer, step: Step, number: int) -> None:
        run = self.run
        spec = STEPS[step.kind]
        if spec.starts or spec.redraws or spec.sends_input:
            self._await_answer()
        observer.begin_step(number)
        if spec.starts or _may_write_itself(step):
            observer.take_files()
        if self._silenced and spec.sends_input:
            name = expand(step.fields.get("terminal", ""), run.values_for(step))
            terminal = run.terminals.get(name) if name else run.last_terminal
            if terminal and terminal is self._silenced:
                # Whether typing fails depends on how soon a program exits, which proves nothing.
                terminal.is_ready_for_input = True

    def _after(self, observer: Observer, step: Step, number: int) -> None:
        run = self.run
        spec = STEPS[step.kind]
        if spec.starts and run.last_program:
            observer.after_start(run.last_program)
        elif _may_write_itself(step):
            observer.after_own_write()
        elif spec.needs_terminal(step.fields) and run.chosen_terminal:
            observer.after_terminal_step(run.chosen_terminal, spec.reads_stream)
        if spec.starts == "terminal" or spec.redraws or spec.sends_input:
            self._last_action = number

    def _await_answer(self) -> None:
        paces = self._trial.paces
        terminal = self.run.chosen_terminal
        if paces is not None and terminal and self._last_action is not None:
            await_answer(self.run, terminal, paces.get(self._last_action))
        self._last_action = None

    def _perform_with_fault(self, step: Step, fault: Fault) -> bool:
        if fault.kind == "input":
            self.steps.append(step_result(self.run, step, fault.step, passed=None))
            return True
        if fault.kind == "exit":
            self._change_exit(step, fault)
            return self._perform_impatiently(step, fault.step)
        fields = {key: value for key, value in step.fields.items() if key != "shell"}
        fields["command"] = ["${mock}", "exit", "0"]
        if not self._perform_impatiently(step._replace(fields=fields), fault.step):
            return False
        program = self.run.last_program
        assert program
        self._silenced = program
        with self.judged():
            self.run.loop.wait_until(lambda: program.is_gone, time.monotonic() + self.run.timeout)
        return True

    def _change_exit(self, step: Step, fault: Fault) -> None:
        """The status is changed in the turn of the loop that brings it, before any step sees it."""
        run = self.run
        faulted: set[Program] = set()
        earlier = set(run.programs)
        after_turn = run.loop.after_turn

        def change_status() -> None:
            if run.step is step and run.last_program and run.last_program not in earlier:
                faulted.add(run.last_program)  # a step that retries starts several
            for program in faulted:
                if program.exit == Exited(fault.code):
                    program.exit = Exited(fault.wrong_code)
            after_turn()

        run.loop.after_turn = change_status

    def end_of_steps(self) -> None:
        if self.status == "passed":
            with self.judged():
                self._await_answer()
        super().end_of_steps()
        if self._observer and self.status == "passed":
            with self.judged():
                self._observed = self._observer.observed()

    def finish(self) -> TrialResult:
        result = super().finish()
        observed = self._observed
        if observed:
            outcomes = tuple(_with_pipes(each, result) for each in observed.outcomes)
            is_for_a_recording = self._trial.paces is not None
            masker = self.run.masker.of_wholes() if is_for_a_recording else self.run.masker
            observed = masker.everywhere(observed._replace(outcomes=outcomes))
        fields = {each.name: getattr(result, each.name) for each in dataclasses.fields(result)}
        return TrialResult(**fields, observed=observed)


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
        if isinstance(event, events.Output) and event.program == program:
            printed[event.stream] += event.data
    return outcome._replace(
        stdout=as_text(bytes(printed["stdout"])), stderr=as_text(bytes(printed["stderr"]))
    )
