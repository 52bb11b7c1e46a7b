"""What a check is tried on: one look at a pipe, a file, a screen or a value inside them."""

import abc
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mockrun.checks.diffs import BLOCK, Read
from mockrun.model.problem import StepFailed
from mockrun.text.masking import Masker
from mockrun.text.matcher import Matcher

LARGEST_WHOLE = 16 << 20  # of what must be held at once: a document, a snapshot, a saved value
WRAP = "\0"  # in `wrapped_text`, where a row ran over the edge


class Match(NamedTuple):
    captures: dict[str, str]
    text: str
    rest: "Subject"  # what follows it
    may_grow: bool = False
    cells: tuple[tuple[int, int], ...] = ()  # on a screen


class Subject(abc.ABC):
    name: str  # as it stands inside a sentence: the file notes.txt
    unwanted = "holds {}, which it must not"  # what to say when a `not` fails

    @property
    @abc.abstractmethod
    def start(self) -> tuple[int, int]:
        """Where it begins. Of the rests after two matches, the later one has the greater."""

    @abc.abstractmethod
    def texts(self) -> Iterator[str]:
        """As a person would read it, in pieces."""

    @abc.abstractmethod
    def bytes_reader(self) -> Read: ...

    @abc.abstractmethod
    def find(self, matcher: Matcher) -> Match | None: ...

    @abc.abstractmethod
    def count(self, matcher: Matcher) -> int: ...

    @abc.abstractmethod
    def line(self, number: int) -> "Subject | None":
        """From 1, counted in the `whole`. None if there are fewer, or if it lies before `start`."""

    @abc.abstractmethod
    def whole(self) -> "Subject":
        """With all that lies before its `start`."""

    def leave(self, rest: "Subject") -> "Subject":
        """For a line: the same rest, of the subject that it is a line of.

        If nothing was matched in the line, that is what follows the whole line.
        """
        return rest

    @abc.abstractmethod
    def lacks(self, matcher: Matcher, masker: Masker) -> StepFailed:
        """Why `find` found nothing."""

    def cleaned(self, matcher: Matcher) -> str | None:
        """What `equals` overlooked, if it held only for that."""
        return None

    def with_echo(self) -> "Subject":
        """For what must not be there: also with the text that is no answer, as it was typed."""
        return self

    def frozen(self) -> "Subject":
        """For a snapshot that is judged again, when a file or a pipe may be gone."""
        return self

    def wrapped_text(self, masker: Masker) -> str:
        """For a snapshot: masked, and with WRAP in place of a newline that only the edge made."""
        return masker.excerpt(self.text("store as a snapshot")).replace(WRAP, "")

    def styled_lines(
        self, masker: Masker, substitutions: Sequence[tuple[re.Pattern[str], str]]
    ) -> list[str]:
        """For a snapshot that also stores colours and attributes."""
        return []

    def value(self) -> str:
        """For `save`."""
        return self.text("save").removesuffix("\n")

    def blocks(self) -> Iterator[bytes]:
        read = self.bytes_reader()
        offset = 0
        while block := read(offset, BLOCK):
            offset += len(block)
            yield block

    def beginning(self, size: int) -> str:
        """Its text, or more than `size` characters of it."""
        pieces = []
        for piece in self.texts():
            pieces.append(piece)
            size -= len(piece)
            if size < 0:
                break
        return "".join(pieces)

    def text(self, purpose: str) -> str:
        text = self.beginning(LARGEST_WHOLE)
        if len(text) > LARGEST_WHOLE:
            raise too_large(self, LARGEST_WHOLE, purpose)
        return text

    def line_count(self) -> int:
        count = 0
        last = "\n"
        for piece in self.texts():
            count += piece.count("\n")
            last = piece[-1:] or last
        return count + (last != "\n")


def too_large(subject: Subject, limit: int, purpose: str) -> StepFailed:
    return StepFailed(
        f"There is too much to {purpose}: {subject.name} is over the limit of {limit >> 20} MiB.",
        'Make the program print less, or check it with "text", "count", "lines" or "same_as", '
        "which take any size.",
    )
