"""Checks, the subjects that they judge, and the words for a miss."""

from mockrun import lazy

lazy.submodules(__name__)
