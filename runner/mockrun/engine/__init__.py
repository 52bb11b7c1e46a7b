"""Playing one scenario. It knows steps only by their declarations and hooks."""

from mockrun import lazy

lazy.submodules(__name__)
