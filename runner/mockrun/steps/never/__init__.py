"""Texts that no program may print or show."""

from mockrun import lazy

KEYS_IN = ("key",)

lazy.submodules(__name__)
