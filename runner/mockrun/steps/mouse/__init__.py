"""The mouse."""

STEPS_IN = ("mouse",)
