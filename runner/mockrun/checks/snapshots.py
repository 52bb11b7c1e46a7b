"""Stored texts, in __snapshots__/<file stem>/<name>.txt beside the scenario."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from mockrun.checks.diffs import BLOCK, text_difference
from mockrun.checks.misses import sentence
from mockrun.checks.snapshot_layout import MASKED, PRINTED_STAR, fits, without_fills
from mockrun.checks.subject import LARGEST_WHOLE, WRAP, Subject
from mockrun.language.fields import Values
from mockrun.model.encoding import decode
from mockrun.model.problem import StepFailed, Trouble, Unsafe
from mockrun.model.quoting import visible
from mockrun.model.scenario import Scenario
from mockrun.text.escapes import JSON, Escapes, Reading, Span
from mockrun.text.masking import MASK, Masker, replaced
from mockrun.text.matcher import fits_around
from mockrun.text.secret_search import SHORTEST_AT_AN_EDGE, SHORTEST_PART, at_the_edges, occurrences
from mockrun.vt.styled_text import STYLES_HEADING
from mockrun.whole_file import write_whole

_SECRET_STAR = "\ufdd3"  # until it is told from the program's. No text holds this code point.
_UNSEEN = {
    b"\x1b": "escape sequences, such as colours",
    b"\0": "NUL bytes",
}
_UNSEEN_HEADING = "\n--- not shown ---\n"
# A mask hides a secret as it hides stars. So where one covers stars, secrets under it are counted.
_COUNT_HEADING = "\n--- secrets under a mask ---\n"
_NONE_COUNTED = f"{_COUNT_HEADING}0\n"
_NEWLINES = Escapes("\n", lambda _: "")


class Comparison(NamedTuple):
    shown: str  # the path, from the scenario's folder
    path: str
    stored: str | None
    actual: str  # the same as `stored`, if they count as equal
    name: str
    masks: Sequence[re.Pattern[str]]
    subject: Subject
    unseen: Sequence[str]  # what the subject holds, and its text does not show

    @property
    def is_equal(self) -> bool:
        return self.actual == self.stored

    @property
    def hides_everything(self) -> bool:
        text = self.actual.partition(STYLES_HEADING)[0].partition(_UNSEEN_HEADING)[0]
        text = text.partition(_COUNT_HEADING)[0]
        return MASKED in text and not text.replace(MASKED, "").strip()

    @property
    def overlooked(self) -> str:
        """What is not shown and not stored either, if they are equal only but for that."""
        return "" if _UNSEEN_HEADING in self.actual else " and ".join(self.unseen)

    def failure(self, masker: Masker) -> StepFailed:
        if self.stored is None:
            return _for_update(StepFailed(f"The snapshot {self.shown} does not exist yet."))
        message = sentence(f"{self.subject.name} differs from {self.shown}.")
        stored, actual = self.stored, self.actual
        if _plain(stored) == _plain(actual):
            message += f"\nA secret (*) stands where the program printed stars ({PRINTED_STAR})."
        elif stored.endswith(_NONE_COUNTED) and not actual.endswith(_NONE_COUNTED):
            message += '\nA secret shows in a part that "mask" hides, where there were stars.'
        else:
            stored, actual = _plain(stored), _plain(actual)
            if not masker.is_withholding and masker.excerpt(stored) == masker.excerpt(actual):
                message += "\nThey differ only in a secret or a part of one, which is not shown."
        differing = text_difference(stored, actual)
        assert differing
        labels = ("stored", "now")
        return _for_update(differing.failure(masker, message, "", labels, shows_line_ends=False))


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
        self._has_secrets = bool(scenario.secrets or masker.secrets)

    def compare(self, name: str, masks: Sequence[re.Pattern[str]], subject: Subject) -> Comparison:
        """While a secret is still to be captured, any stars in the stored text may stand for it."""
        unseen = _unseen_in(subject)
        if not self._awaits_a_secret():
            return self._compare(name, masks, subject, unseen)
        comparison = self._compare(name, masks, subject.frozen(), unseen)
        stored = comparison.stored
        if stored is None or comparison.is_equal or MASK not in _plain(stored):
            return comparison
        if _may_fit_with_stars(stored, comparison.actual):
            return comparison._replace(actual=stored)
        self._masker.is_withholding = True  # a diff would show what the stars hide
        return comparison

    def compare_again(self, earlier: Comparison) -> Comparison:
        """With the secrets that have been captured since."""
        return self._compare(earlier.name, earlier.masks, earlier.subject, earlier.unseen)

    def _compare(
        self, name: str, masks: Sequence[re.Pattern[str]], subject: Subject, unseen: Sequence[str]
    ) -> Comparison:
        masker = self._masker.of_wholes()
        masker.is_withholding = False  # what is stored is never withheld
        here = self._scenario.here
        stem = os.path.splitext(os.path.basename(self._scenario.file))[0].strip("<>")
        shown = os.path.join("__snapshots__", stem, masker.text(name).replace("*", "_") + ".txt")
        path = os.path.join(here, shown)
        refuse_links(path)
        stored = read(path)
        footer = ""
        if unseen and (self.is_updating or stored is None or _UNSEEN_HEADING in stored):
            footer = _UNSEEN_HEADING + "\n".join(unseen) + "\n"
        text = subject.wrapped_text(masker.of_wholes(_SECRET_STAR))
        footer += self._secrets_under_masks(text, masks, stored)
        forms = [form + footer for form in self._forms(text, subject, masks, masker)]
        actual = forms[0]
        if stored is not None:
            if masker and not self.is_updating:
                released = _ReleasedMasker(masker.secrets).of_wholes()
                as_then = subject.wrapped_text(released.of_wholes(_SECRET_STAR))
                forms += [form + footer for form in self._forms(as_then, subject, masks, released)]
            # An update also marks the program's stars, where an older snapshot has not.
            is_outdated = self.is_updating and actual.count("*") != stored.count("*")
            if not self._has_secrets and PRINTED_STAR in stored:
                forms = [form.replace("*", PRINTED_STAR) for form in forms]
            layout = (self._roots, self._breaks_a_root(text))
            if not is_outdated and any(fits(stored, form, *layout) for form in forms):
                actual = stored
        return Comparison(shown, path, stored, actual, name, masks, subject, unseen)

    def _secrets_under_masks(
        self, text: str, masks: Sequence[re.Pattern[str]], stored: str | None
    ) -> str:
        joined = text.replace(WRAP, "")
        as_stars = joined.replace(_SECRET_STAR, "*")
        spans = {found.span() for mask in masks for found in mask.finditer(as_stars)}
        hidden = [joined[start:end] for start, end in spans]
        is_counted = _COUNT_HEADING in (stored or "")
        if self.is_updating or stored is None:
            is_counted |= self._has_secrets and any("*" in part for part in hidden)
        count = sum(_SECRET_STAR in part for part in hidden)
        return f"{_COUNT_HEADING}{count}\n" if is_counted else ""

    def _forms(
        self, text: str, subject: Subject, masks: Sequence[re.Pattern[str]], masker: Masker
    ) -> list[str]:
        """The text as it is stored. Then with every wrap, as the first release stored it."""
        styles = ""
        if lines := subject.styled_lines(masker, self._substitutions(masks)):
            styles = STYLES_HEADING + "\n".join(lines) + "\n"
        layouts = dict.fromkeys([self._joined_where_masked(text, masks), _as_rows(text)])
        return [self._as_stored(layout, masks) + styles for layout in layouts]

    def _breaks_a_root(self, text: str) -> bool:
        return any("\n" in found for pattern, _ in self._by_name for found in pattern.findall(text))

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
        text = self._masked(text, masks)
        if self._has_secrets:
            text = text.replace("*", PRINTED_STAR).replace(_SECRET_STAR, "*")
        return _tidy(text)

    def _masked(self, text: str, masks: Sequence[re.Pattern[str]]) -> str:
        for pattern, stand_in in self._substitutions(masks):
            text = _substitute(text, pattern, stand_in)
        return text

    def _substitutions(self, masks: Sequence[re.Pattern[str]]) -> list[tuple[re.Pattern[str], str]]:
        return [*self._by_name, *((pattern, MASKED) for pattern in masks)]

    @cached_property
    def _roots(self) -> dict[str, str]:
        """By their stand-ins."""
        variables = self._variables
        roots = {"${root}": variables["root"]}
        if self._scenario.setup and "shared" not in self._scenario.vars and "shared" in variables:
            roots["${shared}"] = variables["shared"]
        return roots | {"<root>": os.path.basename(variables["root"])}

    @cached_property
    def _by_name(self) -> list[tuple[re.Pattern[str], str]]:
        """What mockrun itself makes differently in every run is stored as its variable."""
        # A program may break a path into lines, which it may indent or draw a box around.
        fold = r"(?:[ │┃║|]*\n[ │┃║|]*)?"
        patterns = {name: fold.join(map(re.escape, root)) for name, root in self._roots.items()}
        for name in self._scenario.ports:
            patterns[f"${{{name}}}"] = rf"(?<!\d){self._variables[name]}(?!\d)"
        return [(re.compile(pattern), stand_in) for stand_in, pattern in patterns.items()]


def _unseen_in(subject: Subject) -> list[str]:
    blocks = islice(subject.blocks(), LARGEST_WHOLE // BLOCK + 1)
    found = {byte for block in blocks for byte in _UNSEEN if byte in block}
    return [words for byte, words in _UNSEEN.items() if byte in found]


def _plain(text: str) -> str:
    return text.replace(PRINTED_STAR, "*")


def _may_fit_with_stars(stored: str, actual: str) -> bool:
    """Only a first look, with no regard to padding: the comparison is made again later."""
    stored, actual = without_fills(stored), without_fills(actual)
    pieces = [_plain(piece) for piece in stored.split("*")]
    return len(pieces) > 1 and fits_around(pieces, _plain(actual))


def _substitute(text: str, pattern: re.Pattern[str], stand_in: str) -> str:
    """To a mask, a secret's stars are stars."""
    matches = pattern.finditer(text.replace(_SECRET_STAR, "*"))
    return replaced(text, (found.span() for found in matches if found.group()), stand_in)


def _as_rows(text: str) -> str:
    return "\n".join(row.rstrip(" ") for row in text.split(WRAP))


def _tidy(text: str) -> str:
    """Editors and git change line endings and trailing blanks, so those never count."""
    return "\n".join(line.rstrip(" \r") for line in text.split("\n")).rstrip("\n") + "\n"


def read(path: str) -> str | None:
    try:
        with open(path, "rb") as file:
            return _tidy(decode(file.read(), "replace"))
    except FileNotFoundError:
        return None


def refuse_links(path: str) -> None:
    here, shown = _split(path)
    if os.path.realpath(path) != os.path.join(os.path.realpath(here), shown):
        raise Unsafe(
            f"{shown} is behind a link, so it is neither read nor written.",
            "Put a real folder in its place.",
        )


def shown_path(path: str) -> str:
    return _split(path)[1]


def _split(path: str) -> tuple[str, str]:
    """The scenario's folder, and the path from there."""
    here = os.path.dirname(os.path.dirname(os.path.dirname(path)))
    return here, os.path.relpath(path, here)


def write(path: str, data: bytes) -> None:
    refuse_links(path)
    try:
        write_whole(path, data)
    except OSError as error:
        raise Trouble(
            f"{path} cannot be written: {error.strerror}.",
            "Check its permissions and the folder's, and that the disk has room.",
        ) from error


def _for_update(failure: StepFailed) -> StepFailed:
    failure.hint = "If it is right as it is, run again with --update to store it."
    failure.wants_update = True
    return failure


class _ReleasedMasker(Masker):
    """Secrets as they stand in the snapshots that version 0.1 stored, which must still pass.

    It knew fewer forms of a secret, and also hid a piece of one at the start or the end of a text.
    """

    def _in_an_excerpt(self, text: str) -> Iterator[Span]:
        """A longer piece is not taken for the secret, or a secret that is cut short would pass."""
        spellings = {spelling for line in self._lines() for spelling in _spellings(line)}
        joined = Reading(text, _NEWLINES)
        return map(joined.origin, _spans(joined.text, spellings, SHORTEST_PART))

    def _on_a_screen(self, shown: str) -> Iterator[Span]:
        secrets = {line.replace(" ", "").replace("\t", "") for line in self._lines()}
        return _spans(shown, secrets, len(shown) + 1)


def _spellings(secret: str) -> list[str]:
    return [
        secret,
        visible(secret),
        re.escape(secret),
        repr(secret)[1:-1],
        secret.replace("'", "''"),
        secret.encode(errors="replace").hex(" ") if len(secret) > 1 else secret,
    ]


def _spans(text: str, secrets: set[str], piece_limit: int, levels: int = 2) -> Iterator[Span]:
    for secret in secrets:
        yield from occurrences(text, secret)
        sizes = range(SHORTEST_AT_AN_EDGE, min(len(secret), piece_limit))
        yield from at_the_edges(text, secret, (True, True), sizes)
    if levels and "\\" in text:
        plain = Reading(text, JSON)
        yield from map(plain.origin, _spans(plain.text, secrets, piece_limit, levels - 1))
