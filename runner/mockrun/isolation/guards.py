"""All or nothing: which guards a scenario lacks on this machine, and what to change."""

from enum import StrEnum

from mockrun.isolation.enforcement import Enforcement
from mockrun.isolation.policy import Rules
from mockrun.model.problem import Unsafe

UNGUARDED_HINT = (
    "To run it anyway, with its folders moved and checked but nothing blocked, "
    "pass --isolation checked."
)


class Guard(StrEnum):
    """The value is what a report lists as not protected."""

    FILES = "files"
    METADATA = "the size, mode and times of files"
    SERVERS = "local servers"
    NETWORK = "other machines"
    PROCESSES = "other processes"
    TERMINALS = "other terminals"
    OBJECTS = "shared memory and queues"


_REQUIRED = (Guard.FILES, Guard.METADATA, Guard.SERVERS, Guard.NETWORK, Guard.PROCESSES)


def missing(enforcement: Enforcement, rules: Rules) -> tuple[Guard, ...]:
    if enforcement.sandbox_exec:
        return (Guard.TERMINALS, Guard.OBJECTS)
    if enforcement.watched:
        return () if enforcement.sees_listeners else (Guard.SERVERS,)
    # Landlock alone guards the content of files, and too little else to count on.
    lacking = [Guard.METADATA if enforcement.landlock else Guard.FILES, Guard.SERVERS]
    if rules.network != "open":
        lacking.append(Guard.NETWORK)
    return (*lacking, Guard.PROCESSES, Guard.TERMINALS, Guard.OBJECTS)


def refusal(machine: Enforcement, rules: Rules) -> Unsafe | None:
    """Why no program but the mock may start. None if every required guard is there."""
    lacking = _required_and_missing(machine, rules)
    if not lacking:
        return None
    hints = []
    other = "light" if rules.watch == "full" else "full"
    if not _required_and_missing(machine, rules._replace(watch=other)):
        line = f"isolation: {{watch: {other}}}"
        hints.append(f"The {other} watch works here. Add this to mockrun.yaml:  {line}")
    elif machine.landlock or machine.watched:
        hints.append("Run it where mockrun may watch programs, such as a default Docker container.")
    reasons = " ".join(machine.under(rules.watch).gaps)
    return Unsafe(
        f"Only the mock may run here, because these cannot be protected: {', '.join(lacking)}. "
        + reasons,
        "\n".join([*hints, UNGUARDED_HINT]),
    )


def _required_and_missing(machine: Enforcement, rules: Rules) -> list[Guard]:
    return [each for each in missing(machine.under(rules.watch), rules) if each in _REQUIRED]
