"""What can go wrong: problems in a file, and the ways in which a running scenario ends early."""

import errno
import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_SHORTAGES = {
    errno.ENOSPC: "Free some space, or put scratch roots on another disk with --root.",
    errno.EMFILE: 'Raise the limit on open files ("ulimit -n"), or use a lower -j.',
    errno.EAGAIN: 'Raise the limit on processes ("ulimit -u"), or use a lower -j.',
}


class Location(NamedTuple):
    """A place in a file, from line 1 and column 1. Line 0 means the file as a whole."""

    file: str
    line: int = 0
    column: int = 0
    excerpt: tuple[tuple[int, str], ...] = ()  # numbered source lines around it
    last_line: int = 0  # of what starts there, if it is known

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    @property
    def source(self) -> str:
        """Its own line."""
        return dict(self.excerpt).get(self.line, "")

    @property
    def step_source(self) -> str:
        return self.source.strip().removeprefix("- ")


class Problem(NamedTuple):
    """Something that is wrong in a file, and its fix."""

    location: Location
    message: str
    hint: str = ""
    unset: str = ""  # the environment variable whose absence it is about


class InvalidScenarios(Exception):
    """Nothing ran, because of `problems`."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__(
            "\n".join(
                f"{each.location}: {each.message} {each.hint}".strip() for each in self.problems
            )
        )


class Compared(NamedTuple):
    """Two texts that should be the same, or of long ones the part around their first difference."""

    expected: str
    actual: str
    first_lines: tuple[int, int] | None = (1, 1)  # None: they are pieces, whose place is unknown
    is_cut: bool = False  # more follows
    labels: tuple[str, str] = ("expected", "actual")


class Rewording(NamedTuple):
    """A text that a check asks for, and the near one that stands in its place. Both are masked."""

    wanted: str
    found: str


class Explained(Exception):
    """A cause and a fix, both in words for someone who does not program."""

    def __init__(
        self,
        message: str,
        hint: str = "",
        *,
        detail: str = "",
        diff: str = "",
        compared: Compared | None = None,
        location: Location | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.detail = detail
        self.diff = diff
        self.compared = compared
        self.location = location  # what to blame, if not the step in progress
        self.program: int | None = None  # the one at fault, if the step is about another
        self.wants_update = False  # a snapshot is missing or differs
        self.rewording: Rewording | None = None


class BadValue(Explained):
    """A value makes no sense. At loading that is invalid; for a captured value, a failure."""

    path: tuple[str | int, ...] = ()  # the keys and indexes that lead to it inside its step
    variables: Sequence[str] = ()  # with other values for these, it might make sense


class StepFailed(Explained):
    """The program did not do what the scenario says."""


class ProgramNotFound(StepFailed):
    """Nothing was tested, because there is no such program."""


class Unsafe(Explained):
    """Isolation was refused or violated."""


class Trouble(Explained):
    """mockrun itself cannot go on."""


class Interrupted(Exception):
    """The run was told to stop."""


def explained(error: Exception) -> Explained:
    """Any error in plain words. Nobody is shown a traceback."""
    if isinstance(error, Explained):
        return error
    if isinstance(error, OSError):
        path = f" ({error.filename})" if error.filename else ""
        hint = _SHORTAGES.get(
            error.errno or 0, "Check the path and its permissions." if path else ""
        )
        return Trouble(f"mockrun could not go on: {error.strerror or error}{path}.", hint)
    if isinstance(error, MemoryError):
        return Trouble("mockrun ran out of memory.", "Use a lower -j, or raise the limit.")
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    place = (
        f" in {os.path.basename(last.tb_frame.f_code.co_filename)}, line {last.tb_lineno}"
        if last
        else ""
    )
    return Trouble(
        f"mockrun has a fault of its own{place}: {type(error).__name__}: {error}",
        "Please report it, with this scenario.",
    )


def likely(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is most likely a misspelling of."""
    from difflib import get_close_matches

    by_lower = {choice.lower(): choice for choice in choices}
    matches = get_close_matches(word.lower()[:100], by_lower, n=1, cutoff=0.6)
    return by_lower[matches[0]] if matches else None


def did_you_mean(word: str, choices: Iterable[str], otherwise: str) -> str:
    guess = likely(word, choices)
    return f'Did you mean "{guess}"?' if guess else otherwise
