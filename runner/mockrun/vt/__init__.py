"""Terminal logic without I/O."""

from mockrun import lazy

lazy.submodules(__name__)
