"""Trying the commands that a Markdown page shows, and comparing what they print."""

from typing import TYPE_CHECKING

from mockrun import lazy

STEPS_IN = ("try_examples",)

if not TYPE_CHECKING:  # mypy would take any misspelt name for a module
    __getattr__ = lazy.submodules(__name__)
