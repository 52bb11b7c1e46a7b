"""The warnings of `mockrun check`."""

import re
from collections.abc import Iterator

from mockrun.language.registry import STEPS
from mockrun.loading.documents import PROSE, Document
from mockrun.loading.keys import STEP_LISTS, reader_of
from mockrun.loading.shaping import Text, texts_in
from mockrun.loading.slips import KEY_NAME, LOOKED_FOR, bare_escape, key_as_text
from mockrun.model.problem import Problem
from mockrun.model.scenario import Scenario

_SOMEONES_HOME = (
    r"(?<![\w}./-])(?:/home/|/Users/)[\w.-]+|(?<![\w}./-])/root(?![\w.-])"
    r"|[A-Z]:[\\/]Users[\\/][\w.-]+"
)


def lint_scenario(scenario: Scenario) -> Iterator[Problem]:
    if not any(STEPS[step.kind].asserts for step in scenario.steps):
        yield Problem(
            scenario.steps[-1].location,
            "This scenario asserts nothing, so it passes whatever the program does.",
            'Add a step such as "expect" or "expect_exit".',
        )


def lint_document(document: Document) -> Iterator[Problem]:
    for step in (*document.steps, *document.cleanup):
        if step.kind in STEPS and (warning := STEPS[step.kind].warning):
            yield step.problem(*warning)
        for text in step.texts():
            yield from _lint_text(text)
    for key, section in document.sections.items():
        if key in (*STEP_LISTS, *PROSE):
            continue
        for text in texts_in(section, reader_of(key).schema):
            yield from _lint_text(text)
            if text.role == "grant" and text.node.value.startswith("~"):
                yield text.node.problem(
                    "Here too, ~ is the scratch home.", "For your real home, write ${env.HOME}."
                )


def _lint_text(text: Text) -> Iterator[Problem]:
    if home := re.search(_SOMEONES_HOME, text.node.value):
        yield text.node.problem(
            f"{home.group()} is someone's home folder: it is out of bounds, "
            "and other machines do not have it.",
            "Use ${home}, ${project} or ${here}.",
        )
    # Each of these is often meant, so none is invalid.
    if text.role == "typed" and (key := KEY_NAME.search(text.node.value)):
        yield key_as_text(text.node, key)
    if text.role in (*LOOKED_FOR, "typed"):
        yield from bare_escape(text.node)
        if "\xa0" in text.node.value and text.node.style != '"':
            yield text.node.problem(
                "This text holds a no-break space.", "If it is not meant, type an ordinary space."
            )
