"""What each example printed, and the page as it would be with that in place."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from mockrun.engine.hooks import Hooks
from mockrun.engine.run import Run
from mockrun.model.encoding import lines_as_saved
from mockrun.steps.examples import dots
from mockrun.steps.examples.page import CONTINUATION, PROMPT, Example, Page, status_in

_FENCE = re.compile(r" {0,3}(```+|~~~+)$")


class ExampleOutcome(NamedTuple):
    page: Page
    example: Example
    printed: tuple[str, ...]  # its secrets are not masked
    status: int

    @property
    def fits(self) -> bool:
        return dots.fits(self.example.expected, self.printed)

    def renewed_lines(self) -> list[str]:
        """For the lines of the example's `span`, without their margin."""
        lines = dots.renewed(self.example.expected, self.printed)
        for index, line in enumerate(lines):
            if PROMPT.match(line) or _FENCE.match(line) or (not index and CONTINUATION.match(line)):
                # The page would take it for its own markup.
                lines[index] = dots.DOTS + line.lstrip()[1:]
        if lines and status_in(lines[-1]) is not None and not self.example.has_status_line:
            lines.append("[0]")
        return lines


class Outcomes(Hooks):
    """A tool that renews pages sets `plays_on`. A wrong exit status still fails the step."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.plays_on = False
        self.differing: list[ExampleOutcome] = []


def renewed_page(page: Page, outcomes: Iterable[ExampleOutcome]) -> str:
    """Its text, in which only the output of these examples has changed."""
    lines = lines_as_saved(page.text)
    for outcome in sorted(outcomes, key=lambda each: each.example.line, reverse=True):
        example = outcome.example
        start, stop = example.span.start - 1, example.span.stop - 1
        fence = lines[example.line - 2]  # or another line that has one after it
        ending = fence[len(fence.rstrip("\r\n")) :]
        as_saved = {
            text: line
            for text, line in zip(example.expected, lines[start:stop], strict=True)
            if line.endswith(ending)
        }
        if not lines[start - 1].endswith(("\r", "\n")):
            lines[start - 1] += ending
        lines[start:stop] = [
            as_saved.get(text) or (example.margin + text).rstrip() + ending
            for text in outcome.renewed_lines()
        ]
    return "".join(lines)
