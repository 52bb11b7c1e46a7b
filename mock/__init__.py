"""A small, real terminal program for scenarios to drive. It uses the standard library only."""
