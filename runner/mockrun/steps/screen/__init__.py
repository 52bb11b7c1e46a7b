"""Checks on what a terminal shows, and changes of its window."""

STEPS_IN = ("expect_screen", "window")
