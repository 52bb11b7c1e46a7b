"""Frozen values that every layer shares."""

from mockrun import lazy

lazy.submodules(__name__)
