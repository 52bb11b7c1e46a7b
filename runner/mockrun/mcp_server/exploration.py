"""A live session, and the text of the scenario that it has become so far."""

import dataclasses
import textwrap
import threading
from collections.abc import Mapping

import yaml

from mockrun.authoring.session import Session
from mockrun.loading.loader import STAND_IN_STEPS
from mockrun.mcp_server.project import Project
from mockrun.model.problem import BadValue
from mockrun.model.quoting import as_yaml
from mockrun.model.result import ScenarioResult
from mockrun.model.scenario import Scenario
from mockrun.model.variables import escape_references
from mockrun.pool.messages import Progress

_NAME = "<session>"


class Exploration:
    """Any thread may call it. Each step is loaded after those before it, so it is checked as it would be in a file."""

    def __init__(self, project: Project, setup: str, variables: Mapping[str, str]) -> None:
        self._project, self.variables = project, variables
        self._setup = _checked_setup(setup)
        self._steps = ""  # those that passed
        self._scenario = dataclasses.replace(self._load(self._setup + STAND_IN_STEPS), steps=())
        self._session = Session(self._scenario, project.settings)
        self._lock = threading.Lock()

    @property
    def has_ended(self) -> bool:
        return self._session.result is not None

    def open(self) -> Progress | ScenarioResult:
        with self._lock:
            return self._session.open()

    def step(self, text: str) -> Progress | ScenarioResult:
        with self._lock:
            steps = self._steps + _as_item(text)
            scenario = self._load(f"{self._setup}steps:\n{steps}")
            answer = self._session.perform(scenario, len(self._scenario.steps))
            if answer.status == "passed":
                self._steps, self._scenario = steps, scenario
            return answer

    def look(self, terminal: str | None) -> Progress | ScenarioResult:
        with self._lock:
            return self._session.look(terminal)

    def export(self) -> str:
        if not self._steps:
            raise BadValue("No step has passed yet, so there is nothing to export.")
        given = {
            name: f"${{env.{name.upper()}}}"
            if name in self._scenario.secrets
            else escape_references(value)
            for name, value in self.variables.items()
        }
        return f"{_with_variables(self._setup, given)}steps:\n{self._steps}"

    def close(self) -> ScenarioResult:
        with self._lock:
            return self._session.close()

    def abandon(self) -> None:
        self._session.abandon()

    def _load(self, text: str) -> Scenario:
        return self._project.text(text, self.variables, _NAME).valid()[0]


def _lines(text: str) -> str:
    return textwrap.dedent(text.replace("\r\n", "\n").replace("\r", "\n")).strip("\n") + "\n"


def _outline(text: str) -> yaml.Node | None:
    """None if it does not parse: the loader then says why, in better words."""
    try:
        node: yaml.Node | None = yaml.compose(text, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError):
        return None
    return node


def _checked_setup(setup: str) -> str:
    text = _lines(setup) if setup.strip() else ""
    node = _outline(text)
    is_block = isinstance(node, yaml.MappingNode) and not node.flow_style
    if (node and not is_block) or any(line.startswith(("---", "...")) for line in text.split("\n")):
        raise BadValue(
            "The setup must be lines of top-level keys.",
            'For example "size: 100x30", without braces.',
        )
    for key, _ in node.value if node else ():
        if str(key.value).lower() in ("steps", "matrix", "skip", "platforms", "known_failure"):
            raise BadValue(
                f'The setup of a session cannot hold "{key.value}".', 'Give each step to "step".'
            )
    return text


def _with_variables(setup: str, given: dict[str, str]) -> str:
    """So that the export runs by itself. They win over the setup's own, as they did in the session."""
    if not given:
        return setup
    node = _outline(setup)
    for key, value in node.value if node else ():
        if key.value.lower() == "vars":
            given = {name.value: text.value for name, text in value.value} | given
            setup = setup[: key.start_mark.index] + setup[value.end_mark.index :].lstrip("\n")
    return (
        setup + "vars:\n" + "".join(f"  {name}: {as_yaml(text)}\n" for name, text in given.items())
    )


def _as_item(step: str) -> str:
    text = _lines(step)
    is_item = text.startswith(("- ", "-\n")) or isinstance(_outline(text), yaml.SequenceNode)
    first, *rest = text.splitlines(keepends=True)
    lines = [first, *rest] if is_item else [f"- {first}", *(f"  {line}" for line in rest)]
    node = _outline("".join(lines))
    if not step.strip() or (node and (len(node.value) != 1 or getattr(node, "flow_style", False))):
        raise BadValue("Give exactly one step.", 'For example "expect: Welcome".')
    return "".join(f"  {line}" for line in lines)
