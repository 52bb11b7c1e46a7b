"""Whether a text that is missing has only been reworded, and into what. Texts come masked."""

import os
import re
from itertools import takewhile

from mockrun.checks.closest import likeness
from mockrun.checks.comparison import line_blocks
from mockrun.model.problem import Rewording

_LEAST_LIKENESS = 0.4  # where the place is known, less is needed than for the closest text
_MOST_ADDED_LINES = 20
_PHRASE = re.compile(r"(?: [^\W\d_]+\b)*")  # it stops at a number, which may change
_NEXT_WORD = re.compile(r".*?\b[^\W\d_]+\b(?!-)")
_WORD = re.compile(r"[^\W\d_]{3,}")
_REACH = 40  # characters that may have been put between two words


def in_its_place(wanted: str, found: str) -> Rewording | None:
    """`found` stands just where `wanted` should."""
    if not wanted.strip() or wanted == found or has_gone(wanted, found):
        return None
    is_alike = likeness(wanted.strip(), found.strip()) > _LEAST_LIKENESS
    has_its_words = "*" in wanted and _share_of_words(wanted, found) >= 0.5
    if is_alike or has_its_words or wanted.strip() in found:
        return Rewording(wanted, found)
    return None


def by_its_words(wanted: str, text: str) -> Rewording | None:
    """For a pattern. No text looks like it, if a * stands for much."""
    line = max(text.split("\n"), key=lambda each: _share_of_words(wanted, each))
    known = [word for word in _WORD.findall(wanted) if word in _WORD.findall(line)]
    if "\n" in wanted.strip() or not known:
        return None
    before, _, after = line.partition(known[0])
    found = _between_its_ends(wanted.strip(), before, known[0] + after[:1], after[1:])
    return in_its_place(wanted, with_ends_of(wanted, found.strip(), text))


def _share_of_words(wanted: str, text: str) -> float:
    words = set(_WORD.findall(wanted))
    return len(words.intersection(_WORD.findall(text))) / max(len(words), 1)


def at_the_start(wanted: str, text: str) -> Rewording | None:
    """As many lines of `text` as stand for `wanted`."""
    words = wanted.strip()
    lines = text.strip().split("\n")
    most = min(len(lines), words.count("\n") + 1 + _MOST_ADDED_LINES)
    starts = ["\n".join(lines[:count]).rstrip() for count in range(1, most + 1)]
    whole = next((each for each in starts if words in each), None)
    found = whole or max(starts, key=lambda each: likeness(words, each))
    return in_its_place(wanted, with_ends_of(wanted, found))


def around(wanted: str, near: str, text: str, has_stars: bool) -> Rewording | None:
    """`near` is the closest part of `text`. It may cut a word, a phrase or a * short."""
    near = near.strip()
    before, _, after = text.rpartition(near)
    before, after = before.rpartition("\n")[2], after.partition("\n")[0]
    words = wanted.strip()
    if has_stars:
        found = _between_its_ends(words, before, near, after)
    else:
        before = _also_meant(words[::-1], near[::-1], before[::-1])[::-1]
        found = before + near + _also_meant(words, near, after)
    if found.strip() == wanted.strip():
        return in_its_place(wanted, found) if wanted not in text else None
    return in_its_place(wanted, with_ends_of(wanted, found.strip(), text))


def _also_meant(wanted: str, near: str, rest: str) -> str:
    """How much of the `rest` of its line belongs to `near`, so that the check gets no weaker."""
    last_word = wanted.split()[-1]
    if near.endswith(last_word):
        return ""
    if last_word in rest[:_REACH] and last_word not in near:
        return rest.partition(last_word)[0] + last_word
    word = "".join(takewhile(str.isalnum, rest)) if near[-1].isalnum() else ""
    phrase = _PHRASE.match(rest, len(word))
    if " " not in wanted or not phrase or phrase.end() > _REACH:
        return word
    has_a_last_sign = not wanted[-1].isalnum() and rest[phrase.end() :][:1] in set(".!?:")
    return rest[: phrase.end() + has_a_last_sign]


def _between_its_ends(wanted: str, before: str, near: str, after: str) -> str:
    """From the first word that is wanted to the last, or to the one that stands in its place."""
    lines = before + near + after
    first, last = wanted.split("*")[0].split()[:1], wanted.split("*")[-1].split()[-1:]
    start = max(lines.find(first[0]), 0) if first else 0
    if last and last[0] in lines[start:]:
        return lines[start : lines.rindex(last[0]) + len(last[0])]
    word = _NEXT_WORD.match(lines, (before + near).rfind(" ") + 1) if last else None
    return lines[start : word.end() if word else None]


def with_ends_of(wanted: str, words: str, text: str = "") -> str:
    """With the blank space around `wanted`, as far as `text` has it there too."""
    before = wanted[: len(wanted) - len(wanted.lstrip())]
    after = wanted[len(wanted.rstrip()) :]
    if text and before + words not in text:
        before = ""
    if text and words + after not in text + "\n":
        after = ""
    return before + words + after


def words_changed(old: str, new: str) -> tuple[str, str]:
    """Without the words that both begin and end with. A number alone says too little for that."""
    before, now = (re.findall(r"\$\{[^}]*\}|\w+|\S", text) for text in (old, new))
    start = len(os.path.commonprefix([before, now]))
    before, now = before[start:], now[start:]
    end = len(os.path.commonprefix([before[::-1], now[::-1]]))
    changed = (" ".join(before[: len(before) - end]), " ".join(now[: len(now) - end]))
    return changed if re.search(r"[^\W\d]", "".join(changed)) else (old.strip(), new.strip())


def has_gone(old: str, new: str) -> bool:
    """Whether lines are missing, with nothing in their place."""
    sides = ([line for line in text.split("\n") if line.strip()] for text in (old, new))
    before, now = sides
    if len(now) >= len(before):
        return False
    return not now or any(not block.actual for block in line_blocks(before, now, is_cut=False))
