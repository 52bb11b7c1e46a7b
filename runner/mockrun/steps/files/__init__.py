"""Making files, and checks on files and folders."""

from typing import TYPE_CHECKING

from mockrun import lazy

STEPS_IN = ("expect_file", "expect_folder", "expect_changes")
KEYS_IN = ("key",)

if not TYPE_CHECKING:  # mypy would take any misspelt name for a module
    __getattr__ = lazy.submodules(__name__)
