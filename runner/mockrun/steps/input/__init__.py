"""Typing."""

from typing import TYPE_CHECKING

from mockrun import lazy

STEPS_IN = ("keys",)

if not TYPE_CHECKING:  # mypy would take any misspelt name for a module
    __getattr__ = lazy.submodules(__name__)
