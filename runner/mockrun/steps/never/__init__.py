"""Texts that no program may print or show."""

from typing import TYPE_CHECKING

from mockrun import lazy

KEYS_IN = ("key",)

if not TYPE_CHECKING:  # mypy would take any misspelt name for a module
    __getattr__ = lazy.submodules(__name__)
