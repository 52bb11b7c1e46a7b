"""A worker's half of a `RemoteSession`: a loop that does what it is told with its session."""

import math
from abc import ABC, abstractmethod
from typing import TypeVar

from mockrun.engine.session import Session, upcoming
from mockrun.engine.set_up import claim_ports
from mockrun.loading.open_scenario import Addition
from mockrun.model.problem import StepFailed
from mockrun.model.result import Failure
from mockrun.model.scenario import Step
from mockrun.pool.messages import Close, Conclude, Do, LookAt, Reply
from mockrun.processes.channel import Channel
from mockrun.terminal.loop import Handlers

Value = TypeVar("Value")


class SessionServer(ABC):
    """A tool's subclass makes the answers. A failure is told in one answer, and then forgiven."""

    def __init__(self, session: Session, channel: Channel, coming_secrets: frozenset[str]) -> None:
        self.session = session
        self.run = session.run
        self.step: Step | None = None  # the one in progress
        self._channel = channel
        self._coming_secrets = coming_secrets
        self.run.loop.sources.append(self)

    @abstractmethod
    def state(self) -> object:
        """The answer to opening and to concluding."""

    @abstractmethod
    def do(self, addition: Addition) -> object:
        """It calls `perform`."""

    @abstractmethod
    def look(self, look: LookAt) -> object:
        """While a `step` is in progress, it must neither wait nor tell of a failure."""

    def serve(self) -> None:
        """Until it is told to close, or worse happens than a failed step."""
        session = self.session
        self._channel.send(Reply(self.state()))
        while self._can_go_on():
            session.forgive()
            message = self._next_message()
            if isinstance(message, Do):
                reply = Reply(self.do(message.addition))
            elif isinstance(message, LookAt):
                reply = Reply(self.look(message), is_to_a_look=True)
            elif isinstance(message, Conclude):
                session.conclude()
                reply = Reply(self.state())
            else:
                self._finish(message.failure if isinstance(message, Close) else None)
                return
            self._channel.send(reply)

    def perform(self, addition: Addition) -> int:
        """Until a step fails. Return how many passed, as they were written."""
        if self.session.status != "passed":
            self.run.note("This failure came before the call, so none of its steps was done.")
            return 0
        with self.session.judged():
            self._provide_for(addition)
        steps = [step for written in addition.written for step in written]
        number = 0
        for passed, written in enumerate(addition.written):
            for step in written:
                self.run.masker.is_withholding |= self.awaits_a_secret()
                self.step = step
                has_passed = self.session.do(step, upcoming(steps, number))
                self.step = None
                if not has_passed:
                    return passed
                self.passed(step)
                number += 1
        return len(addition.written)

    def passed(self, step: Step) -> None:  # noqa: B027 (a subclass need not care)
        """The next step has not begun."""

    def unknown_terminal(self, name: str | None) -> Failure | None:
        if not name or name in self.run.programs.named:
            return None
        return Failure(
            self.run.scenario.location._replace(line=0, excerpt=()),
            f'No terminal is named "{name}".',
            f"Named so far: {', '.join(self.run.programs.named) or 'none'}.",
        )

    def masked(self, value: Value) -> Value:
        masker = self.run.masker
        was_withholding = masker.is_withholding
        masker.is_withholding |= self.awaits_a_secret()
        try:
            return masker.everywhere(value)
        finally:
            masker.is_withholding = was_withholding

    def attend(self, readers: Handlers, writers: Handlers) -> None:
        """As a source of the wait loop, it answers a look while a step waits."""
        if self.step is None:
            return
        messages = self._channel.messages
        for look in [each for each in messages if isinstance(each, LookAt)]:
            messages.remove(look)
            self._channel.send(Reply(self.look(look), is_to_a_look=True))

    def awaits_a_secret(self) -> bool:
        return not self._coming_secrets <= self.run.variables.captured

    def _can_go_on(self) -> bool:
        return self.session.status in ("passed", "failed")

    def _next_message(self) -> object:
        """The programs are read and watched meanwhile. What fails then is the next answer."""
        with self.session.judged():
            self.run.loop.wait_until(lambda: self._channel.messages, math.inf)
        return self._channel.receive() if self._can_go_on() else None

    def _provide_for(self, addition: Addition) -> None:
        run = self.run
        run.masker.add(addition.secrets)
        includes = {each for steps in addition.written for step in steps for each in step.scopes}
        self._coming_secrets -= {name for each in includes for name, _ in each.values}
        for name, value in addition.constants.items():
            run.values.setdefault(name, value)
        if ports := [name for name in addition.ports if name not in run.values]:
            claim_ports(run, ports)
            run.scenario = run.scenario._replace(ports=(*run.scenario.ports, *ports))

    def _finish(self, failure: Failure | None) -> None:
        if failure and self.session.status == "passed":
            with self.session.judged():
                raise StepFailed(
                    failure.message, failure.hint, diff=failure.diff, location=failure.location
                )
        self.session.conclude()
