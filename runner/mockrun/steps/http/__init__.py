"""A server that stands in for a real one, and a client for the server under test."""

from typing import TYPE_CHECKING

from mockrun import lazy

STEPS_IN = ("serve", "request")

if not TYPE_CHECKING:  # mypy would take any misspelt name for a module
    __getattr__ = lazy.submodules(__name__)
