"""One scenario, from its scratch root to its teardown. `verdict` reads the events it emits."""

import contextlib
import dataclasses
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from mockrun.isolation.inspection import inspect
from mockrun.isolation.policy import Denial
from mockrun.isolation.sandbox import Breach, Sandbox
from mockrun.isolation.scratch import Scratch
from mockrun.model import events
from mockrun.model.frame import Frame
from mockrun.model.problem import Explained
from mockrun.model.result import Failure, ScenarioResult, Status, StepResult
from mockrun.model.scenario import Step
from mockrun.play import denials, named_reads
from mockrun.play.failures import Violated, failed
from mockrun.play.host import Host
from mockrun.play.job import Job, Shared
from mockrun.play.set_up import claim_ports, set_up
from mockrun.play.stepping import milliseconds_since, perform, step_result
from mockrun.play.verdict import Verdict, final_verdict, verdict_so_far
from mockrun.runtime.run import ScenarioRun
from mockrun.runtime.scope import Scope
from mockrun.terminal.loop import Loop, Source
from mockrun.terminal.terminal import Terminal

_CLEANUP_AFTER_INTERRUPT = 3.0


class Play:
    """Call `set_up`, then `perform_all`, and always `finish`."""

    def __init__(
        self, host: Host, job: Job, interrupts: Source, send: Callable[[Any], None]
    ) -> None:
        """`send` gets the `Root`, and for a setup that passes, what is `Shared`."""
        self.job = job
        self._host = host
        self._send = send
        self.steps: list[StepResult] = []
        self._began = time.monotonic()
        self._place = job.scenario.location  # what a failure is blamed on
        self._frames: dict[Terminal, Frame] = {}  # at the failure, for the artifacts
        self._violations_seen = 0
        self._verdict = (0, Verdict())  # with the number of events that it was made from
        scenario = job.scenario
        self._root_scope = Scope()  # a setup's root outlives the rest of it
        scope = Scope()
        try:
            scratch = Scratch(job.parent, job.settings.keep)
            self._root_scope.defer(scratch.close)
            send(scratch.root)
            installations = host.installations(job)
            folders = (scenario.here, scenario.project)
            sandbox = Sandbox(
                scratch, installations, host.enforcement, *folders, job.settings.sealed
            )
        except BaseException:
            self._root_scope.close()
            raise
        self.run = ScenarioRun(
            scenario, job.settings, scope, sandbox, host.keepers, Loop(interrupts)
        )
        self.run.loop.after_turn = self._stop_at_a_violation
        scope.defer(self._close_programs)

    @property
    def verdict(self) -> Verdict:
        rulings = self.run.log.rulings
        if self._verdict[0] != len(rulings):
            self._verdict = (len(rulings), verdict_so_far(rulings, self.run.is_strict))
        return self._verdict[1]

    @property
    def status(self) -> Status:
        return self.verdict.status

    @property
    def failure(self) -> Failure | None:
        return self.verdict.failure

    @property
    def was_interrupted(self) -> bool:
        return any(each.cause == "interrupt" for each in self._failures())

    @property
    def _is_set_up(self) -> bool:
        return not any(each.phase == "set_up" for each in self._failures())

    @property
    def _is_breached(self) -> bool:
        return any(each.cause == "breach" for each in self._failures())

    def _failures(self, since: int = 0) -> list[events.Failed]:
        return [each for each in self.run.log.rulings[since:] if isinstance(each, events.Failed)]

    @contextlib.contextmanager
    def judged(self) -> Iterator[None]:
        """Whatever goes wrong inside becomes part of the verdict."""
        try:
            yield
        except Exception as error:
            self._record(error)

    def _record(self, error: Exception) -> None:
        run = self.run
        if isinstance(error, Breach):
            run.observe(Denial("violation", error.action, error.path, error.process, error.pid))
            self._violations_seen += 1
        run.log.emit(failed(run, error, self._place))
        self._keep_frames()

    def _keep_frames(self) -> None:
        if self.run.settings.artifacts and not self._frames:
            with contextlib.suppress(OSError):
                from mockrun.play import artifacts

                self._frames = artifacts.screens(self.run)

    def _stop_at_a_violation(self) -> None:
        if self.run.observations:
            count = len(denials.violations(self.run))
            if count > self._violations_seen:
                self._violations_seen = count
                raise Violated

    def set_up(self) -> bool:
        with self.judged():
            for place in set_up(self.run, self.job):
                self._place = place
        self.run.phase = "steps"
        return self._is_set_up

    def perform_all(self, steps: Iterable[Step]) -> bool:
        """Until one fails."""
        return all(self.perform(step) for step in steps)

    def perform(self, step: Step, latest: float | None = None) -> bool:
        run = self.run
        began = time.monotonic()
        number = len(self.steps)
        before = len(run.log.rulings)
        self._place = step.location
        with self.judged():
            claim_ports(run)
            perform(run, step, number, latest)
        ending = (events.Failed, events.Doubted) if run.is_strict else events.Failed
        passed = not any(isinstance(each, ending) for each in run.log.rulings[before:])
        if passed:
            run.masker.is_withholding &= self.status != "passed"
        self.steps.append(step_result(run, step, number, passed, began))
        return passed

    def end_of_steps(self) -> None:
        """What can only be judged once the last step has passed."""
        for judge in self.run.after_last_step:
            if self.status == "passed":
                with self.judged():
                    judge()

    def clear_failure(self) -> None:
        """In a live session a failed step is only an answer: the next one may be tried."""
        if self.status == "failed" and self._is_set_up:
            self.run.log.emit(events.FailureCleared(time.monotonic()))

    def finish(self) -> ScenarioResult:
        """Clean up, end everything, and give the verdict."""
        run = self.run
        artifacts = []
        try:
            for step in run.scenario.steps[len(self.steps) :]:
                self.steps.append(step_result(run, step, len(self.steps), passed=None))
            run.phase = "teardown"
            if self.failure:
                self._keep_frames()
            if self._is_set_up and self.status in ("passed", "failed"):
                with self.judged():  # so that a breach does not depend on when it was looked for
                    inspect(run.members(), run.sandbox)
            self._clean_up()
            self._tear_down()
            with self.judged():
                artifacts = self._keep_artifacts()
        finally:
            with self.judged():
                run.scope.close()
            with self.judged():
                if self.job.is_setup and self.status == "passed":
                    self._hand_over_root()
                else:
                    self._root_scope.close()
        return self._result(tuple(artifacts))

    def _hand_over_root(self) -> None:
        run = self.run
        self._host.scope.defer(self._root_scope.close)
        captured = {name: run.values[name] for name in run.captured - {"pid"}}
        secrets = tuple(run.values[name] for name in run.scenario.secrets if name in run.values)
        self._send(Shared(run.sandbox.scratch.work, captured, secrets))

    def _clean_up(self) -> None:
        run = self.run
        run.phase = "cleanup"
        is_unguarded = self._is_breached and not run.sandbox.enforcement.blocks
        may_run = self._is_set_up and not is_unguarded
        latest = time.monotonic() + _CLEANUP_AFTER_INTERRUPT if self.was_interrupted else None
        self._kill_if_unsafe(since=0)
        for step in run.scenario.cleanup:
            if not may_run:
                self.steps.append(step_result(run, step, len(self.steps), passed=None))
                continue
            before = len(run.log.rulings)
            self.perform(step, latest)
            self._kill_if_unsafe(before)
            may_run = not any(each.cause == "interrupt" for each in self._failures(before))

    def _kill_if_unsafe(self, since: int) -> None:
        """What more the programs try before they end must not cut the next cleanup step short."""
        if any(each.status == "unsafe" for each in self._failures(since)):
            self._kill_all()
            self._violations_seen = len(denials.violations(self.run))

    def _tear_down(self) -> None:
        run = self.run
        run.phase = "teardown"
        run.step = None
        with self.judged():
            orphans = [str(orphan) for program in run.programs for orphan in program.orphans()]
            if orphans:
                names = ", ".join(orphans[:10])
                run.note(f"Killed what outlived the program that started it: {names}.")
        self._kill_all()
        violations = denials.violations(run)
        if violations and not self._is_breached:
            step = violations[0].step
            self._place = step.location if step else self._place
            self._record(Violated())
        if self.status == "passed":
            with self.judged():
                named_reads.fail_if_denied(run)
        for note in denials.notes(run):
            run.note(note)

    def _kill_all(self) -> None:
        run = self.run
        with run.loop.undisturbed():
            while not all(program.is_gone for program in run.programs):
                try:
                    run.kill(run.programs)
                except (Explained, OSError) as error:
                    self._record(error)
                    self._close_programs()

    def _close_programs(self) -> None:
        for program in self.run.programs:
            program.close()

    def _keep_artifacts(self) -> list[str]:
        run = self.run
        failure = self.failure
        if run.scenario.collect and not run.settings.artifacts:
            run.note("Nothing was collected, because --artifacts was not given.")
        if not run.settings.artifacts or not (failure or run.scenario.collect):
            return []
        from mockrun.play import artifacts

        self._place = run.scenario.where("collect")
        folder = artifacts.folder_for(self.job)
        kept = []
        if failure:
            parts = (
                str(failure.location),
                failure.message,
                failure.hint,
                failure.detail,
                failure.diff,
            )
            text = "\n".join(parts).strip() + "\n"
            kept += artifacts.keep_terminals(run, folder, self._frames, text)
        if run.scenario.collect and self._is_set_up:
            kept += artifacts.collect(run, folder)
        return kept

    def _result(self, artifacts: tuple[str, ...]) -> ScenarioResult:
        run = self.run
        scratch = run.sandbox.scratch
        verdict = final_verdict(run.log.rulings, run.is_strict, run.scenario)
        result = dataclasses.replace(
            self.job.result(verdict.status, verdict.failure, verdict.reason),
            duration_ms=milliseconds_since(self._began),
            steps=tuple(self.steps),
            strangers=denials.strangers(run),
            isolation=denials.isolation_report(run),
            notes=verdict.notes,
            doubts=verdict.doubts,
            kept_root=scratch.path if scratch.keep else None,
            artifacts=artifacts,
            snapshots=tuple(run.snapshots),
            events=run.log.trace(run.masker, has_passed=verdict.status == "passed"),
            has_secrets=bool(run.masker),
        )
        return run.masker.everywhere(result)
