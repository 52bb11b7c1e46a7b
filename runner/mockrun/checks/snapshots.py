"""Stored texts, in __snapshots__/<file stem>/<name>.txt beside the scenario."""

import contextlib
import os
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from mockrun.checks.diffs import text_difference
from mockrun.checks.misses import sentence
from mockrun.checks.subject import WRAP, Subject
from mockrun.language.fields import Values
from mockrun.model.encoding import decode
from mockrun.model.problem import StepFailed, Trouble, Unsafe
from mockrun.model.scenario import Scenario
from mockrun.vt.masking import MASK, Masker

MASKED = "<masked>"
_STAND_INS = (MASKED, "${root}", "<root>", "${shared}")
_STYLES_HEADING = "\n--- styles ---\n"
_UPDATE_HINT = "If it is right as it is, run again with --update to store it."


class Comparison(NamedTuple):
    shown: str  # the path, from the scenario's folder
    path: str
    stored: str | None
    actual: str  # the same as `stored`, if they count as equal
    name: str
    masks: Sequence[re.Pattern[str]]
    subject: Subject

    @property
    def is_equal(self) -> bool:
        return self.actual == self.stored

    @property
    def hides_everything(self) -> bool:
        text, _, _ = self.actual.partition(_STYLES_HEADING)
        return MASKED in text and not text.replace(MASKED, "").strip()

    def failure(self, masker: Masker) -> StepFailed:
        if self.stored is None:
            return StepFailed(f"The snapshot {self.shown} does not exist yet.", _UPDATE_HINT)
        differing = text_difference(self.stored, self.actual)
        assert differing
        message = sentence(f"{self.subject.name} differs from {self.shown}.")
        labels = ("stored", "now")
        return differing.failure(masker, message, _UPDATE_HINT, labels, shows_line_ends=False)

    def store(self) -> None:
        draft = f"{self.path}.{os.getpid()}.tmp"
        try:
            os.makedirs(os.path.dirname(self.path), exist_ok=True)
            with open(draft, "xb") as file:
                file.write(self.actual.encode())
            os.replace(draft, self.path)
        except OSError as error:
            with contextlib.suppress(OSError):
                os.unlink(draft)
            raise Trouble(
                f"{self.path} cannot be written: {error.strerror}.",
                "Check the folder's permissions.",
            ) from error


class Snapshots:
    def __init__(
        self,
        scenario: Scenario,
        variables: Values,
        masker: Masker,
        is_updating: bool,
        awaits_a_secret: Callable[[], object] = lambda: False,
    ) -> None:
        self.is_updating = is_updating
        self._scenario = scenario
        self._variables = variables
        self._masker = masker
        self._awaits_a_secret = awaits_a_secret

    def compare(self, name: str, masks: Sequence[re.Pattern[str]], subject: Subject) -> Comparison:
        """While a secret is still to be captured, any stars in the stored text may stand for it."""
        if not self._awaits_a_secret():
            return self._compare(name, masks, subject)
        comparison = self._compare(name, masks, subject.frozen())
        stored = comparison.stored
        if stored is None or comparison.is_equal or MASK not in stored:
            return comparison
        if _fits_with_stars(stored, comparison.actual):
            return comparison._replace(actual=stored)
        self._masker.is_withholding = True  # a diff would show what the stars hide
        return comparison

    def compare_again(self, earlier: Comparison) -> Comparison:
        """With the secrets that have been captured since."""
        return self._compare(earlier.name, earlier.masks, earlier.subject)

    def _compare(self, name: str, masks: Sequence[re.Pattern[str]], subject: Subject) -> Comparison:
        masker = Masker(self._masker.secrets)  # what is stored is never withheld
        here = self._scenario.here
        stem = os.path.splitext(os.path.basename(self._scenario.file))[0].strip("<>")
        shown = os.path.join("__snapshots__", stem, masker.text(name).replace("*", "_") + ".txt")
        path = os.path.join(here, shown)
        if os.path.realpath(path) != os.path.join(os.path.realpath(here), shown):
            raise Unsafe(
                f"{shown} is behind a link, so it is neither read nor written.",
                "Put a real folder in its place.",
            )
        stored = _read(path)
        text = subject.wrapped_text(masker)
        actual = self._as_stored(self._joined_where_masked(text, masks), masks)
        styles = ""
        if lines := subject.styled_lines(masker, self._substitutions(masks)):
            styles = _STYLES_HEADING + "\n".join(lines) + "\n"
        actual += styles
        if stored is not None:
            # Snapshots of the first release keep every wrap.
            forms = (actual, self._as_stored(_as_rows(text), masks) + styles)
            if _without_padding(stored) in map(_without_padding, forms):
                actual = stored
        return Comparison(shown, path, stored, actual, name, masks, subject)

    def _joined_where_masked(self, text: str, masks: Sequence[re.Pattern[str]]) -> str:
        """A line with a mask is stored whole: where it wraps depends on what the mask hides."""
        if WRAP not in text:
            return text
        lines = []
        for line in text.split("\n"):
            joined = line.replace(WRAP, "")
            lines.append(_as_rows(line) if self._masked(joined, masks) == joined else joined)
        return "\n".join(lines)

    def _as_stored(self, text: str, masks: Sequence[re.Pattern[str]]) -> str:
        return _tidy(self._masked(text, masks))

    def _masked(self, text: str, masks: Sequence[re.Pattern[str]]) -> str:
        for pattern, stand_in in self._substitutions(masks):
            text = _substitute(text, pattern, stand_in)
        return text

    def _substitutions(self, masks: Sequence[re.Pattern[str]]) -> list[tuple[re.Pattern[str], str]]:
        return [*self._by_name, *((pattern, MASKED) for pattern in masks)]

    @cached_property
    def _by_name(self) -> list[tuple[re.Pattern[str], str]]:
        """What mockrun itself makes differently in every run is stored as its variable."""
        variables = self._variables
        folders = ["root"]
        if self._scenario.setup and "shared" not in self._scenario.vars and "shared" in variables:
            folders.append("shared")
        # A program may break a path into lines.
        patterns = {f"${{{name}}}": "\n?".join(map(re.escape, variables[name])) for name in folders}
        patterns["<root>"] = re.escape(os.path.basename(variables["root"]))
        for name in self._scenario.ports:
            patterns[f"${{{name}}}"] = rf"(?<!\d){variables[name]}(?!\d)"
        return [(re.compile(pattern), stand_in) for stand_in, pattern in patterns.items()]


def _fits_with_stars(stored: str, actual: str) -> bool:
    stored, actual = ("\n".join(_without_padding(text)) for text in (stored, actual))
    first, *middle, last = map(re.escape, re.split(r"\*+", stored))
    pattern = first + "".join(f"(?>.*?{piece})" for piece in middle) + f".*{last}"
    return re.fullmatch(pattern, actual, re.DOTALL) is not None


def _substitute(text: str, pattern: re.Pattern[str], stand_in: str) -> str:
    return pattern.sub(lambda found: stand_in if found.group() else "", text)


def _as_rows(text: str) -> str:
    return "\n".join(row.rstrip(" ") for row in text.split(WRAP))


def _without_padding(text: str) -> list[str]:
    """A program pads or rules a line to fit what is masked in it, so there lengths do not count."""
    lines = text.split("\n")
    for index, line in enumerate(lines):
        if any(stand_in in line for stand_in in _STAND_INS):
            line = re.sub(r"([ ─━═=._-])\1+", r"\1", line.replace("\t", " "))
            lines[index] = re.sub(r" ?([|│┃║]) ?|^ (?=<masked>)", r"\1", line)
    return lines


def _tidy(text: str) -> str:
    """Editors and git change line endings and trailing blanks, so those never count."""
    return "\n".join(line.rstrip(" \r") for line in text.split("\n")).rstrip("\n") + "\n"


def _read(path: str) -> str | None:
    try:
        with open(path, "rb") as file:
            return _tidy(decode(file.read(), "replace"))
    except FileNotFoundError:
        return None
