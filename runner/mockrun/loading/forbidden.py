"""A scenario's `never`: its own entries, and those of the project that `allow` does not lift."""

from typing import Any

from mockrun.loading.layers import Layers
from mockrun.loading.source import Node
from mockrun.model.problem import Problem
from mockrun.model.quoting import as_yaml
from mockrun.model.scenario import Forbidden


def forbidden(layers: Layers, problems: list[Problem]) -> tuple[Forbidden, ...]:
    own = Layers(layers.document, None).items("never")
    projects = [node for node in layers.items("never") if node not in own]
    lifted = []
    for allowed in layers.items("allow", "never"):
        fitting = [node for node in projects if _names(allowed, node)]
        if not fitting:
            message = f'The project\'s "never" has no entry {as_yaml(short(allowed.plain()))}.'
            problems.append(allowed.problem(message, _hint(projects)))
        lifted += fitting
    inherited = [Forbidden(node.plain(), True) for node in projects if node not in lifted]
    return (*inherited, *(Forbidden(node.plain(), False) for node in own))


def short(check: dict[str, Any]) -> Any:
    return check["text"] if list(check) == ["text"] else check


def _names(allowed: Node, entry: Node) -> bool:
    """An entry such as {regex: X} may also be named by its X alone."""
    check = entry.plain()
    return allowed.plain() == check or short(allowed.plain()) in check.values()


def _hint(projects: list[Node]) -> str:
    if not projects:
        return 'Remove it. "allow" only lifts what mockrun.yaml lists under "never".'
    entries = as_yaml([short(node.plain()) for node in projects])
    return f"Write it as mockrun.yaml does. Its entries are:  {entries}"
