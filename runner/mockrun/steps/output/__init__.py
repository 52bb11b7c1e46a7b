"""Checks on a terminal's stream of output."""

from typing import TYPE_CHECKING

from mockrun import lazy

STEPS_IN = ("expect", "exact")

if not TYPE_CHECKING:  # mypy would take any misspelt name for a module
    __getattr__ = lazy.submodules(__name__)
