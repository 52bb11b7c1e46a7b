"""The fewest and plainest inputs that still bring a fault about."""

from collections.abc import Callable, Iterable, Iterator

from mockrun.fuzz.inputs import Input, plainer
from mockrun.fuzz.tries import Outcome
from mockrun.model.scenario import Size

Inputs = tuple[Input, ...]
# Gives the outcome of the first of these that has the fault, if any has.
FirstFailing = Callable[[Iterable[Inputs]], Outcome | None]

_LONGEST_DETOUR = 3  # such as into a menu, one key there, and out again


def shrink(found: Outcome, first_failing: FirstFailing, size: Size) -> Outcome:
    tried = {found.inputs}

    def untried(candidates: Iterable[Inputs]) -> Iterator[Inputs]:
        for candidate in candidates:
            if candidate not in tried:
                yield candidate
                tried.add(candidate)

    while smaller := first_failing(untried(_candidates(found.inputs, size))):
        found = smaller
        tried.add(found.inputs)
    return found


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
