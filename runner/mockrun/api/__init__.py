"""The Python API. Every pytest run imports this module, so it loads nothing."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mockrun.api.harness import Harness

# A test runner that has options for sessions adds a function that makes its harness.
harnesses: "list[Callable[[], Harness]]" = []
