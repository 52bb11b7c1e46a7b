"""Commands that stand in for real ones."""

from mockrun import lazy

STEPS_IN = ("expect_call",)
KEYS_IN = ("key",)

lazy.submodules(__name__)
