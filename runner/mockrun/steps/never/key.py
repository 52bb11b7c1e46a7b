"""The key `never`."""

from mockrun.checks.streams import STREAM_CHECK
from mockrun.language.fields import annotated, field, list_of
from mockrun.language.registry import FAMILY_KEYS
from mockrun.language.spec import KeySpec
from mockrun.steps.never import watching

FAMILY_KEYS.add(
    KeySpec(
        "never",
        __name__,
        field(
            annotated(list_of(STREAM_CHECK), negates=True),
            "Texts or checks that no program may ever print or show.",
            ["Panic", {"regex": r"DEBUG \d+"}],
        ),
        hooks=lambda: [watching.Never],
    )
)
