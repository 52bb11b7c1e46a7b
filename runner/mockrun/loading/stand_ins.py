"""Checking a scenario's stubs, and that each step which asks about a stand-in has one."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial

from mockrun.checks.matchers import capture_names
from mockrun.loading.known import Known
from mockrun.loading.layers import Layers
from mockrun.loading.roles import Text, texts_in
from mockrun.loading.source import Node
from mockrun.model.problem import BadValue, Problem
from mockrun.model.scenario import Step, Stub
from mockrun.model.variables import references
from mockrun.runtime.stub_rules import RULES, check_name, no_such_stub
from mockrun.steps import STEPS


def read_stubs(
    layers: Layers, known: Known, problems: list[Problem]
) -> tuple[dict[str, Stub], list[Text]]:
    """The scenario's stub replaces the project's of the same name."""
    written: dict[str, tuple[Node, Node]] = {}
    for section in layers.sections("stubs"):
        for name, node in section.value.items():
            written[name] = (section.keys[name], node)
    stubs = {}
    texts: list[Text] = []
    for name, (key, node) in written.items():
        own_texts = list(texts_in(node, RULES.schema))
        for role, text, *_ in own_texts:  # a rule's answer may use what its `args` captures
            if role == "variable":
                known.add_later(text.value)
            elif role == "regex":
                for group in capture_names(text.value):
                    known.add_later(group)
        try:
            check_name(name)
        except BadValue as error:
            problems.append(key.problem(error.message, error.hint))
        rules = node.plain()
        known.names_in(rules)
        known.attempt(node, partial(RULES.read, rules), problems)
        stubs[name] = Stub(tuple(rules), key.source.at(key.line, key.column, node.last_line))
        texts += own_texts
    return stubs, texts


def missing_stand_ins(steps: Iterable[Step], stubs: Mapping[str, Stub]) -> Iterator[Problem]:
    """A count of 0 would hold for a stub or a server that does not exist."""
    is_serving = False
    for step in steps:
        declared = STEPS[step.kind].schema["properties"]
        for key, raw in step.fields.items():
            role = declared[key].get("role")
            is_serving |= role == "routes"
            if role == "stub" and raw not in stubs and not references(raw):
                error = no_such_stub(raw, stubs)
                yield Problem(step.location, error.message, error.hint)
            elif role == "route" and not is_serving:
                message = f'"{step.kind}" looks at a server, but none has been started.'
                yield Problem(step.location, message, 'Put a "serve" step before it.')
