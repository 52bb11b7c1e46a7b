"""The programs that a scenario has started."""

from collections.abc import Iterator

from mockrun.language.commands import Command
from mockrun.processes.keepers import Keepers
from mockrun.terminal.program import Program
from mockrun.terminal.terminal import Terminal


class Programs:
    """Iterating gives those that the wait loop still attends to."""

    def __init__(self, keepers: Keepers) -> None:
        self.keepers = keepers
        self.attended: list[Program] = []
        self.released: list[Program] = []  # only those that a verdict or an artifact needs
        self.named: dict[str, Terminal] = {}
        self.last_terminal: Terminal | None = None
        self.last_started: Program | None = None
        self.last_used: Program | None = None  # the one that a step last started or acted on
        self.last_command: Command | None = None
        self.harmless = {"mock"}  # commands that are part of mockrun, and so need no guard
        self.count = 0

    def __iter__(self) -> Iterator[Program]:
        return iter(self.attended)

    def every(self) -> list[Program]:
        """The released ones too, in the order in which they were started."""
        return sorted((*self.released, *self.attended), key=lambda program: program.number)

    def terminal(self, name: str | None) -> Terminal | None:
        """Without a name, the one that was started last."""
        return self.named.get(name) if name else self.last_terminal

    def is_within_reach(self, program: Program) -> bool:
        """Whether a later step can act on it."""
        return program is self.last_terminal or program in self.named.values()

    def owing_an_answer(self) -> list[Program]:
        """Those that have had input or a signal since they last settled."""
        return [each for each in self if each.disturbed_at > max(each.started_at, each.settled_at)]

    def members(self) -> list[int]:
        """Every live process of this scenario."""
        return [pid for program in self for pid in program.members()]
