"""The screens that have been reached, and the shortest known way to each."""

import random
from collections import Counter

from mockrun.fuzz.choosing import attempt_number
from mockrun.fuzz.inputs import FuzzInput
from mockrun.fuzz.screens import Shape
from mockrun.fuzz.tries import DeadEnd, Try, TryOutcome

_NEW_INPUTS = 30  # in one try
_LONGEST_WAY = 60
_MOST_GROUPS = 500
_MOST_IN_A_GROUP = 20
_MOST_COUNTED = 100_000
_MOST_TRIED = 10_000  # then they are forgotten
_MOST_DEAD_ENDS = 1000
# Quitting can go wrong after other inputs, so this share of the tries may quit where others did.
_QUITTING_AGAIN = 0.3


class Corpus:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self._ways: dict[int, dict[int, tuple[FuzzInput, ...]]] = {}  # by words, then by layout
        self._visits: Counter[int] = Counter()
        self._seen: set[Shape] = set()
        self._tried: set[int] = set()
        self._exits: set[DeadEnd] = set()
        self._costly: set[DeadEnd] = set()

    @property
    def screens(self) -> int:
        return len(self._seen)

    def add(self, outcome: TryOutcome) -> None:
        for number, shape in enumerate(outcome.shapes):
            if len(self._seen) < _MOST_COUNTED:
                self._seen.add(shape)
            if number <= _LONGEST_WAY:
                self._keep(shape, outcome.inputs[:number])
        if len(self._tried) > _MOST_TRIED:
            self._tried.clear()
        self._tried.update(map(attempt_number, outcome.shapes, outcome.inputs))
        if outcome.inputs and len(outcome.shapes) == len(outcome.inputs):
            ends = self._exits if outcome.exit else self._costly
            if len(ends) < _MOST_DEAD_ENDS:
                ends.add((outcome.shapes[-1].words, outcome.inputs[-1]))

    def plan(self, until: float) -> Try:
        """From a screen that tries have seldom been on, or else from the start."""
        way: tuple[FuzzInput, ...] = ()
        if self._ways and self._random.random() > 0.1:
            groups = list(self._ways)
            (words,) = self._random.choices(groups, [1 / self._visits[each] for each in groups])
            self._visits[words] += _NEW_INPUTS // 10
            way = self._random.choice(list(self._ways[words].values()))
        may_quit = self._random.random() < _QUITTING_AGAIN
        dead_ends = frozenset(self._costly if may_quit else self._costly | self._exits)
        seed = self._random.getrandbits(64)
        return Try(way, _NEW_INPUTS, seed, dead_ends, frozenset(self._tried), until)

    def _keep(self, shape: Shape, way: tuple[FuzzInput, ...]) -> None:
        if shape.words not in self._ways and len(self._ways) >= _MOST_GROUPS:
            ((worn, _),) = self._visits.most_common(1)
            del self._ways[worn], self._visits[worn]
        group = self._ways.setdefault(shape.words, {})
        self._visits[shape.words] += 1
        known = group.get(shape.layout)
        if len(group) < _MOST_IN_A_GROUP if known is None else len(way) < len(known):
            group[shape.layout] = way
