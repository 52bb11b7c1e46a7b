"""The key `files`."""

from mockrun.language import values
from mockrun.language.fields import field, named
from mockrun.language.registry import FAMILY_KEYS
from mockrun.language.spec import KeySpec
from mockrun.steps.files import creation
from mockrun.steps.files.description import ENTRY

FAMILY_KEYS.add(
    KeySpec(
        "files",
        __name__,
        field(
            named(ENTRY, r"\S"),
            "Files to make before the first step: a path and its text, or a fixture to copy. "
            "A path that ends in / is an empty folder.",
            {"notes.txt": "hello\n", "bin/app": {"from": "fixtures/app.sh", "executable": True}},
        ),
        hooks=lambda: [creation.FirstFiles],
        names=values.PATH,
    )
)
