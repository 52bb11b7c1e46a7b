"""One scenario, from its scratch root to its teardown. Every tool is a loop over this.

    session.open()       makes the root, and sets the scenario up
    session.do(step)     as often as the caller likes
    session.look()       at a terminal
    session.conclude()   judges what only the end can show
    session.close()      always: cleans up, ends everything, and gives the verdict

None of these raises. Whatever goes wrong becomes an event, and `verdict` reads the events.
"""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from mockrun import waits
from mockrun.engine import artifacts, denials, verdict
from mockrun.engine.failures import Violated, failed
from mockrun.engine.host import Host
from mockrun.engine.job import Job, Shared
from mockrun.engine.run import Run
from mockrun.engine.set_up import set_up
from mockrun.engine.stepping import may_show_a_secret, milliseconds_since, perform, step_result
from mockrun.engine.view import View
from mockrun.isolation.inspection import inspect
from mockrun.isolation.sandbox import Breach, Sandbox
from mockrun.isolation.scratch import Scratch
from mockrun.model import events
from mockrun.model.frame import Frame
from mockrun.model.problem import Explained
from mockrun.model.result import Failure, ScenarioResult, Status, StepResult
from mockrun.model.scenario import Step
from mockrun.processes.activity import Activity
from mockrun.terminal.loop import Loop, LoopSource
from mockrun.terminal.terminal import Terminal


class Session:
    def __init__(
        self, host: Host, job: Job, interrupts: LoopSource, send: Callable[[Any], None]
    ) -> None:
        """`send` gets the `Root`, and for a setup that passes, what is `Shared`."""
        self.job = job
        self.steps: list[StepResult] = []
        self._host = host
        self._send = send
        self._began = time.monotonic()
        self.is_strict = job.scenario.strict or job.settings.strict
        self._standing: events.Failed | None = None
        self._rulings_read = 0
        self._frames: dict[Terminal, Frame] = {}  # at the failure, for the artifacts
        self._violations_seen = 0
        self._is_handed_over = False
        self._is_concluded = False
        with contextlib.ExitStack() as root:
            scratch = Scratch(job.parent, job.settings.keep)
            root.callback(scratch.close)
            send(scratch.root)
            folders = (job.scenario.here, job.scenario.project)
            sandbox = Sandbox(
                scratch, host.installations(job), host.enforcement, *folders, job.settings.sealed
            )
            self._root = root.pop_all()  # a setup's root outlives the rest of it
        loop = Loop(interrupts, self._stop_at_a_violation)
        self.run = Run(job.scenario, job.settings, sandbox, host.keepers, loop)
        self.run.resources.callback(self._close_programs)

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        if self.run.phase != "teardown":  # the caller has not got as far as closing it
            self.close()

    @property
    def standing(self) -> events.Failed | None:
        """The failure that counts so far."""
        rulings = self.run.log.rulings
        for event in rulings[self._rulings_read :]:
            self._standing, _ = verdict.weigh(self._standing, event, self.is_strict)
        self._rulings_read = len(rulings)
        return self._standing

    @property
    def status(self) -> Status:
        return self.standing.status if self.standing else "passed"

    @property
    def failure(self) -> Failure | None:
        return self.standing.failure if self.standing else None

    @property
    def may_pass_next_time(self) -> bool:
        has_failed_in_a_step = self.standing is not None and self.standing.phase == "steps"
        return has_failed_in_a_step and self.status == "failed" and not self.was_interrupted

    @property
    def was_interrupted(self) -> bool:
        return any(each.cause == "interrupt" for each in self._failures())

    def open(self) -> bool:
        with self.judged():
            set_up(self.run, self.job)
        self.run.phase = "steps"
        return self.status == "passed"

    def do(self, step: Step, upcoming: Sequence[Step] = (), latest: float | None = None) -> bool:
        """`upcoming` are the next steps, if they are known. `latest` cuts its timeout short."""
        run = self.run
        began = time.monotonic()
        before = len(run.log.rulings)
        run.place = step.location
        run.masker.is_withholding |= may_show_a_secret(run.scenario.secrets, step, upcoming)
        with self.judged():
            perform(run, step, len(self.steps), latest)
        passed = not self._failures(before)
        if passed:
            run.masker.is_withholding &= self.status != "passed"
        self.steps.append(step_result(run, step, len(self.steps), passed, began))
        return passed

    def do_all(self, steps: Sequence[Step]) -> int:
        """Until one fails. Return how many passed."""
        for number, step in enumerate(steps):
            if not self.do(step, upcoming(steps, number)):
                return number
        return len(steps)

    def skip(self, step: Step) -> None:
        self.steps.append(step_result(self.run, step, len(self.steps), passed=None))

    def forgive(self) -> None:
        """For a caller to whom a failed step is only an answer: the next one may be tried."""
        if self.standing and self.status == "failed" and self.standing.phase != "set_up":
            self.run.log.emit(events.FailureCleared(time.monotonic()))
            self._frames = {}

    def settle(self) -> None:
        """Wait for the whole answer to the last step."""
        run = self.run
        if self.status == "passed":
            with self.judged():
                run.settle(run.programs)
                if run.programs.last_terminal:
                    run.await_exit_status(run.programs.last_terminal)

    def look(self, name: str | None = None, scrollback: bool = False) -> View | None:
        """At the terminal of that name, or the last. It does not wait, and masks nothing."""
        terminal = self.run.programs.terminal(name)
        if terminal is None:
            return None
        picture = terminal.display.picture(terminal.output.ended, time.monotonic())
        frame = picture.with_scrollback if scrollback else picture.frame
        is_working = not terminal.exit and terminal.activity() is not Activity.LISTENING
        return View(frame, picture.scrolled_off, terminal.exit, is_working)

    def conclude(self) -> None:
        """A crash just after the last step, for one, is seen only now."""
        run = self.run
        if self.status != "passed":
            return
        self._is_concluded = True
        with self.judged():
            run.settle(run.programs)
            for hooks in reversed(run.hooks):
                hooks.after_last_step()

    def close(self) -> ScenarioResult:
        run = self.run
        kept = []
        try:
            for step in run.scenario.steps[len(self.steps) :]:
                self.skip(step)
            run.phase = "teardown"
            if self.failure:
                self._keep_frames()
            if self._is_set_up and self.status in ("passed", "failed"):
                with self.judged():  # so that a breach does not depend on when it was looked for
                    inspect(run.programs.members(), run.sandbox)
            self._clean_up()
            self._tear_down()
            if run.settings.artifacts or run.scenario.collect:
                with self.judged():
                    kept = artifacts.keep(
                        run, self.job, self.failure, self._frames, self._is_set_up
                    )
        finally:
            with self.judged():
                run.resources.close()
            with self.judged():
                if self.job.is_setup and self.status == "passed":
                    self._hand_over_root()
                self._root.close()
        return self._result(tuple(kept))

    @contextlib.contextmanager
    def judged(self) -> Iterator[None]:
        """Whatever goes wrong inside becomes part of the verdict."""
        try:
            yield
        except Exception as error:
            self._record(error)

    @contextlib.contextmanager
    def handed_over(self) -> Iterator[Run]:
        """For a person at the keyboard. A violation is blocked, so it need not throw them out."""
        masker = self.run.masker
        # Withholding would blank all that the person sees. The secrets that are known stay masked.
        was_withholding = masker.is_withholding
        with self.judged():
            masker.is_withholding = False
            self._is_handed_over = True
            try:
                yield self.run
            finally:
                masker.is_withholding = was_withholding
                self._is_handed_over = False

    @property
    def _is_set_up(self) -> bool:
        return not any(each.phase == "set_up" for each in self._failures())

    @property
    def _is_breached(self) -> bool:
        return any(each.cause == "breach" for each in self._failures())

    def _failures(self, since: int = 0) -> list[events.Failed]:
        return verdict.failures(self.run.log.rulings[since:], self.is_strict)

    def _record(self, error: Exception) -> None:
        run = self.run
        if isinstance(error, Breach):
            run.observe(error.denial)
            self._violations_seen += 1
        run.log.emit(failed(run, error))
        self._keep_frames()

    def _keep_frames(self) -> None:
        if self.run.settings.artifacts and not self._frames:
            with contextlib.suppress(OSError):
                self._frames = artifacts.screens(self.run)

    def _stop_at_a_violation(self) -> None:
        run = self.run
        if run.observations and not self._is_handed_over:
            count = len(denials.violations(run))
            if count > self._violations_seen:
                self._violations_seen = count
                raise Violated

    def _clean_up(self) -> None:
        run = self.run
        run.phase = "cleanup"
        is_unguarded = self._is_breached and not run.sandbox.enforcement.blocks
        may_run = self._is_set_up and not is_unguarded
        latest = time.monotonic() + waits.CLEANUP_AFTER_INTERRUPT if self.was_interrupted else None
        self._kill_if_unsafe(since=0)
        for number, step in enumerate(run.scenario.cleanup):
            if not may_run:
                self.skip(step)
                continue
            before = len(run.log.rulings)
            self.do(step, upcoming(run.scenario.cleanup, number), latest)
            self._kill_if_unsafe(before)
            may_run = not any(each.cause == "interrupt" for each in self._failures(before))
        if run.scenario.cleanup and self._is_concluded:
            self.conclude()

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
            run.place = step.location if step else run.place
            self._record(Violated())
        for hooks in reversed(run.hooks):
            with self.judged():
                hooks.after_teardown(has_passed=self.status == "passed")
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

    def _hand_over_root(self) -> None:
        run = self.run
        self._host.resources.push(self._root.pop_all())
        captured = {name: run.values[name] for name in run.variables.captured - {"pid"}}
        secrets = tuple(run.values[name] for name in run.scenario.secrets if name in run.values)
        self._send(Shared(run.sandbox.scratch.work, captured, secrets))

    def _result(self, kept: tuple[str, ...]) -> ScenarioResult:
        run = self.run
        scratch = run.sandbox.scratch
        final = verdict.final_verdict(run.log.rulings, self.is_strict, run.scenario)
        result = self.job.result(final.status, final.failure, final.reason)._replace(
            duration_ms=milliseconds_since(self._began),
            steps=tuple(self.steps),
            strangers=denials.strangers(run),
            isolation=denials.isolation_report(run),
            notes=final.notes,
            doubts=final.doubts,
            kept_root=scratch.path if scratch.keep else None,
            artifacts=kept,
            snapshots=tuple(run.snapshots),
            events=run.log.trace(run.masker, has_passed=final.status == "passed"),
            has_secrets=bool(run.masker),
        )
        return run.masker.everywhere(result)


def upcoming(steps: Sequence[Step], number: int) -> Sequence[Step]:
    """Those after this one, as far as a step looks ahead."""
    return steps[number + 1 : number + 100]
