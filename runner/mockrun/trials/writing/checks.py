"""The checks that are written, and what goes with them."""

import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

from mockrun.checks.subject import Subject
from mockrun.model.quoting import quoted, step_as_yaml
from mockrun.trials.writing.masks import Mask
from mockrun.trials.writing.spelling import Texts
from mockrun.trials.writing.steady import ANY, SteadyRules, as_shown, common_lines, gaps

NewStep = tuple[str, Any]  # its name and its value


class Snapshot(NamedTuple):
    name: str
    masks: list[Mask]
    subject: Subject
    root: str  # of the run that the subject is from


class Checks:
    """Steps are numbered by their place in the scenario that was observed, from 0."""

    def __init__(self, rules: SteadyRules, folder: str | None) -> None:
        """`folder` is the scenario's own under __snapshots__. Without one, nothing is stored."""
        self.rules = rules
        self.folder = folder
        self.after: dict[int, list[NewStep]] = {}
        self.within: dict[int, dict[str, Any]] = {}  # new fields for a `run` step
        self.exact: set[int] = set()  # `expect` steps that can become `expect_next`
        self.snapshots: list[Snapshot] = []
        self.copies: dict[str, bytes] = {}  # of files that are no text, by their name in `folder`
        self.left_out: list[str] = []

    def add(self, after: int, name: str, value: Any) -> None:
        self.after.setdefault(after, []).append((name, value))

    def weaken(self, after: int, step: NewStep) -> None:
        """A check that all runs seemed to allow, and that failed in a replay all the same."""
        steps = self.after.get(after, [])
        if step not in steps:
            return
        index = steps.index(step)
        spelt = textwrap.shorten(step_as_yaml(*step).removeprefix("- "), 100)
        if step[0] == "expect_next":
            steps[index] = passing_over(step)
            self.left_out.insert(0, f"what comes before a check that did not hold: {spelt}")
            return
        del steps[index]
        self.snapshots = [each for each in self.snapshots if each.name != _snapshot_name(*step)]
        self.left_out.insert(0, f"a check that did not hold: {spelt}")
        if step[0] in ("expect", "expect_screen", "snapshot"):
            self._pass_over_from(after, index)

    def _pass_over_from(self, after: int, index: int) -> None:
        """No check consumes the output at this place, so the next one must allow for it."""
        for number in sorted(each for each in self.after if each >= after):
            steps = self.after[number]
            for step in steps[index if number == after else 0 :]:
                if step[0] == "expect_no_more":
                    steps.remove(step)
                elif step[0] in ("expect", "expect_next"):
                    steps[steps.index(step)] = passing_over(step)
                    return

    def leave_out(self, sentence: str) -> None:
        if sentence not in self.left_out:
            self.left_out.append(sentence)

    def steady_lines(self, texts: Texts) -> list[str | None]:
        """None is a line that some runs lack."""
        return common_lines(self._ruled(texts))

    def gaps(self, texts: Texts) -> set[int]:
        return gaps(self._ruled(texts))

    def _ruled(self, texts: Texts) -> list[list[str]]:
        return [[self.rules.apply(line, root) for line in text.split("\n")] for text, root in texts]

    def note_changes(self, steady: Sequence[str | None], text: str) -> None:
        """`text` is the first run's."""
        for line, seen in zip(steady, text.split("\n"), strict=True):
            if not seen.strip():
                continue
            if line is None or line.strip() == ANY:
                self.leave_out(f"the line {_short(seen)}")
            elif ANY in line:
                self.leave_out(f"what * stands for in {_short(as_shown(line))}")

    def free_name(self, wanted: str) -> str:
        """Some disks do not tell capital letters from small ones."""
        taken = {name.lower() for name in (*self.copies, *(each.name for each in self.snapshots))}
        name = wanted
        count = 1
        while name.lower() in taken:
            count += 1
            name = f"{wanted} {count}"
        return name


def passing_over(step: NewStep) -> NewStep:
    """The step, for use without the checks before it."""
    name, value = step
    return ("expect" if name == "expect_next" else name), value


def _snapshot_name(name: str, value: Any) -> str | None:
    if isinstance(value, dict):
        return value.get("name" if name == "snapshot" else "snapshot")
    return value if name == "snapshot" else None


def _short(line: str) -> str:
    line = " ".join(line.split())
    return quoted(line if len(line) <= 70 else line[:69] + "…")
