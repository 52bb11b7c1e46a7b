"""What has happened in a live session, as far as an export or an undo needs it."""

import copy
from collections.abc import Sequence

from mockrun.live.draft import Draft
from mockrun.live.messages import Pause, UncheckedExit


class History:
    def __init__(self, opened: Draft) -> None:
        self.keys = opened.with_steps([])
        self.steps: list[str] = []  # those that passed
        self.unplayed = opened.steps  # the other steps of the file that was opened
        self.unchecked_exits: tuple[UncheckedExit, ...] = ()
        self.pauses: dict[int, Pause] = {}  # by how many of the steps came before
        self.next_line = opened.first_line_of_steps()

    def add(self, steps: Sequence[str]) -> None:
        self.steps += steps
        self.next_line += sum(step.count("\n") for step in steps)

    def draft(self) -> Draft:
        return self.keys.with_steps(self.steps)

    def copy(self) -> "History":
        twin = copy.copy(self)
        twin.steps = self.steps.copy()
        twin.pauses = self.pauses.copy()
        return twin
