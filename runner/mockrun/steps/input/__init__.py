"""Typing."""

from mockrun import lazy

STEPS_IN = ("keys",)

lazy.submodules(__name__)
