"""Waiting for a condition, or for the clock."""

STEPS_IN = ("wait",)
