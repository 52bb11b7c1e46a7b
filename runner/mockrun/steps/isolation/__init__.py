"""Proving that programs keep to the scratch root."""

STEPS_IN = ("verify",)
