"""Trying the commands that a Markdown page shows, and comparing what they print."""

from mockrun import lazy

STEPS_IN = ("try_examples",)

lazy.submodules(__name__)
