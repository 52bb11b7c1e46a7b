"""The `setup` of mockrun.yaml: which keys it may have, and which defaults reach it."""

from collections.abc import Collection

from mockrun.language.registry import FAMILY_KEYS
from mockrun.loading.documents import Document
from mockrun.loading.keys import CORE_KEYS
from mockrun.loading.layers import names_used_in, without_entries_that_use
from mockrun.model.problem import Problem
from mockrun.model.variables import BUILT_IN

_ONLY_FOR_SCENARIOS = ("matrix", "cases", "skip", "known_failure", "platforms", "tags")
_NOT_INHERITED = ("setup", "cleanup", "collect")  # they are about the program under test


def misplaced_keys(setup: Document) -> list[Problem]:
    problems = []
    for key in _ONLY_FOR_SCENARIOS:
        if key in setup.sections:
            message = f'The setup runs once for all scenarios, so it cannot have "{key}".'
            problems.append(setup.node.keys[key].problem(message, "Move it to a scenario."))
    return problems


def inherited(defaults: Document, setup: Document, given: Collection[str]) -> Document:
    """The defaults, less those that need what the setup has yet to make, or a scenario's own."""
    lacking = _lacking_variables(defaults, setup, given)
    sections = {}
    for key, section in defaults.sections.items():
        if key in _NOT_INHERITED or not (key in CORE_KEYS or FAMILY_KEYS[key].reaches_the_setup):
            continue
        # A file in ${shared} is not there yet, though its path is known.
        names = lacking | {"shared"} if key in ("files", "requires") else lacking
        if kept := without_entries_that_use(section, names):
            sections[key] = kept
    return defaults._replace(sections=sections, cleanup=[], value_faults=())


def _lacking_variables(defaults: Document, setup: Document, given: Collection[str]) -> set[str]:
    own = setup.sections["vars"].value if "vars" in setup.sections else {}
    definitions = defaults.sections["vars"].value if "vars" in defaults.sections else {}
    at_hand = {*BUILT_IN, "shared", *given, *own}
    used = names_used_in(defaults.node)
    lacking = {name for name in used if "." not in name} - at_hand - definitions.keys()
    while True:
        also = {name for name, node in definitions.items() if names_used_in(node) & lacking}
        if also - at_hand <= lacking:
            return lacking
        lacking |= also - at_hand
