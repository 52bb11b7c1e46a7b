"""The steps: one table, and a module for each family."""

from mockrun.steps import files, input, isolation, mouse, output, processes, programs, screen, snapshot, waiting
from mockrun.steps.table import STEPS

__all__ = ["STEPS"]

_FAMILIES = (files, input, isolation, mouse, output, processes, programs, screen, snapshot, waiting)
