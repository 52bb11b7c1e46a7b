"""A server that stands in for a real one."""

STEPS_IN = ("serve",)
