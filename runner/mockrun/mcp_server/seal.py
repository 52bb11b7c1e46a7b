"""The most that an agent's scenarios may ask for. It is read from mockrun.yaml, once."""

import contextlib
import dataclasses
import os
from collections.abc import Callable, Iterable

from mockrun.language import wildcards
from mockrun.language.fields import Values
from mockrun.model.problem import BadValue
from mockrun.model.result import Failure, ScenarioResult
from mockrun.model.scenario import Grants, Scenario, Settings
from mockrun.model.variables import expand

_NETWORKS = ("none", "offline", "open")  # each allows more than the last


def sealed(settings: Settings, defaults: Scenario) -> Settings:
    """Workers refuse wider grants than these, since only they can resolve a scenario's paths."""
    return dataclasses.replace(
        settings,
        sealed=_grants(defaults),
        sealed_setup=_grants(defaults.setup or defaults),
    )


def refusal(scenario: Scenario, defaults: Scenario) -> ScenarioResult | None:
    """The result of a scenario whose `network` or `watch` is looser than the project's was."""
    failure = _looser_rule(scenario, defaults)
    if failure is None and scenario.setup:
        failure = _looser_rule(scenario.setup, defaults.setup or defaults)
    if failure is None:
        return None
    line = scenario.location.line
    return ScenarioResult(scenario.name, scenario.file, "unsafe", line, failure=failure)


def _looser_rule(scenario: Scenario, limit: Scenario) -> Failure | None:
    if _NETWORKS.index(scenario.network) > _NETWORKS.index(limit.network):
        asked = f"network: {scenario.network}"
    elif scenario.watch == "light" and limit.watch == "full":
        asked = "watch: light"
    else:
        return None
    return Failure(
        scenario.where("isolation"),
        f'This scenario asks for "{asked}", which is more than the server was started with.',
        'Only the person who starts the server can grant it, in mockrun.yaml under "isolation".',
    )


def _grants(scenario: Scenario) -> Grants:
    values = {**scenario.constants, "here": scenario.here, "project": scenario.project}
    for name, text in scenario.vars.items():
        with contextlib.suppress(BadValue):
            values[name] = expand(text, values)
    read, write, _, connect = (_known(texts, values) for texts in scenario.isolation)
    tolerate = _known(scenario.isolation.tolerate, values, wildcards.expand_for_fnmatch)
    return Grants(
        tuple(os.path.realpath(path) for path in read if os.path.isabs(path)),
        tuple(os.path.realpath(path) for path in write if os.path.isabs(path)),
        tuple(pattern.removeprefix("~/").rstrip("/") for pattern in tolerate),
        tuple(server.lstrip("0") for server in connect),
    )


def _known(
    texts: Iterable[str], values: Values, put_in: Callable[[str, Values], str] = expand
) -> list[str]:
    """What depends on a scratch root lies inside it, and needs no grant."""
    found = []
    for text in texts:
        with contextlib.suppress(BadValue):
            found.append(put_in(text, values))
    return found
