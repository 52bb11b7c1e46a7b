"""A server that stands in for a real one, and a client for the server under test."""

from mockrun import lazy

STEPS_IN = ("serve", "request")

lazy.submodules(__name__)
