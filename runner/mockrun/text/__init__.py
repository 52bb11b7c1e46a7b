"""No I/O: output as text, searching it, and masking secrets in it."""

from typing import TYPE_CHECKING

from mockrun import lazy

if not TYPE_CHECKING:  # mypy would take any misspelt name for a module
    __getattr__ = lazy.submodules(__name__)
