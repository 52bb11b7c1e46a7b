"""What stays the same from run to run.

A steady line is a text in which ANY stands for a part that changes. Runs that follow each other
show most such parts. The rest is known by its looks: it changes with the day or the machine.
"""

import datetime
import os
import re
import socket
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

# Unicode keeps these code points for a program's own use, so no text holds them.
ANY = "\ufdd0"
ROOT = "\ufdd1"
PROJECT = "\ufdd2"

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_WEEKDAY = r"(?:\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? +)?"
_DATE = re.compile(
    rf"{_WEEKDAY}(?:\b\d\d? +{_MONTH}\b(?! +\d\d?\b(?!:))(?:,? \d{{4}})?"
    rf"|\b{_MONTH} +\d\d?\b(?:,? \d{{4}})?"
    rf"|\b{_MONTH} \d{{4}}|(?<!\d)\d{{4}}[-/]\d\d[-/]\d\dT?|\b\d\d?/\d\d?/\d{{2,4}}"
    rf"|\b\d\d?\.\d\d?\.\d{{4}}|\b\d\d?[-/]{_MONTH}[-/]\d{{2,4}})"
)
_TIME = re.compile(
    r"(?<![\d:])\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?(?:Z|\+00:?00)?(?: [AP]M)?(?: UTC)?(?: \d{4}\b)?"
)
_MEASURED = re.compile(
    r"\b\d+(?:\.\d+)? ?(?:[mµun]s|[kKMG]i?B/s)\b|\b(?:\d+\.\d+ ?(?:s|secs?|seconds)|\d+s)\b"
)
_VERSION = (
    r"\bv\d+(?:\.\d+)+[\w+-]*|(?<=[A-Za-z][ /-])\d+\.\d+\.\d{1,3}(?![.\d]?\d)[\w+-]*"
    r"|(?<=sh-)\d+\.\d+|(?i:(?<=version ))\d[\w.]*"
)
_UNSTEADY = (
    r"\S*/mr-\w{6,}\S*",  # another scratch root: that of the project's setup
    r"\S*/m/(?:work|home)\S*",  # the scratch root, as fish shortens it
    r"[\x00-\x08\x0b-\x1f\x7f\ufffd]+",  # what no text can be matched with
)
_UPDATE_NOTICE = re.compile(
    r"(?i)^npm notice|^\[notice\]|update available|\bnew\b.* (?:version|release)\b.* available"
)
_TOKEN = re.compile(r"\w+(?:[.,:]\d+)*|\s+|.")
_LONGEST_COMPARED = 500  # tokens or lines: the time for comparing grows with their square


class SteadyRules:
    """Those that one run is enough to apply."""

    def __init__(
        self, project: str, programs: Iterable[str], typed: str, sources: str, has_secrets: bool
    ) -> None:
        """What was `typed` does not change. Nor does a date or a time that stands in `sources`."""
        self._project = project
        self.typed = typed
        self.has_secrets = has_secrets
        self._sources = typed + sources
        named = [rf"(?i:(?<={re.escape(name)} ))\d+\.\d[\w.]*" for name in programs]
        self._version = re.compile("|".join([_VERSION, *named]))
        host = re.escape(socket.gethostname().partition(".")[0])
        self._host = re.compile(rf"(?<![\w.-])(?!localhost){host}(?![\w-])")
        unsteady = [rf"[\w.-]*@{host}\b[\w.-]*", *_UNSTEADY]
        unsteady.append(rf"(?<!\d){datetime.date.today():%Y%m%d}(?:[-_T]?\d{{4,6}})?")
        if has_secrets:
            unsteady.append(r"[*•●]{3,}")
        self._unsteady = re.compile("|".join(unsteady))

    def apply(self, line: str, root: str) -> str:
        if is_update_notice(line):
            return ANY
        line = line.replace(root, ROOT).replace(os.path.basename(root), ANY)
        if self._project != os.sep:
            line = re.sub(re.escape(self._project) + r"(?![\w.-]*\w)", PROJECT, line)
        line = self._unsteady.sub(ANY, line)
        without_versions = _hide(self._version, line, unless_in=self.typed)
        is_banner = without_versions != line  # its date is that of the build
        line = _DATE.sub(lambda found: self._date(found.group(), is_banner), without_versions)
        for pattern in (_TIME, _MEASURED, self._host):
            line = _hide(pattern, line, unless_in=self._sources)
        return _joined(line)

    def _date(self, date: str, is_banner: bool) -> str:
        year = re.search(r"\d{4}", date)
        is_far = year and abs(int(year.group()) - datetime.date.today().year) > 1
        if date in self._sources or (is_far and not is_banner):
            return date
        return ANY


def is_update_notice(line: str) -> bool:
    return bool(_UPDATE_NOTICE.search(line))


def _hide(pattern: re.Pattern[str], line: str, unless_in: str) -> str:
    def replacement(found: re.Match[str]) -> str:
        return found.group() if found.group() in unless_in else ANY

    return pattern.sub(replacement, line)


def common_lines(runs: Sequence[Sequence[str]]) -> list[str | None]:
    """For each line of the first run, what all runs have of it. None if some lack it."""
    common: list[str | None] = list(runs[0])
    for other in runs[1:]:
        partners = _partners(runs[0], other)
        for index, line in enumerate(common):
            if line is None or index not in partners:
                common[index] = None
            else:
                common[index] = _common(line, other[partners[index]])
    return common


def gaps(runs: Sequence[Sequence[str]]) -> set[int]:
    """The lines of the first run before which another has more. Its length stands for its end."""
    found = set()
    for other in runs[1:]:
        partners = {-1: -1, **_partners(runs[0], other), len(runs[0]): len(other)}
        for index, partner in partners.items():
            if partners.get(index - 1, partner - 1) != partner - 1:
                found.add(index)
    return found


def _partners(first: Sequence[str], other: Sequence[str]) -> dict[int, int]:
    """Which line of `other` stands for each line of `first`."""
    if len(first) == len(other):
        return {index: index for index in range(len(first))}
    partners: dict[int, int] = {}
    matcher = SequenceMatcher(None, first, other, autojunk=len(other) > _LONGEST_COMPARED)
    for _, start, end, other_start, other_end in matcher.get_opcodes():
        if end - start == other_end - other_start:
            partners.update(zip(range(start, end), range(other_start, other_end), strict=True))
    return partners


def _common(line: str, other: str) -> str:
    if line == other:
        return line
    tokens = _TOKEN.findall(line)
    others = _TOKEN.findall(other)
    if max(len(tokens), len(others)) > _LONGEST_COMPARED:
        return ANY
    if len(tokens) == len(others):
        pairs = zip(tokens, others, strict=True)
        return _joined("".join(token if token == partner else ANY for token, partner in pairs))
    pieces = []
    for change, start, end, _, _ in SequenceMatcher(None, tokens, others, False).get_opcodes():
        pieces.append("".join(tokens[start:end]) if change == "equal" else ANY)
    return _joined("".join(pieces))


def _joined(line: str) -> str:
    """A part that changes takes in its padding, and the scraps between it and the next one."""
    line = re.sub(rf"{ANY}(?:(?:[^\w{ROOT}{PROJECT}{ANY}]*|[-:./]\w*[-:./]){ANY})+", ANY, line)
    return re.sub(rf"(?: {{2,}})?{ANY}(?: {{2,}})?", ANY, line)


def says_something(line: str) -> bool:
    """Whether enough of a steady line is left to find it by."""
    if ANY in line:  # a word, or a number that stands apart from what changes
        return bool(re.search(rf"[^\W\d]{{2}}|(?<![^\s|,;])[^\s|,;{ANY}]*\d(?![^\s|,;])", line))
    return bool(line.strip())


def as_shown(line: str) -> str:
    """For a message."""
    return line.replace(ANY, "*").replace(ROOT, "${root}").replace(PROJECT, "${project}")
