"""Checks, the subjects that they judge, and the words for a miss."""
