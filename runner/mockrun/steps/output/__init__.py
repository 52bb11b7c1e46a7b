"""Checks on a terminal's stream of output."""

from mockrun import lazy

STEPS_IN = ("expect", "exact")

lazy.submodules(__name__)
