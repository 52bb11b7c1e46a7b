"""Starting programs, and ending all that they started."""

from mockrun import lazy

lazy.submodules(__name__)
