"""Live programs, on a terminal or on pipes, and the one loop that waits for them."""

from mockrun import lazy

lazy.submodules(__name__)
