"""Playing a job, and again for --retries."""

import dataclasses
from collections.abc import Callable

from mockrun.isolation.scratch import Root
from mockrun.model.result import Failure, ScenarioResult
from mockrun.model.scenario import Scenario
from mockrun.play.host import Host
from mockrun.play.job import Job
from mockrun.play.play import Play
from mockrun.terminal.loop import Source


def play(
    host: Host, job: Job, interrupts: Source, on_root: Callable[[Root], None]
) -> ScenarioResult:
    """Only a failed step is tried again: never an unsafe verdict, nor mockrun's own error."""
    first: ScenarioResult | None = None
    attempts = 0
    while attempts <= job.settings.retries:
        attempts += 1
        try:
            playing = _kind_of_play(job)(host, job, interrupts, on_root)
            result = _play_to_the_end(playing)
        except OSError as error:
            return job.result("error", Failure.of(job.scenario.location, error))
        may_recover = result.status == "failed" and playing.verdict.has_failed_in_a_step
        if not may_recover or playing.was_interrupted:
            break
        first = first or result
    if first is None:
        return result
    if result.status == "passed":
        artifacts = first.artifacts + result.artifacts
        result = dataclasses.replace(
            result, status="flaky", failure=first.failure, artifacts=artifacts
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
