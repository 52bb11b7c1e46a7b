"""A program must not go round a stub, to the real command. Its keeper stops one that tries."""

import contextlib
import os
import re
from collections.abc import Iterator

from mockrun.model.problem import BadValue, StepFailed
from mockrun.model.quoting import visible
from mockrun.model.variables import expand
from mockrun.processes.messages import Launch, WentRoundStub
from mockrun.runtime.run import ScenarioRun
from mockrun.terminal.program import Program

_PATH_CHARACTER = r"""[^\s'"`=:;|&<>(){}]"""


def prepared(run: ScenarioRun, launch: Launch) -> Launch:
    """Tell the keeper of the stubs, and of the real commands that the scenario names."""
    scenario = run.scenario
    steps = (*scenario.steps, *scenario.cleanup, *([run.step] if run.step else []))
    written = [step.fields for step in steps] + [stub.rules for stub in scenario.stubs.values()]
    texts = list(launch.argv)
    values = run.values_for(run.step) if run.step else run.values
    for text in _texts(written):
        if "${" in text:
            with contextlib.suppress(BadValue):  # a later step may capture one of its variables
                text = expand(text, values)
        texts.append(text)
    named = {path for text in texts for path in _full_paths(text, tuple(scenario.stubs))}
    real = frozenset(map(os.path.realpath, named))
    return launch._replace(stubs=frozenset(scenario.stubs), real_commands=real)


def _texts(written: object) -> Iterator[str]:
    if isinstance(written, str):
        yield written
    elif isinstance(written, dict):
        yield from _texts(list(written.values()))
    elif isinstance(written, list | tuple):
        for item in written:
            yield from _texts(item)


def _full_paths(text: str, names: tuple[str, ...]) -> list[str]:
    """Of commands with these names. A path with spaces may be in quotes, or the whole text."""
    endings = tuple(f"/{name}" for name in names)
    if not any(ending in text for ending in endings):
        return []
    words = [text, *re.findall(f"{_PATH_CHARACTER}+", text), *re.split("['\"]", text)]
    return [word for word in words if word.startswith("/") and word.endswith(endings)]


def failure(program: Program, found: WentRoundStub) -> StepFailed:
    process, stub, path = map(visible, found)
    return StepFailed(
        f"{process} tried to start the real {path}, and not the stub {stub}. That was blocked.",
        f"It did not look for {stub} on the scenario's PATH: a login shell sets its own, and some "
        f"programs use a full path. Point it at the stub, which is ${{root}}/bin/{stub}. "
        f"If it may use the real one, name {path} in a step or in a rule of the stub.",
        location=program.location,
    )
