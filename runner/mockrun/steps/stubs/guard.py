"""A program must not go round a stub, to the real command. Its keeper stops one that tries."""

import contextlib
import os
import re

from mockrun.engine.hooks import Hooks
from mockrun.engine.run import Run
from mockrun.model.problem import BadValue, StepFailed
from mockrun.model.quoting import visible
from mockrun.model.scenario import Step
from mockrun.model.variables import expand, texts_in
from mockrun.processes.messages import Finding, Launch, WentRoundStub
from mockrun.terminal.program import Program

_PATH_CHARACTER = r"""[^\s'"`=:;|&<>(){}]"""


class StubGuard(Hooks):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._names = tuple(entry.name for entry in run.scenario.entries["stubs"])
        rules = [entry.value for entry in run.scenario.entries["stubs"]]
        self._texts: set[str] = set()  # those that may name a real command
        self._note([[step.fields for step in run.scenario.all_steps], rules])

    def before_step(self, step: Step) -> None:
        self._note(step.fields)

    def before_start(self, launch: Launch) -> Launch:
        """Tell the keeper of the stubs, and of the real commands that the scenario names."""
        run = self.run
        values = run.variables.for_step(run.step) if run.step else run.values
        texts = list(launch.argv)
        for text in self._texts:
            with contextlib.suppress(BadValue):  # a later step may capture one of its variables
                text = expand(text, values)
            texts.append(text)
        named = {path for text in texts for path in _full_paths(text, self._names)}
        real = frozenset(map(os.path.realpath, named))
        return launch._replace(stubs=frozenset(self._names), real_commands=real)

    def found(self, program: Program, finding: Finding) -> None:
        if isinstance(finding, WentRoundStub):
            raise _failure(program, finding)

    def _note(self, written: object) -> None:
        self._texts.update(text for text in texts_in(written) if "/" in text or "${" in text)


def _full_paths(text: str, names: tuple[str, ...]) -> list[str]:
    """Of commands with these names. A path with spaces may be in quotes, or the whole text."""
    endings = tuple(f"/{name}" for name in names)
    if not any(ending in text for ending in endings):
        return []
    words = [text, *re.findall(f"{_PATH_CHARACTER}+", text), *re.split("['\"]", text)]
    return [word for word in words if word.startswith("/") and word.endswith(endings)]


def _failure(program: Program, found: WentRoundStub) -> StepFailed:
    process, stub, path = map(visible, found)
    return StepFailed(
        f"{process} tried to start the real {path}, and not the stub {stub}. That was blocked.",
        f"It did not look for {stub} on the scenario's PATH: a login shell sets its own, and some "
        f"programs use a full path. Point it at the stub, which is ${{root}}/bin/{stub}. "
        f"If it may use the real one, name {path} in a step or in a rule of the stub.",
        location=program.location,
    )
