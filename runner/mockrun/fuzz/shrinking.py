"""The fewest and plainest inputs that still bring a fault about."""

import itertools
from collections.abc import Callable, Iterator

from mockrun.fuzz.inputs import FuzzInput, plainer
from mockrun.fuzz.tries import TryOutcome
from mockrun.model.scenario import Size

Inputs = tuple[FuzzInput, ...]
Play = Callable[[list[Inputs]], list[TryOutcome]]  # gives none once the search must stop

_LONGEST_DETOUR = 3  # such as into a menu, one key there, and out again


def shrink(found: TryOutcome, play: Play, width: int, size: Size) -> TryOutcome:
    """It plays `width` at once, but takes the first that fails, so the result is the same."""
    harmless: set[Inputs] = set()

    def step(inputs: Inputs) -> TryOutcome | None:
        candidates = (each for each in _candidates(inputs, size) if each not in harmless)
        while batch := list(itertools.islice(candidates, width)):
            for candidate, outcome in zip(batch, play(batch), strict=False):
                if outcome.fault == found.fault:
                    return outcome
                harmless.add(candidate)
        return None

    smallest = found
    while smaller := step(smallest.inputs):
        smallest = smaller
    return smallest


def _candidates(inputs: Inputs, size: Size) -> Iterator[Inputs]:
    count = len(inputs)
    for kept in range(min(count, _LONGEST_DETOUR + 1)):
        yield inputs[count - kept :]
    length = count // 2
    while length > _LONGEST_DETOUR:
        for start in range(0, count - length, (length + 1) // 2):
            yield inputs[:start] + inputs[start + length :]
        length //= 2
    for length in range(_LONGEST_DETOUR, 0, -1):
        for start in range(count - length + 1):
            yield inputs[:start] + inputs[start + length :]
    for index, given in enumerate(inputs):
        for other in plainer(given, size):
            yield (*inputs[:index], other, *inputs[index + 1 :])
