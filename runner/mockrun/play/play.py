"""One scenario, from its scratch root to its teardown."""

import contextlib
import dataclasses
import time
from collections.abc import Callable, Iterator, Mapping

from mockrun.isolation.inspection import inspect
from mockrun.isolation.policy import Denial
from mockrun.isolation.sandbox import Breach, Sandbox
from mockrun.isolation.scratch import Root, Scratch
from mockrun.language import values
from mockrun.model.frame import Frame
from mockrun.model.problem import Explained, Interrupted, Trouble, Unsafe, explained
from mockrun.model.result import Failure, ScenarioResult, Status, StepResult, StepStatus
from mockrun.model.scenario import Step
from mockrun.model.variables import define, expand
from mockrun.play import denials
from mockrun.play.host import Host
from mockrun.play.job import Job
from mockrun.play.set_up import MissingRequirement, set_up
from mockrun.runtime.explaining import argument_hint
from mockrun.runtime.run import ScenarioRun
from mockrun.steps import STEPS
from mockrun.terminal.loop import Loop, Source
from mockrun.terminal.terminal import Terminal
from mockrun.vt.masking import Masker

_CLEANUP_AFTER_INTERRUPT = 3.0
_SEVERITY: list[Status] = ["passed", "skipped", "failed", "error", "unsafe"]


class Violated(Exception):
    """The watcher has seen a violation."""


class Play:
    def __init__(
        self, host: Host, job: Job, interrupts: Source, on_root: Callable[[Root], None]
    ) -> None:
        self.job, self.status = job, _SEVERITY[0]
        self.failure: Failure | None = None
        self.failed_step: Step | None = None
        self.steps: list[StepResult] = []
        self.was_interrupted = False
        self._began = time.monotonic()
        self._place = job.scenario.location
        self._scopes: dict[int, dict[str, str]] = {}
        self._frames: dict[Terminal, Frame] = {}
        self._artifacts: list[str] = []
        self._violations_seen = 0
        self._is_set_up = self._is_breached = self._was_just_unsafe = False
        scenario, settings = job.scenario, job.settings
        self._scratch = Scratch(job.parent, settings.keep)
        try:
            on_root(self._scratch.root)
            installations = host.installations(job.caller)
            folders = (scenario.here, scenario.project)
            sandbox = Sandbox(
                self._scratch, installations, host.enforcement, *folders, settings.sealed
            )
        except BaseException:
            self._scratch.close()
            raise
        self.run = ScenarioRun(
            scenario, settings, sandbox, host.keepers, Loop(interrupts), Masker()
        )
        self.run.loop.after_turn = self._stop_at_a_violation

    def set_up(self) -> bool:
        with self.judged():
            for self._place in set_up(self.run):  # noqa: B020 (each place is blamed for what follows it)
                pass
            self._is_set_up = True
        return self._is_set_up

    def perform(self, step: Step, cleanup: bool = False, latest: float | None = None) -> bool:
        began, passed = time.monotonic(), False
        self._place = step.location
        status_before = self.status
        with self.judged():
            self._perform(step, latest)
            passed = True
            self.run.notes += [
                f"Line {step.location.line} may pass too easily. {doubt}" for doubt in step.doubts
            ]
        if not passed and status_before == "passed" and not cleanup:
            self.failed_step = step
        terminal = self.run.chosen_terminal if self.job.settings.step_screens else None
        frame = terminal.frame() if terminal else None
        self.steps.append(
            _step_result(step, "passed" if passed else "failed", cleanup, _since(began), frame)
        )
        return passed

    def _perform(self, step: Step, latest: float | None) -> None:
        run, kind = self.run, STEPS[step.kind]
        known = self._values(step)
        name = expand(step.fields["terminal"], known) if "terminal" in step.fields else None
        timeout = (
            values.duration(expand(step.fields["timeout"], known))
            if "timeout" in step.fields
            else None
        )
        timeout = run.scenario.timeout if timeout is None else timeout
        run.begin(
            step,
            name,
            timeout if latest is None else min(timeout, max(0, latest - time.monotonic())),
        )
        if terminal := (run.last_terminal if step.kind == "spawn" else run.chosen_terminal):
            run.values["pid"] = str(terminal.pid)
            known = self._values(step)
        run.loop.turn()
        kind.function(run, **kind.arguments(step.fields, known))

    def _values(self, step: Step) -> Mapping[str, str]:
        known = self.run.values
        for scope in step.scopes:
            if scope.number not in self._scopes:
                self._scopes[scope.number] = define(scope.values, known)
                self.run.note_secrets(self._scopes[scope.number])
            known = known | self._scopes[scope.number]
        return known

    def clear_failure(self) -> None:
        """In a live session a failed step is only an answer: the next one may be tried."""
        if self.status == "failed" and self._is_set_up:
            self.status, self.failure, self.failed_step = "passed", None, None

    def finish(self) -> ScenarioResult:
        """Clean up, end everything, and give the verdict."""
        run, scenario = self.run, self.run.scenario
        try:
            self.steps += [
                _step_result(step, "skipped") for step in scenario.steps[len(self.steps) :]
            ]
            if self._is_set_up and self.status in ("passed", "failed"):
                with self.judged():
                    inspect(
                        run.members(), run.sandbox
                    )  # so that a breach does not hang on when it was looked for
            self._clean_up()
            self._tear_down()
            self._keep_artifacts()
        finally:
            for program in run.programs:
                program.close()
            with self.judged():
                self._scratch.close()
        return run.masker.everywhere(self._result())

    def _clean_up(self) -> None:
        run = self.run
        self._kill_if_just_unsafe()
        may_run = self._is_set_up and not (self._is_breached and not run.sandbox.enforcement.blocks)
        latest = time.monotonic() + _CLEANUP_AFTER_INTERRUPT if self.was_interrupted else None
        self.was_interrupted = False
        for step in run.scenario.cleanup:
            if may_run and not self.was_interrupted:
                self.perform(step, cleanup=True, latest=latest)
                self._kill_if_just_unsafe()
            else:
                self.steps.append(_step_result(step, "skipped", cleanup=True))
        self.was_interrupted |= latest is not None

    def _kill_if_just_unsafe(self) -> None:
        """The programs end at once. What more they tried before that must not cut the next cleanup step short."""
        if self._was_just_unsafe:
            self._was_just_unsafe = False
            self._kill_all()
            self._violations_seen = len(denials.violations(self.run))

    def _tear_down(self) -> None:
        run = self.run
        run.step = None
        with self.judged():
            if orphans := [str(orphan) for program in run.programs for orphan in program.orphans()]:
                run.notes.append(
                    f"Killed what outlived the program that started it: {', '.join(orphans[:10])}."
                )
        self._kill_all()
        if seen := denials.violations(run):
            step = seen[0].step
            self._place = step.location if step else self._place
            if not self._is_breached:
                self._fail(
                    "unsafe", denials.explain_violations(run), reword=self._violations_seen > 0
                )

    def _kill_all(self) -> None:
        loop = self.run.loop
        with loop.undisturbed():
            while not all(program.is_gone for program in self.run.programs):
                try:
                    self.run.kill(self.run.programs)
                except (Explained, OSError) as error:
                    self._fail("error", explained(error))
                    for program in self.run.programs:
                        program.close()

    def _keep_artifacts(self) -> None:
        run, has_failure = self.run, self.failure is not None
        if run.scenario.collect and not run.settings.artifacts:
            run.notes.append("Nothing was collected, because --artifacts was not given.")
        if not run.settings.artifacts or not (has_failure or run.scenario.collect):
            return
        self._place = run.scenario.where("collect")
        with self.judged():
            from mockrun.play import artifacts

            folder = artifacts.folder_for(self.job)
            if failure := self.failure:
                text = "\n".join(
                    [
                        str(failure.location),
                        failure.message,
                        failure.hint,
                        failure.detail,
                        failure.diff,
                    ]
                )
                self._artifacts += artifacts.keep_terminals(
                    run, folder, self._frames, text.strip() + "\n"
                )
            if run.scenario.collect and self._is_set_up:
                self._artifacts += artifacts.collect(run, folder)

    def _stop_at_a_violation(self) -> None:
        if (
            self.run.observations
            and (count := len(denials.violations(self.run))) > self._violations_seen
        ):
            self._violations_seen = count
            raise Violated

    @contextlib.contextmanager
    def judged(self) -> Iterator[None]:
        """Whatever goes wrong inside becomes part of the verdict."""
        try:
            yield
        except Violated:
            self._fail("unsafe", denials.explain_violations(self.run))
        except Interrupted:
            self.was_interrupted = True
            self._fail(
                "error", Explained("The run was interrupted here, so this scenario has no verdict.")
            )
        except Breach as breach:
            self._is_breached = True
            self.run.observe(
                Denial("violation", breach.action, breach.path, breach.process, breach.pid)
            )
            self._violations_seen += 1
            self._fail("unsafe", breach)
        except Unsafe as refusal:
            self._fail("unsafe", refusal)
        except MissingRequirement as missing:
            self._fail("skipped" if self.job.settings.skip_missing else "failed", missing)
        except Trouble as trouble:
            self._fail("error", trouble)
        except Explained as failure:
            self._fail("failed", failure)
        except Exception as error:
            self._fail("error", explained(error))

    def _fail(self, status: Status, error: Explained, reword: bool = False) -> None:
        """The gravest verdict stands, and of equal ones the first."""
        run = self.run
        self._was_just_unsafe |= status == "unsafe"
        if _SEVERITY.index(status) <= _SEVERITY.index(self.status):
            if reword and self.failure:
                self.failure = dataclasses.replace(
                    self.failure, message=error.message, hint=error.hint
                )
            elif status != "unsafe" and self._is_set_up:
                run.notes.append(f"Line {self._place.line} failed too: {error.message}")
            return
        if self.failure:
            run.notes.append(
                f"Before that, line {self.failure.line} failed: {self.failure.message}"
            )
        terminal = run.chosen_terminal or run.last_terminal
        with contextlib.suppress(
            OSError
        ):  # out of descriptors, the screen's code cannot even be imported
            self._frames = {
                each: each.frame()
                for each in run.programs
                if isinstance(each, Terminal) and each.pid
            }
        frame = self._frames.get(terminal) if terminal else None
        hints = [error.hint]
        if status == "failed":
            output = error.detail or (frame.text if frame else "")
            hints += [argument_hint(run, output), denials.denied_read_hint(run, output)]
        hint = "\n".join(filter(None, hints))
        self.status, self.failure = (
            status,
            Failure(self._place, error.message, hint, error.detail, error.diff, frame),
        )

    def _result(self) -> ScenarioResult:
        run, scenario = self.run, self.run.scenario
        status, failure, reason = self.status, self.failure, ""
        if status == "skipped" and failure:
            reason, failure = failure.message, None
        elif scenario.known_failure is not None and status == "failed" and self.failed_step:
            status, reason = "known_failure", scenario.known_failure
        elif scenario.known_failure is not None and status == "passed":
            message = f"This scenario is marked as a known failure ({scenario.known_failure}), but it passed."
            status, failure = (
                "failed",
                Failure(scenario.where("known_failure"), message, 'Remove "known_failure".'),
            )
        return dataclasses.replace(
            self.job.result(status, failure, reason),
            duration_ms=_since(self._began),
            steps=tuple(self.steps),
            isolation=denials.isolation_report(run),
            notes=(*run.notes, *denials.tolerated_notes(run)),
            kept_root=self._scratch.path if self._scratch.keep else None,
            artifacts=tuple(self._artifacts),
            snapshots=tuple(run.snapshots),
            doubts=tuple(run.doubts),
        )


def play(
    host: Host, job: Job, interrupts: Source, on_root: Callable[[Root], None]
) -> ScenarioResult:
    """Only a failed step is tried again: never an unsafe verdict, nor mockrun's own error."""
    if job.settings.artifacts:
        from mockrun.play.artifacts import remove_old_failure

        remove_old_failure(job)
    first: ScenarioResult | None = None
    attempts = 0
    while attempts <= job.settings.retries:
        attempts += 1
        try:
            playing = Play(host, job, interrupts, on_root)
        except OSError as error:
            return job.result("error", Failure.of(job.scenario.location, error))
        try:
            if playing.set_up():
                all(map(playing.perform, job.scenario.steps))
        finally:
            result = playing.finish()
        if result.status != "failed" or not playing.failed_step or playing.was_interrupted:
            break
        first = first or result
    if first is None:
        return result
    if result.status == "passed":
        result = dataclasses.replace(
            result, status="flaky", failure=first.failure, artifacts=first.artifacts
        )
    return dataclasses.replace(result, attempts=attempts)


def _step_result(
    step: Step,
    status: StepStatus,
    cleanup: bool = False,
    duration_ms: float = 0,
    frame: Frame | None = None,
) -> StepResult:
    place = step.location
    source = (
        next((text for line, text in place.excerpt if line == place.line), "")
        .strip()
        .removeprefix("- ")
    )
    return StepResult(
        step.kind, place.line, status, duration_ms, place.file, source, cleanup, frame
    )


def _since(moment: float) -> float:
    return round((time.monotonic() - moment) * 1000, 1)
