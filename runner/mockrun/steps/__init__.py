"""The steps: one table, and a module for each family."""

from mockrun.language.table import STEPS
from mockrun.steps import (
    files,
    input,
    isolation,
    mouse,
    output,
    processes,
    programs,
    screen,
    snapshot,
    waiting,
)

__all__ = ["STEPS"]

_FAMILIES = (files, input, isolation, mouse, output, processes, programs, screen, snapshot, waiting)
