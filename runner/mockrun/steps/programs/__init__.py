"""Starting programs, ending them, and checking how they ended."""

from typing import TYPE_CHECKING

from mockrun import lazy

STEPS_IN = ("starting", "ending", "stop")

if not TYPE_CHECKING:  # mypy would take any misspelt name for a module
    __getattr__ = lazy.submodules(__name__)
