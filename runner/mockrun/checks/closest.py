"""The stretch of an output that looks most like a text which is not in it."""

from itertools import product

_MOST_LINES = 400  # the last ones
_LONGEST = 4000  # characters that are likened
_ANCHOR = 64  # characters by which each end of a text is found
_SLACK = 3  # how far each end is then moved, in characters or in lines
_LEAST_LIKENESS = 0.55


def closest(wanted: str, text: str) -> str | None:
    lines = text.split("\n")[-_MOST_LINES - wanted.count("\n") :]
    if "\n" in wanted.strip("\n"):
        candidates = [_closest_lines(wanted, lines)]
    else:
        candidates = [_within(wanted, line) for line in dict.fromkeys(lines)]
    best = max(candidates, key=lambda each: likeness(wanted.strip(), each))
    return best if best and likeness(wanted.strip(), best) > _LEAST_LIKENESS else None


def likeness(wanted: str, text: str) -> float:
    from rapidfuzz.distance import Indel

    return Indel.normalized_similarity(wanted[:_LONGEST].lower(), text[:_LONGEST].lower())


def _spans_near(start: int, end: int) -> list[slice]:
    moves = sorted(range(-_SLACK, _SLACK + 1), key=abs)
    return [slice(max(start + one, 0), max(end + other, 0)) for one, other in product(moves, moves)]


def _closest_lines(wanted: str, lines: list[str]) -> str:
    first, *_, last = wanted.split("\n")
    wanted = wanted.strip("\n")
    height = wanted.count("\n") + 1
    right_lines = set(wanted.split("\n"))
    start = max(
        range(max(len(lines) - height + 1, 1)),
        key=lambda index: likeness(wanted, "\n".join(lines[index : index + height])),
    )

    def trimmed(found: list[str]) -> list[str]:
        """The text may begin and end in the middle of a line."""
        if found and first and found[0].endswith(first):
            found[0] = first
        if found and last and found[-1].startswith(last):
            found[-1] = last
        return found

    def fit(found: list[str]) -> tuple[int, float]:
        return len(right_lines.intersection(found)), likeness(wanted, "\n".join(found))

    candidates = [trimmed(lines[span]) for span in _spans_near(start, start + height)]
    return "\n".join(max(candidates, key=fit))


def _within(wanted: str, line: str) -> str:
    """With the blanks and the ends of the line that are wanted."""
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.fuzz import partial_ratio_alignment

    words = wanted.strip().lower()
    lower = line.lower() if len(line.lower()) == len(line) else line
    head = partial_ratio_alignment(words[:_ANCHOR], lower)
    tail = partial_ratio_alignment(words[-_ANCHOR:], lower)
    if not head or not tail or not head.score:
        return ""

    def misfit(span: slice) -> tuple[int, int]:
        found = lower[span]
        return Levenshtein.distance(words[:_LONGEST], found[:_LONGEST]), abs(
            len(found) - len(words)
        )

    start, end, _ = min(_spans_near(head.dest_start, tail.dest_end), key=misfit).indices(len(line))
    # Where an end is right, the rest of its word is no difference: a text may stand inside a word.
    if not lower.startswith(words[:1], start):
        while start > 0 and line[start - 1 : start + 1].isalnum():
            start -= 1
    if not lower.endswith(words[-1:], 0, end):
        while end < len(line) and line[end - 1 : end + 1].isalnum():
            end += 1
    if wanted[0] == "\n":
        start = 0
    elif wanted[0] == " ":
        start = max(len(line[:start].rstrip(" ")), start - len(wanted) + len(wanted.lstrip(" ")))
    if wanted[-1] == "\n":
        end = len(line)
    elif wanted[-1] == " ":
        blanks = len(line[end:]) - len(line[end:].lstrip(" "))
        end += min(blanks, len(wanted) - len(wanted.rstrip(" ")))
    return line[start:end]
