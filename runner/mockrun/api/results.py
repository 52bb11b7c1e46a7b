"""What a session's steps return and raise."""

from typing import NamedTuple

from mockrun.model.frame import Frame
from mockrun.model.result import Failure, Status

LARGEST_OUTPUT = 64 << 20


class StepFailed(AssertionError):
    """Its text is the report. `status` is failed, or unsafe or error if the session has ended."""

    __module__ = "mockrun"
    status: Status
    failure: Failure


class DoubtWarning(UserWarning):
    """A scenario passed, but its pass may be wrong."""


class Printed(NamedTuple):
    """A stream over LARGEST_OUTPUT is None."""

    exit: int
    stdout: bytes | None
    stderr: bytes | None


class CallOutcome(NamedTuple):
    """A worker's answer to one call."""

    status: Status
    failure: Failure | None = None
    notes: tuple[str, ...] = ()
    values: dict[str, str] = {}  # noqa: RUF012 (never changed)
    captured: tuple[str, ...] = ()  # the names to which this call gave values
    awaits_a_secret: bool = False
    printed: Printed | None = None
    screen: str = ""
    masked_screen: Frame | None = None


class Finished(dict[str, str]):
    """What a step captured, by name, and how the program that it ran has ended."""

    def __init__(self, captured: dict[str, str], printed: Printed) -> None:
        super().__init__(captured)
        self._printed = printed

    def __repr__(self) -> str:
        """Without the output: pytest prints this, and it may hold a secret."""
        return f"<Finished with exit={self.exit}>"

    def __bool__(self) -> bool:
        return True

    @property
    def exit(self) -> int:
        """Its status, or minus the number of the signal that ended it."""
        return self._printed.exit

    @property
    def stdout(self) -> str:
        return self.stdout_bytes.decode(errors="replace")

    @property
    def stderr(self) -> str:
        return self.stderr_bytes.decode(errors="replace")

    @property
    def stdout_bytes(self) -> bytes:
        return _whole(self._printed.stdout)

    @property
    def stderr_bytes(self) -> bytes:
        return _whole(self._printed.stderr)


def gives_output(step: str) -> bool:
    """Whether it returns `Finished`: it runs one program to its end, and can check its streams."""
    from mockrun.language.registry import STEPS  # `import mockrun` must stay quick

    return step in STEPS and "stdout" in STEPS[step].schema["properties"]


def _whole(output: bytes | None) -> bytes:
    if output is None:
        raise ValueError('This output is over the limit of 64 MiB. Use "stdout_to", or a check.')
    return output
