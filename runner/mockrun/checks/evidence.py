"""What a check that holds has found, and why it may prove less than it seems to."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from mockrun.checks.snapshots import Comparison
    from mockrun.checks.subject import Match


class Weakness(NamedTuple):
    """Why a check that held may prove less than it seems to. It becomes a doubt."""

    kind: str
    message: str
    hint: str


def same_as_itself(path: str) -> Weakness:
    message = f"{path} is compared with itself, so this check could never fail."
    hint = 'Under "same_as", name the expected copy. One beside the scenario is ${here}/NAME.'
    return Weakness("slip", message, hint)


class Evidence:
    """What a check that holds has found."""

    def __init__(self) -> None:
        self.captures: dict[str, str] = {}
        self.matches: list[Match] = []
        self.weaknesses: list[Weakness] = []
        self.snapshots: list[Comparison] = []
        self.can_be_undone = False  # by more output

    def add(self, other: Evidence) -> None:
        self.captures |= other.captures
        self.matches += other.matches
        self.weaknesses += other.weaknesses
        self.snapshots += other.snapshots
        self.can_be_undone |= other.can_be_undone
