"""One thing that a person does to a terminal, as a step, and the plainer things to try for it."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from mockrun.model.problem import Location
from mockrun.model.quoting import Quoted, step_lines
from mockrun.model.scenario import Size, Step
from mockrun.model.variables import escape_references

_PLAINEST = ("a", "0", "1", "-1", "9", "99")
_LONGEST_TO_TRIM = 12  # a longer text is only halved


class FuzzInput(NamedTuple):
    kind: str  # a step's name, or "hex" for a `write` of bytes
    value: str  # for a click, its row and column
    times: int = 1

    @property
    def text(self) -> str:
        """What it may leave on the screen."""
        if self.kind == "press":
            return self.value * self.times if len(self.value) == 1 else ""
        return self.value if self.kind in ("write", "write_line", "paste") else ""

    def step(self, location: Location) -> Step:
        return Step(*self._name_and_fields(), location)

    def _name_and_fields(self) -> tuple[str, dict[str, Any]]:
        times = {"times": self.times} if self.times > 1 else {}
        if self.kind == "press":
            return "press", {"keys": self.value, **times}
        if self.kind == "scroll":
            return "scroll", {"direction": self.value, **times}
        if self.kind == "click":
            row, column = map(int, self.value.split())
            return "click", {"row": row, "column": column}
        if self.kind == "resize":
            return "resize", {"size": self.value}
        if self.kind == "hex":
            return "write", {"hex": self.value}
        return self.kind, {"text": escape_references(self.value)} if self.value else {}

    def lines(self) -> list[str]:
        name, fields = self._name_and_fields()
        if not fields:
            return step_lines(name, None)
        if "text" in fields:
            is_a_word = fields["text"].isascii() and fields["text"].isalpha()
            return step_lines(name, fields["text"] if is_a_word else Quoted(fields["text"]))
        is_short = len(fields) == 1 and self.kind in ("press", "resize")
        return step_lines(name, self.value if is_short else fields)


def as_steps(inputs: Sequence[FuzzInput]) -> list[str]:
    """Keys that are pressed one after another share a step."""
    steps = []
    for is_key, group in itertools.groupby(inputs, lambda each: each[::2] == ("press", 1)):
        own = list(group)
        keys = [each.value for each in own]
        if not is_key or len(own) == 1:
            steps += [each.lines() for each in own]
        elif len(set(keys)) == 1:
            steps.append(FuzzInput("press", keys[0], len(keys)).lines())
        else:
            steps.append(step_lines("press", keys))
    return ["\n".join(lines) + "\n" for lines in steps]


def plainer(given: FuzzInput, usual: Size) -> Iterator[FuzzInput]:
    """The plainest first. None leads back to `given`, so trying them again and again ends."""
    for times in sorted({1, given.times // 2, given.times * 3 // 4, given.times - 1}):
        if 0 < times < given.times:
            yield given._replace(times=times)
    if given.kind == "resize":
        columns, rows = given.value.split("x")
        sizes = (f"{columns}x{usual.rows}", f"{usual.columns}x{rows}")
        if given.value not in sizes:
            yield from (FuzzInput("resize", size) for size in sizes)
    elif given.kind in ("hex", "paste"):
        yield FuzzInput("write_line", "")
        yield FuzzInput("write", given.text or "a")
    elif given.kind in ("write", "write_line") and given.value:
        if given.kind == "write_line":
            yield given._replace(value="")
        texts = [text for text in _shorter(given.value) if text]
        for text in dict.fromkeys(texts):
            if _weight(text) < _weight(given.value):
                yield given._replace(value=text)


def _shorter(text: str) -> Iterator[str]:
    yield from _PLAINEST
    first, _, rest = text.partition(" ")
    if rest:
        yield from (first, *(f"{first} {word}" for word in _PLAINEST))
    yield from (text[: len(text) // 2], text[len(text) // 2 :], text[: len(text) * 3 // 4])
    if len(text) <= _LONGEST_TO_TRIM and not text.isalpha():
        yield from (text[:index] + text[index + 1 :] for index in range(len(text)))


def _weight(text: str) -> tuple[int, int]:
    last_word = text.rpartition(" ")[2]
    return len(text), _PLAINEST.index(last_word) if last_word in _PLAINEST else len(_PLAINEST)
