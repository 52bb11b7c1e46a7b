"""Modules that are loaded when they are first used. Imports are most of a short run's time.

In a package that calls `submodules`, there are two ways to import:

    from mockrun.steps.shared import files           loads it at the first `files.create`
    from mockrun.steps.shared.files import create    loads it now

importlib's LazyLoader does not serve: it is unsafe with threads, and a failed load is for ever.
"""

import sys
from importlib import import_module
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any


class Module:
    def __init__(self, name: str) -> None:
        vars(self)["__name__"] = name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(_load(self), attribute)

    def __setattr__(self, attribute: str, value: object) -> None:
        setattr(_load(self), attribute, value)


def _load(stand_in: Module) -> ModuleType:
    module = import_module(stand_in.__name__)
    # From now on, its names are found as quickly as in the module itself.
    object.__setattr__(stand_in, "__dict__", vars(module))
    return module


def submodules(package: str) -> None:
    """Give this package a `__getattr__`. If mypy saw one, it would accept any misspelt name."""

    def find(name: str) -> Module:
        if not PathFinder.find_spec(f"{package}.{name}", sys.modules[package].__path__):
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return Module(f"{package}.{name}")

    vars(sys.modules[package])["__getattr__"] = find
