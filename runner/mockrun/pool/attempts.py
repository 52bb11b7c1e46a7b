"""Playing a job in a worker, and again for --retries."""

from mockrun.engine.host import Host
from mockrun.engine.job import Job
from mockrun.engine.session import Session
from mockrun.model.result import Failure, ScenarioResult
from mockrun.processes.channel import Channel
from mockrun.terminal.loop import LoopSource


def play_through(session: Session, _: Channel) -> ScenarioResult:
    """The driver of an ordinary run."""
    if session.open():
        session.do_all(session.job.scenario.steps)
        session.conclude()
    return session.close()


def play(host: Host, job: Job, interrupts: LoopSource, channel: Channel) -> ScenarioResult:
    """Only a failed step is tried again: never an unsafe verdict, nor mockrun's own error."""
    driver = job.driver or job.settings.driver or play_through
    first: ScenarioResult | None = None
    attempts = 0
    while attempts <= job.settings.retries:
        attempts += 1
        try:
            with Session(host, job, interrupts, channel.send) as session:
                result = driver(session, channel)
        except OSError as error:
            return job.result("error", Failure.of(job.scenario.location, error))
        if result.status != "failed" or not session.may_pass_next_time:
            break
        first = first or result
    if first is None:
        return result
    if result.status == "passed":
        artifacts = first.artifacts + result.artifacts
        result = result._replace(status="flaky", failure=first.failure, artifacts=artifacts)
    return result._replace(attempts=attempts)
