"""Showing what stands in the place of a text that allows nothing beside it."""

import re

from mockrun.checks import rewording
from mockrun.checks.diffs import text_difference
from mockrun.model.problem import StepFailed
from mockrun.text.masking import Masker
from mockrun.text.matcher import Matcher


def trimmed(text: str) -> str:
    """Without the blank lines before it, and the blank space after it."""
    return re.sub(r"\A\s*\n", "", text).rstrip()


def failure(masker: Masker, matcher: Matcher, actual: str, message: str, hint: str) -> StepFailed:
    actual = trimmed(actual)
    lines = actual.split("\n")
    expected = trimmed(matcher.text).split("\n")
    for index, wanted in enumerate(matcher.lines()[: len(expected)]):
        # A * that fits must not be shown as a difference.
        pattern = wanted.with_its_ends(is_whole=True)
        if len(wanted.pieces) > 1 and (fitting := next(filter(pattern.match, lines), None)):
            expected[index] = fitting
            lines = lines[lines.index(fitting) + 1 :]
    differing = text_difference("\n".join(expected) + "\n", actual + "\n")
    if differing is None or matcher.kind == "regex" or matcher.data:
        return StepFailed(message, hint)
    failed = differing.failure(masker, message, hint, shows_line_ends=False)
    asked = masker.text(matcher.text)
    found = rewording.with_ends_of(asked, masker.excerpt(actual).strip())
    failed.rewording = rewording.in_its_place(asked, found)
    return failed
