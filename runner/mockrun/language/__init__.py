"""How a step is declared, and how its fields are read."""

from mockrun import lazy

lazy.submodules(__name__)
