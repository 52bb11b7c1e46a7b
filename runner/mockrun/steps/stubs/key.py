"""The key `stubs`."""

from mockrun.language.fields import field, named
from mockrun.language.registry import FAMILY_KEYS
from mockrun.language.spec import KeySpec
from mockrun.steps.stubs import answering, guard
from mockrun.steps.stubs.rules import NAME, RULES

FAMILY_KEYS.add(
    KeySpec(
        "stubs",
        __name__,
        field(
            named(RULES, r"\S"),
            "Commands to put first on PATH. Each has a rule, or a list of which the first that "
            "fits answers. A call that no rule fits fails the scenario.",
            {"git": [{"args": "push", "exit": 1}, {"stdout": "main\n"}]},
        ),
        hooks=lambda: [answering.Stubs, guard.StubGuard],
        names=NAME,
        is_read_late=True,
        reaches_the_setup=False,  # a build needs the real git
    )
)
