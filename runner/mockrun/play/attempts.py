"""Playing a job as often as it takes: for --retries, and again if the watcher disturbed it."""

import dataclasses
from collections.abc import Callable

from mockrun.isolation.scratch import Root
from mockrun.model.result import Failure, ScenarioResult
from mockrun.model.scenario import Scenario
from mockrun.play import denials
from mockrun.play.host import Host
from mockrun.play.job import Job
from mockrun.play.play import Play
from mockrun.terminal.loop import Source


def play(
    host: Host, job: Job, interrupts: Source, on_root: Callable[[Root], None]
) -> ScenarioResult:
    """Only a failed step is tried again: never an unsafe verdict, nor mockrun's own error."""

    def once(job: Job) -> tuple[Play, ScenarioResult]:
        playing = _kind_of_play(job)(host, job, interrupts, on_root)
        return playing, _play_to_the_end(playing)

    _remove_old_failure(job)
    first: ScenarioResult | None = None
    attempts = 0
    while attempts <= job.settings.retries:
        attempts += 1
        try:
            playing, result = once(job)
            if _has_failed(playing) and denials.was_disturbed(playing.run):
                _remove_old_failure(job)
                lightly = dataclasses.replace(job.scenario, watch="light")
                playing, result = once(job._replace(scenario=lightly))
                result = dataclasses.replace(result, notes=(*result.notes, denials.REPLAY_NOTE))
        except OSError as error:
            return job.result("error", Failure.of(job.scenario.location, error))
        may_recover = result.status == "failed" and playing.verdict.has_failed_in_a_step
        if not may_recover or playing.was_interrupted:
            break
        first = first or result
    if first is None:
        return result
    if result.status == "passed":
        result = dataclasses.replace(
            result, status="flaky", failure=first.failure, artifacts=first.artifacts
        )
    return dataclasses.replace(result, attempts=attempts)


def _kind_of_play(job: Job) -> type[Play]:
    if type(job.scenario) is Scenario:
        return Play
    from mockrun.play.trials import TrialPlay  # an ordinary run is spared its imports

    return TrialPlay


def _play_to_the_end(playing: Play) -> ScenarioResult:
    job = playing.job
    try:
        if playing.set_up():
            playing.perform_all(job.scenario.steps)
            playing.end_of_steps()
            is_unexpected = _has_failed(playing) and job.scenario.known_failure is None
            if job.settings.on_failure and is_unexpected:
                with playing.judged():
                    job.settings.on_failure(playing)
    finally:
        result = playing.finish()
    return result


def _has_failed(playing: Play) -> bool:
    return playing.status == "failed" and not playing.was_interrupted


def _remove_old_failure(job: Job) -> None:
    if job.settings.artifacts:
        from mockrun.play.artifacts import remove_old_failure

        remove_old_failure(job)
